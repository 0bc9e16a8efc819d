//! Whatever is wrong, there is a clear message, no panic, and a record wherever one can be written.

use eval_model::{FailureKind, Status};

use crate::support::Project;
use crate::{cells_project, timed, verdicts};

#[test]
fn a_damaged_result_file_fails_by_name() {
    let good = timed(1.0);
    let damaged = [
        (String::new(), "empty"),
        (format!("{good}{{\"cell\": \"d\", \"pas"), "line 2"),
        (good.repeat(2), "give each result its own name"),
        (good.replace("1.0", "NaN"), "not a finite number"),
    ];
    for (content, message) in damaged {
        let project = cells_project("");
        project
            .write("cells.jsonl", content)
            .owlet("run --gpus none --out r.json")
            .exits(1)
            .says(message);
        assert_eq!(project.record("r.json").status(), Status::Failing);
    }
}

#[test]
fn a_cut_off_file_keeps_its_finished_cells() {
    let project = cells_project("");
    project
        .write("cells.jsonl", timed(1.0) + "{\"cell\": \"d\", \"pas")
        .owlet("run --gpus none --out r.json")
        .exits(1);
    assert_eq!(verdicts(&project.record("r.json")), ["e::c record", "e fail"]);
}

#[test]
fn a_copied_block_of_anchors_never_loosens_a_bound() {
    let block = |device: &str, step: u32| -> String {
        let bound = |n| format!("{{latency_ms: {{policy: max, value: &limit{n} {}}}}}", n * step);
        (1..=40).map(|n| format!("  e::{device}{n}: {{metrics: {}}}\n", bound(n))).collect()
    };
    let fused = "  e::fused: {metrics: {latency_ms: {policy: max, value: *limit1}}}\n";
    let project = Project::new();
    project
        .write("b.yaml", format!("baselines:\n{}{}{fused}", block("old", 20), block("new", 10)))
        .write("c.jsonl", r#"{"cell": "fused", "passed": true, "metrics": {"latency_ms": 100}}"#)
        .owlet("check c.jsonl --entry e --baselines b.yaml")
        .exits(2)
        .says("b.yaml:42: the anchor `&limit1` is defined twice");
}

#[test]
fn a_missing_program_fails_its_job_and_no_other() {
    let project = Project::new();
    project.write(
        "m.yaml",
        "entries: [{name: a, command: [no-such-program]}, {name: b, command: ['true']}]",
    );
    project.owlet("run --gpus none --matrix m.yaml --out r.json").exits(1).says("no-such-program");
    let record = project.record("r.json");
    assert_eq!(
        (verdicts(&record), record.rows[0].failure),
        (vec!["a fail".into(), "b::exit record".into()], Some(FailureKind::NotStarted))
    );
}

#[test]
fn an_unwritable_output_is_found_before_any_job_runs() {
    let project = Project::new();
    project.write("m.yaml", "entries: [{name: a, command: [touch, started]}]").write("file", "");
    project
        .owlet("run --gpus none --matrix m.yaml --out file/r.json")
        .exits(2)
        .says("cannot write file/r.json");
    project.owlet("nightly --gpus none --matrix m.yaml --out-dir file/d").exits(2).says("file/d");
    project
        .owlet("run --gpus none --matrix m.yaml --work-dir file/w --out r.json")
        .exits(2)
        .says("file/w");
    assert_eq!(project.record("r.json").status(), Status::Broken);
    assert!(!project.path("started").exists());
}

#[test]
fn a_filter_that_matches_nothing_is_an_error_and_a_trial() {
    let project = cells_project("");
    project.owlet("run --gpus none --only typo --out r.json").exits(2).says("typo");
    assert!(!project.record("r.json").trial.is_empty());
}

#[test]
fn checking_a_file_that_is_not_there_fails_with_a_record() {
    let project = Project::new();
    project.owlet("check absent.xml --entry e --out r.json").exits(1).says("absent.xml");
    assert_eq!(verdicts(&project.record("r.json")), ["e fail"]);
}

#[test]
fn a_file_that_is_no_record_is_named() {
    let project = Project::new();
    project.write("list.json", "[]");
    for command in [
        "compare list.json list.json",
        "merge list.json --out r.json",
        "refresh-baselines --from list.json --out b.yaml",
    ] {
        project.owlet(command).exits(2).says("list.json").says("not a run record");
    }
    assert_eq!(project.record("r.json").status(), Status::Broken);
}
