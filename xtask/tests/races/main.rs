//! `owlet rocjitsu`, alone and as a suite, against stand-ins that run as real processes.

mod processes;
mod reports;
mod smoke;
mod suite;
#[path = "../support/mod.rs"]
mod support;
mod verdicts;

use serde_json::Value;
use support::{Finished, Project, repository};

const CONFIG: &str = r#"{"num_threads": 64, "vm": {"gpu": {"device":
    {"gfx_target_version": 90500, "device_id": 30112, "unique_id": 5929628898254127105}}}}"#;

/// A machine whose emulator runs `behaviour` for each case. That is shell text, with `$dir` for the
/// case's folder, `$id` for its name, a variable for each field of the input, and the functions of
/// `client.sh`.
fn machine(behaviour: &str) -> Project {
    let project = Project::new();
    project.write("gfx950.json", CONFIG).write("behaviour.sh", behaviour);
    for name in ["hipblaslt_gentest.py", "hipblaslt_template.yaml", "hipblaslt_common.yaml"] {
        project.write(&format!("rocm/bin/{name}"), "");
    }
    let functions = std::fs::read_to_string(fixture("client.sh")).unwrap();
    project.script("rocm/bin/hipblaslt-bench", &format!("{functions}. \"$HOME/behaviour.sh\""));
    project
        .script("bin/python3", r#"cp "$6" "$5""#)
        .script("bin/rocjitsu", r#"dir=${2%/*}; export dir; shift 3; exec "$@""#);
    std::os::unix::fs::symlink(
        project.path("rocm/bin/hipblaslt-bench"),
        project.path("bin/hipblaslt-bench"),
    )
    .unwrap();
    project
}

fn drive(project: &Project, flags: &str) -> Finished {
    project.owlet(&format!("rocjitsu --config gfx950.json --reports out {flags}"))
}

fn result(project: &Project, id: &str) -> Value {
    project.json(&format!("out/{id}/result.json"))
}

fn fixture(path: &str) -> std::path::PathBuf {
    repository().join("fixtures/rocjitsu").join(path)
}
