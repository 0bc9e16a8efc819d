//! What aorta 0.3.0's own comparator said about 40 cells.

use serde_json::{Value, json};

use crate::support::{Project, repository};

/// Baselines that aorta accepts, and that gate nothing or can never pass.
const REFUSED: [&str; 3] = ["o18", "o31", "o32"];
/// Here our reason says more than aorta's.
const REWORDED: [&str; 4] = ["o03", "o05", "o26", "o28"];

#[test]
fn verdicts_reasons_and_deltas_are_those_of_aorta() {
    let file =
        std::fs::read_to_string(repository().join("fixtures/aorta/comparator-cases.json")).unwrap();
    let cases: Vec<Value> = serde_json::from_str(&file).unwrap();
    assert_eq!(cases.len(), 40);
    for case in cases {
        let (id, expected) = (case["id"].as_str().unwrap(), &case["expected"]);
        let project = Project::new();
        project.write("matrix.json", json!({"cells": [case["cell"]]}).to_string());
        project
            .write("baselines.yaml", json!({"baselines": {"e::c": case["baseline"]}}).to_string());
        let finished = project.owlet(
            "check matrix.json --entry e --format aorta --baselines baselines.yaml --out r.json",
        );
        let row = &project.json("r.json")["entries"][0];

        if REFUSED.contains(&id) {
            finished.exits(2).says("baselines.yaml:1");
            assert_eq!(row["owlet"]["failure"], "configuration", "{id}");
            continue;
        }
        finished.exits(i32::from(expected["verdict"] == "fail"));
        assert_eq!(
            (&row["verdict"], &row["deltas"]),
            (&expected["verdict"], &expected["deltas"]),
            "{id}"
        );
        assert_eq!(row["metrics"]["summary"], expected["metrics"]["summary"], "{id}");
        assert_eq!(
            row["reasons"] != expected["reasons"],
            REWORDED.contains(&id),
            "{id}: {}",
            row["reasons"]
        );
    }
}

#[test]
fn a_null_ceiling_or_null_metrics_mean_absent() {
    let project = Project::new();
    project.write(
        "matrix.json",
        json!({"cells": [{"name": "c", "trials": 1, "passed_count": 1}]}).to_string(),
    );
    project.write("baselines.yaml", "baselines:\n  e::c: {step_time_ms: null, metrics: null}\n");
    project
        .owlet("check matrix.json --entry e --baselines baselines.yaml")
        .exits(0)
        .says("1 passed");
}
