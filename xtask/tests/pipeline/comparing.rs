//! `compare`.

use serde_json::json;

use crate::support::Project;

fn record(project: &Project, file: &str, cycles: serde_json::Value) {
    let line = json!({"cell": "gemm<f16>|a", "passed": true, "metrics": {"cycles": cycles}});
    project
        .write("cells.jsonl", line.to_string())
        .owlet(&format!("check cells.jsonl --entry e --out {file}"))
        .exits(0);
}

#[test]
fn only_a_gated_metric_that_regressed_or_cannot_be_compared_fails_and_only_when_asked() {
    let project = Project::new();
    project.write(
        "t.json",
        json!({"_note": "a comment", "cycles": {"pct": 2, "gated": true}}).to_string(),
    );
    record(&project, "old.json", json!({"value": 1000, "unit": "cycles"}));
    record(&project, "new.json", json!({"value": 1030, "unit": "cycles"}));
    record(&project, "unlike.json", json!({"value": 1, "unit": "ms"}));

    let printed =
        project.owlet("compare old.json new.json --thresholds t.json --json").exits(0).stdout;
    let moved = &serde_json::from_str::<serde_json::Value>(&printed).unwrap()["moves"][0];
    assert_eq!(
        [&moved["entry"], &moved["cell"], &moved["metric"], &moved["kind"]],
        ["e", "gemm<f16>|a", "cycles", "regression"]
    );
    assert_eq!([&moved["before"], &moved["after"]], [1000.0, 1030.0]);

    project
        .owlet("compare old.json new.json --thresholds t.json --fail-on-gated")
        .exits(1)
        .says("+3.0%");
    project.owlet("compare new.json old.json --thresholds t.json --fail-on-gated").exits(0);
    project
        .owlet("compare old.json unlike.json --thresholds t.json --fail-on-gated")
        .exits(1)
        .says("1 could not be compared");
}

#[test]
fn a_gate_fails_on_a_metric_that_is_gone_and_is_an_error_with_nothing_to_gate() {
    let project = Project::new();
    let cell =
        |name, metrics| json!({"cell": name, "passed": true, "metrics": metrics}).to_string();
    let save = |file: &str, second: String| {
        project.write("cells.jsonl", cell("a", json!({"cpu_ms": 4})) + "\n" + &second);
        project.owlet(&format!("check cells.jsonl --entry e --out {file}")).exits(0);
    };
    let gate = |records: &str| {
        project.owlet(&format!("compare {records} --thresholds t.json --fail-on-gated"))
    };
    project.write("t.json", json!({"cpu_ms": {"gated": true}}).to_string());
    save("old.json", cell("b", json!({"cpu_ms": 4})));
    for metrics in
        [None, Some(json!({})), Some(json!({"cpu_ms": "n/a"})), Some(json!({"cpu_ms": 0}))]
    {
        save("new.json", metrics.map(|metrics| cell("b", metrics)).unwrap_or_default());
        gate("old.json new.json").exits(1).says("1 could not be compared");
    }
    save("new.json", String::new());
    gate("new.json old.json").exits(0);
    for thresholds in
        [json!({"cpu_sm": {"gated": true}}), json!({"cpu_ms": {"gated": true, "neutral": true}})]
    {
        project.write("t.json", thresholds.to_string());
        gate("old.json old.json").exits(2).says("nothing is gated");
    }
}

#[test]
fn a_stored_run_is_reported_against_the_last_run_that_measured_each_cell() {
    let project = crate::cells_project("");
    let other = r#"{"cell": "other", "passed": true}"#.to_owned();
    for (night, cells) in
        [crate::timed(10.0), other, crate::timed(15.0), crate::timed(15.0)].into_iter().enumerate()
    {
        project.write("cells.jsonl", cells).owlet_on(night as i64, "nightly --gpus none").exits(0);
    }
    // The branch's root does as well as its results folder.
    project
        .owlet("report .owlet/history/results/2026-01-03.json --results-dir .owlet/history")
        .exits(0)
        .says("+50.0%");
}

#[test]
fn the_time_of_a_cell_that_failed_or_was_skipped_meets_no_gate() {
    let project = Project::new();
    project.write("t.json", json!({"cycles": {"pct": 2, "gated": true}}).to_string());
    record(&project, "old.json", json!(1000));
    for (field, value) in [("passed", false), ("skipped", true)] {
        let line = json!({"cell": "gemm<f16>|a", field: value, "metrics": {"cycles": 1}});
        project
            .write("cells.jsonl", line.to_string())
            .owlet("check cells.jsonl --entry e --out new.json");
        let compared =
            project.owlet("compare old.json new.json --thresholds t.json --fail-on-gated");
        compared.exits(1).says("its cell did not pass in the later run");
    }
}

#[test]
fn a_pull_requests_report_folds_away_a_move_that_its_series_makes_all_the_time() {
    let project = crate::cells_project("thresholds: t.yaml");
    project.write("t.yaml", "time: {pct: 5}");
    for night in 0..12 {
        let time = [12.0, 10.5, 11.5, 10.0][night % 4];
        project.write("cells.jsonl", crate::timed(time)).owlet_on(night as i64, "nightly").exits(0);
    }
    for (time, table, other) in
        [(11.8, "Within the usual noise", "Regressed"), (20.0, "Regressed", "Within")]
    {
        project.write("cells.jsonl", crate::timed(time));
        project.owlet_on(12, "nightly --trial 'a pull request'").exits(0);
        let flags = ".owlet/records/nightly.json --remote .owlet/history.git --pr 1";
        let report = project.owlet(&format!("report {flags}")).exits(0).stdout;
        assert!(report.contains(table) && !report.contains(other), "{report}");
    }
}
