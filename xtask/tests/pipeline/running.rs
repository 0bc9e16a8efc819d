//! Setup, preflight, versions, reproduction, retries, and runs that are cut short.

use std::process::{Child, Stdio};

use eval_model::{FailureKind, Status};
use rustix::process::{Pid, Signal, kill_process};

use crate::support::{Finish, Finished, Project, eventually, is_running};
use crate::{cells_project, verdicts};

#[test]
fn setup_is_timed_and_the_machine_is_described() {
    let project = cells_project(
        "setup: [{name: build, command: [touch, built]}]
    preflight: [{name: power mode, command: [echo, 'mode: turbo'], expect: turbo}]
    toolchain: {cc: [echo, cc 12], absent: [no-such-program]}
    provenance: {lib: [sh, -c, 'ls built']}
    vars: {device: npu1}",
    );
    project
        .owlet("run --gpus none --out r.json")
        .exits(0)
        .says("absent is recorded as unavailable");
    let record = project.record("r.json");
    assert_eq!(
        record.stages.iter().map(|stage| stage.name.as_str()).collect::<Vec<_>>(),
        ["build", "power mode", "jobs"]
    );
    assert_eq!(
        (record.toolchain["cc"].as_str(), record.provenance["lib"].as_str()),
        ("cc 12", "built")
    );
    assert_eq!(
        (record.machine.device.as_deref(), record.machine.power_mode.as_deref()),
        (Some("npu1"), Some("turbo"))
    );
    assert!(record.jobs[0].cpu_sec.is_some() && record.jobs[0].peak_memory_bytes > Some(0));
}

#[test]
fn a_failed_setup_or_preflight_is_a_broken_machine_whose_log_is_kept() {
    for stage in ["setup", "preflight"] {
        let project = cells_project(&format!(
            "{stage}: [{{name: install, command: [sh, -c, 'echo disk full; exit 3']}}]"
        ));
        project
            .owlet("run --gpus none --out r.json")
            .exits(2)
            .says("BROKEN MACHINE")
            .says("disk full");
        let record = project.record("r.json");
        assert_eq!(
            (record.status(), record.rows.len(), record.stages[0].ok),
            (Status::Broken, 1, false)
        );
        assert!(
            project
                .read(&format!("{}/{}", record.files_dir(), record.rows[0].log.as_ref().unwrap()))
                .contains("disk full")
        );
    }
}

#[test]
fn a_failure_names_its_seed_and_its_command_reproduces_only_that() {
    let project = Project::new();
    let entry = "{name: 'odd [one]', command: [sh, -c, 'echo $0 >> ran; test $0 != 7', '{{ seed }}'], for_each: {seed: [3, 7]}}";
    project.write("m.yaml", format!("entries: [{entry}]"));
    project.owlet("run --gpus none --matrix m.yaml --out r.json").exits(1);
    let record = project.record("r.json");
    assert_eq!(verdicts(&record), ["odd [one]::seed=3/exit record", "odd [one]::seed=7/exit fail"]);

    project.write("ran", "");
    project
        .program("sh")
        .args(["-c", record.rows[1].reproduce.as_ref().unwrap()])
        .finish()
        .exits(1);
    assert_eq!(project.read("ran"), "7\n");
}

#[test]
fn bash_expands_nothing_in_a_reproduction_command() {
    let project = Project::new();
    project.write("m.yaml", "entries: [{name: 'gemm{f16,bf16}', command: ['false']}]");
    project.owlet("run --gpus none --matrix m.yaml --out r.json").exits(1);
    let command = project.record("r.json").rows.remove(0).reproduce.unwrap();
    project
        .program("bash")
        .args(["-c", &command])
        .finish()
        .exits(1)
        .says("FAIL gemm{f16,bf16}::exit");
}

#[test]
fn a_pass_on_retry_is_flaky_and_keeps_the_first_log() {
    let project = Project::new();
    project.script("once", "test -e tried || { touch tried; echo bad luck; exit 1; }");
    project.write("m.yaml", "entries: [{name: e, command: [./once], retries: 2}]");
    project.owlet("run --gpus none --matrix m.yaml --out r.json").exits(0).says("FLAKY e::exit");
    let record = project.record("r.json");
    assert_eq!(record.jobs[0].attempts, 2);
    assert!(
        project
            .read(&format!("{}/{}", record.files_dir(), record.rows[0].files[0]))
            .contains("bad luck")
    );
}

#[test]
fn a_dry_run_lists_the_jobs_and_writes_nothing() {
    let project = cells_project("");
    project
        .owlet("nightly --dry-run")
        .exits(0)
        .says("cp cells.jsonl")
        .says("1 job; nothing was run");
    assert!(!project.path(".owlet").exists());
}

#[test]
fn piped_output_is_plain_and_a_workload_cannot_issue_workflow_commands() {
    let project = cells_project("");
    project.write(
        "cells.jsonl",
        r#"{"cell": "c", "passed": false, "reason": "\u001b[2Jbad\n::stop-commands::x"}"#,
    );
    let finished = project.owlet("run --gpus none").exits(1);
    let printed = finished.stdout + &finished.stderr;
    assert!(!printed.contains('\x1b') && !printed.contains("::stop-commands"), "{printed}");
}

/// A run whose first job has ended, and whose second hangs with a child of its own.
fn hanging_run(project: &Project) -> Child {
    project.script("hang", "sleep 300 & echo $! > child.new; mv child.new child; wait");
    project.write(
        "m.yaml",
        "entries: [{name: a, command: ['true']}, {name: b, command: [./hang]}, {name: c, command: ['true']}]",
    );
    let mut command = project.command("run --gpus none --matrix m.yaml --out r.json");
    let owlet = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    eventually("the second job runs", || project.path("child").exists());
    owlet
}

#[test]
fn ctrl_c_keeps_the_finished_results_and_leaves_no_child() {
    let project = Project::new();
    let owlet = hanging_run(&project);
    kill_process(Pid::from_child(&owlet), Signal::INT).unwrap();
    Finished::from(owlet.wait_with_output().unwrap()).exits(2).says("INTERRUPTED");
    assert_eq!(
        verdicts(&project.record("r.json")),
        ["a::exit record", "b skip", "c skip", "_nightly_eval fail"]
    );
    eventually("the child is gone", || !is_running(&project.read("child")));
}

#[test]
fn even_a_kill_leaves_a_record_that_says_so() {
    let project = Project::new();
    let mut owlet = hanging_run(&project);
    eventually("the first result is saved", || project.record("r.json").rows.len() == 2);
    owlet.kill().unwrap();
    owlet.wait().unwrap();
    eventually("the child is gone", || !is_running(&project.read("child")));

    let record = project.record("r.json");
    assert_eq!(verdicts(&record), ["a::exit record", "_nightly_eval fail"]);
    assert_eq!(record.rows[1].failure, Some(FailureKind::Interrupted));
}
