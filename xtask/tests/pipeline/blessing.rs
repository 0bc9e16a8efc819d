//! `refresh-baselines` and `check` on saved files.

use crate::support::{Finish, Project};
use crate::{cells_project, timed, verdicts};

fn saved(project: &Project, milliseconds: f64, record: &str) {
    project
        .write("cells.jsonl", timed(milliseconds))
        .owlet(&format!("check cells.jsonl --entry e --out {record}"))
        .exits(0);
}

#[test]
fn the_command_that_a_recording_run_prints_blesses_it() {
    let project = cells_project("");
    let printed = project.owlet("run --gpus none").exits(0).stdout;
    let command =
        printed.lines().find_map(|line| line.split_once("To bless this run: ")).unwrap().1;
    project
        .program("sh")
        .args(["-c", command])
        .finish()
        .exits(0)
        .says("checksum: equal 18446744073709551615");
    project.owlet("run --gpus none").exits(0).says("PASSED");
}

#[test]
fn performance_is_only_a_trend_until_it_is_gated_by_the_worst_of_several_runs() {
    let project = cells_project("");
    saved(&project, 10.0, "a.json");
    saved(&project, 12.0, "b.json");
    let check = |milliseconds| {
        project
            .write("cells.jsonl", timed(milliseconds))
            .owlet("check cells.jsonl --entry e --suite nightly")
    };

    project.owlet("refresh-baselines --from a.json b.json").exits(0);
    check(99.0).exits(0);
    project
        .owlet("refresh-baselines --from a.json b.json --perf-gate")
        .exits(0)
        .says("time: max 15.0 ms");
    check(15.0).exits(0);
    check(15.1).exits(1).says("metric 'time' 15.1 ms > max 15 ms");
}

#[test]
fn a_refresh_that_changes_nothing_keeps_the_file_as_it_was_written() {
    let project = cells_project("");
    let by_hand = format!(
        "# Mine.\nbaselines:\n  e::c: {{metrics: {{checksum: {{value: {}}}}}}}\n",
        u64::MAX
    );
    project
        .write("baselines.yaml", &by_hand)
        .owlet("refresh-baselines --gpus none")
        .exits(0)
        .says("nothing changed");
    assert_eq!(project.read("baselines.yaml"), by_hand);
}

#[test]
fn a_performance_gate_for_an_unknown_entry_or_for_nothing_is_an_error() {
    let project = cells_project("");
    project
        .owlet("refresh-baselines --gpus none --perf-gate --perf-gate-entry typo")
        .exits(2)
        .says("'typo'");
    project.write("cells.jsonl", r#"{"cell": "c", "passed": true, "metrics": {"loss": 0.5}}"#);
    project.owlet("refresh-baselines --gpus none --perf-gate").exits(2).says("armed nothing");
    assert!(!project.path("baselines.yaml").exists());
}

#[test]
fn an_alias_carries_a_baseline_to_the_new_name() {
    let project = cells_project("aliases: {'e::old': 'e::c'}");
    project.write(
        "baselines.yaml",
        "baselines:\n  e::old: {metrics: {time: {policy: max, value: 5}}}\n",
    );
    project.owlet("run --gpus none").exits(1).says("10 ms > max 5 ms");
    project.owlet("refresh-baselines --gpus none").exits(0).says("a kept gate still fails");
    assert!(!project.read("baselines.yaml").contains("e::old"));
}

#[test]
fn check_answers_only_for_its_own_job() {
    let project = cells_project("");
    project.write(
        "b.yaml",
        "baselines: {e::seed=1/c: {}, e::seed=1/gone: {}, e::seed=2/c: {}, other::c: {}}",
    );
    project
        .owlet("check cells.jsonl --entry e --param seed=1 --baselines b.yaml --out r.json")
        .exits(1);
    assert_eq!(verdicts(&project.record("r.json")), ["e::seed=1/c pass", "e::seed=1/gone fail"]);
}

#[test]
fn a_new_checksum_is_blessed_in_a_grid_and_in_the_jobs_that_need_it() {
    let project = cells_project("");
    let job = "command: [cp, cells.jsonl, '{{ out }}'], results: [{path: cells.jsonl}]";
    let grid = "for_each: {n: [1, 2]}, across: [{over: n, agree: [checksum]}]";
    project.write(
        "matrix.yaml",
        format!("entries: [{{name: a, {job}, {grid}}}, {{name: b, {job}, needs: [a]}}]"),
    );
    project.owlet("refresh-baselines --gpus none").exits(0);
    project
        .write("cells.jsonl", timed(10.0).replace(&u64::MAX.to_string(), "7"))
        .owlet("run --gpus none --out red.json")
        .exits(1);
    project.owlet("refresh-baselines --from red.json --out other.yaml").exits(0);
    project.owlet("refresh-baselines --gpus none").exits(0).says("changed b::c");
    project.owlet("run --gpus none").exits(0).says("4 passed");
}

#[test]
fn check_warns_when_no_baseline_is_its_own() {
    let project = cells_project("");
    project.write("config/owlet.yaml", "suites: {nightly: {matrix: m.yaml, baselines: b.yaml}}");
    project.write("b.yaml", "baselines: {train::c: {}}");
    project.owlet("check cells.jsonl --entry trian").exits(0).says("keys like train::c");
}

#[test]
fn a_bare_nan_in_one_of_aortas_records_is_not_blessed() {
    let project = Project::new();
    let row = r#"{"entry": "e", "cell": "c", "verdict": "record", "metrics": {"summary": {"checksum": NaN}}}"#;
    project.write(
        "r.json",
        format!(
            r#"{{"schema_version": 1, "generated_at": "2026-01-01T06:00:00Z", "entries": [{row}]}}"#
        ),
    );
    project
        .owlet("refresh-baselines --from r.json --out b.yaml")
        .exits(1)
        .says("not a finite number");
}
