//! Owlet far from its checkout: as an archive, as packages, and inside another program.

use std::process::Command;

use crate::XTASK;
use crate::support::{Finish, OWLET, Project, repository};

/// A program that needs this machine's Rust, so it keeps the environment.
#[expect(clippy::disallowed_methods, reason = "tests start programs as a user does")]
fn with_rust(program: &str) -> Command {
    let mut command = Command::new(program);
    command.current_dir(repository());
    command
}

#[test]
#[ignore = "needs cargo, tar and sha256sum"]
fn the_archive_runs_a_nightly_in_an_empty_folder() {
    let project = Project::new();
    with_rust(XTASK)
        .args(["dist", "--owlet", OWLET, "--out-dir"])
        .arg(project.path("dist"))
        .finish()
        .exits(0);
    let steps = "cd dist; sha256sum -c *.sha256; tar xzf *.tar.gz; bash -n owlet-*/completions/owlet.bash
        PATH=$(echo \"$PWD\"/owlet-*/):$PATH; mkdir ../empty; cd ../empty; owlet init; owlet nightly";
    project.program("sh").args(["-ec", steps]).finish().exits(0);
    assert!(project.path("empty/.owlet/site/index.html").exists());
}

#[test]
#[ignore = "builds another project, with crates from the registry"]
fn the_example_builds_outside_the_workspace_with_eval_core_alone() {
    let project = Project::new();
    let core = repository().join("crates/eval-core");
    let manifest = format!(
        "[package]\nname = 'embedder'\nedition = '2024'\n[dependencies]\nowlet-eval-core.path = {core:?}\n"
    );
    project.write("Cargo.toml", manifest).copy(&core.join("examples/nightly.rs"), "src/main.rs");
    project.copy(&repository().join("Cargo.lock"), "Cargo.lock");
    let finished = with_rust(env!("CARGO"))
        .current_dir(project.path(""))
        .args(["run", "--quiet"])
        .finish()
        .exits(0);
    finished.says("time: max 12.5 ms").says("0 of 40 nights were red").says("on 2026-01-26");
}

/// Building each package again takes a quarter of an hour on two cores, so the quality gate does
/// that part.
#[test]
#[ignore = "needs the registry's index"]
fn every_crate_packages() {
    let target = Project::new();
    let mut package = with_rust(env!("CARGO"));
    package
        .args([
            "package",
            "--workspace",
            "--locked",
            "--allow-dirty",
            "--no-verify",
            "--target-dir",
        ])
        .arg(target.path(""));
    package.finish().exits(0).says("Packaging owlet v");
}
