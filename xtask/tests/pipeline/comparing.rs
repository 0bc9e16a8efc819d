//! `compare`.

use serde_json::json;

use crate::support::Project;

fn record(project: &Project, file: &str, cycles: serde_json::Value) {
    let line = json!({"cell": "gemm<f16>|a", "passed": true, "metrics": {"cycles": cycles}});
    project.write("cells.jsonl", line.to_string()).owlet(&format!("check cells.jsonl --entry e --out {file}")).exits(0);
}

#[test]
fn only_a_gated_metric_that_regressed_or_cannot_be_compared_fails_and_only_when_asked() {
    let project = Project::new();
    project.write("t.json", json!({"_note": "a comment", "cycles": {"pct": 2, "gated": true}}).to_string());
    record(&project, "old.json", json!({"value": 1000, "unit": "cycles"}));
    record(&project, "new.json", json!({"value": 1030, "unit": "cycles"}));
    record(&project, "unlike.json", json!({"value": 1, "unit": "ms"}));

    let printed = project.owlet("compare old.json new.json --thresholds t.json --json").exits(0).stdout;
    let moved = &serde_json::from_str::<serde_json::Value>(&printed).unwrap()["moves"][0];
    assert_eq!(
        [&moved["entry"], &moved["cell"], &moved["metric"], &moved["kind"]],
        ["e", "gemm<f16>|a", "cycles", "regression"]
    );
    assert_eq!([&moved["before"], &moved["after"]], [1000.0, 1030.0]);

    project.owlet("compare old.json new.json --thresholds t.json --fail-on-gated").exits(1).says("+3.0%");
    project.owlet("compare new.json old.json --thresholds t.json --fail-on-gated").exits(0);
    project
        .owlet("compare old.json unlike.json --thresholds t.json --fail-on-gated")
        .exits(1)
        .says("1 could not be compared");
}
