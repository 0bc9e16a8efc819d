//! `nightly`, `run`, `check`, `refresh-baselines`, `compare` and `merge`, through the real binary.

mod aorta_cases;
mod aorta_faults;
mod bad_input;
mod blessing;
mod branches;
mod comparing;
mod excusing;
mod expecting;
mod folders;
mod investigating;
mod keeping;
mod nightly;
mod pairing;
mod real_aorta;
mod running;
mod secrets;
mod selecting;
mod shards;
mod sharing;
mod site;
#[path = "../support/mod.rs"]
mod support;

use eval_model::Record;
use support::Project;

/// A suite `nightly` whose entry `e` reports the lines of `cells.jsonl`. `more` is added to the
/// suite.
fn cells_project(more: &str) -> Project {
    let project = Project::new();
    let suite = format!(
        "suites:\n  nightly:\n    matrix: matrix.yaml\n    baselines: baselines.yaml\n    {more}\n"
    );
    project.write("config/owlet.yaml", format!("version: 1\n{suite}"));
    project.write(
        "matrix.yaml",
        "entries:\n  - {name: e, command: [cp, cells.jsonl, '{{ out }}'], results: [{path: cells.jsonl}]}\n",
    );
    project.write("cells.jsonl", timed(10.0));
    project
}

/// The cell `c`, taking this many milliseconds.
fn timed(milliseconds: f64) -> String {
    let metrics =
        serde_json::json!({"checksum": u64::MAX, "time": {"value": milliseconds, "unit": "ms"}});
    format!("{}\n", serde_json::json!({"cell": "c", "passed": true, "metrics": metrics}))
}

/// Each row as `key verdict`.
fn verdicts(record: &Record) -> Vec<String> {
    record.rows.iter().map(|row| format!("{} {}", row.key(), row.verdict.as_str())).collect()
}
