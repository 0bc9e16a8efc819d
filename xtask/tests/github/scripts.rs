//! The shell scripts that the workflows call.

use std::fs;

use eval_model::names::digest;

use crate::support::{Finish, Finished, Project, repository};

fn bash(project: &Project, line: &str) -> Finished {
    project.program("bash").args(["-c", line]).finish()
}

#[test]
fn locking_keeps_the_header_and_sorted_plain_pins() {
    let project = Project::new();
    project.copy(&repository().join("config/ci/lock-requirements.sh"), "ci/lock.sh");
    project.write("ci/ci-constraints.txt", "# Header\nold==1\n");
    project.write(
        "freeze.txt",
        "torch==2.9.0+rocm7\nmylib @ file:///wheels/mylib.whl\n-e /src\n# note\nPyYAML==6.0\nnumpy==2.3\n",
    );
    bash(&project, "bash ci/lock.sh < freeze.txt").exits(0);
    assert_eq!(
        project.read("ci/ci-constraints.txt"),
        "# Header\nnumpy==2.3\nPyYAML==6.0\ntorch==2.9.0+rocm7\n"
    );
}

#[test]
fn the_action_installs_an_archive_only_if_its_checksum_matches() {
    let project = Project::new();
    project.copy(&repository().join(".github/actions/owlet/install.sh"), "install.sh");
    project.script("owlet-1.2.3/owlet", "echo installed");
    project.script("bin/uname", r#"[ "$1" = -s ] && echo Darwin || echo arm64"#);
    // Its last two arguments are the file to write and the address, which here is a path.
    project.script("bin/curl", r#"shift $(($# - 2)); cp "$2" "$1""#);
    let archive = "releases/v1.2.3/owlet-1.2.3-aarch64-apple-darwin.tar.gz";
    project.write(&format!("{archive}.sha256"), "0000  archive\n");
    bash(&project, &format!("tar -czf {archive} owlet-1.2.3")).exits(0);

    let install = |version| {
        bash(
            &project,
            &format!(
                r#"bash install.sh download "$PWD/root" "$PWD/releases" {version} && root/bin/owlet"#
            ),
        )
    };
    install("1.2.3").exits(2).says("does not match");
    install("9.9.9").exits(2).says("check the action's version");
    project.write(
        &format!("{archive}.sha256"),
        format!("{}  archive\n", digest(&fs::read(project.path(archive)).unwrap())),
    );
    install("v1.2.3").exits(0).says("installed");
}
