//! A long history: its window and summary, `import`, `export` and `forget`, through the real binary.

mod exporting;
mod forgetting;
mod importing;
mod real;
#[path = "../support/mod.rs"]
mod support;
mod window;

use eval_model::{Metric, Record, Row, Timestamp, Verdict};
use serde_json::Value;
use support::{Finished, Project};

/// A suite `nightly` whose entry `e` reports the lines of `cells.jsonl`, with `remote.git` as its
/// remote. `more` is added to the suite.
fn project(more: &str) -> Project {
    let project = Project::new();
    let suite = format!(
        "nightly: {{matrix: matrix.yaml, baselines: baselines.yaml, every_hours: 24, {more}}}"
    );
    let remote = project.path("remote.git");
    project.write(
        "config/owlet.yaml",
        format!("version: 1\nremote: file://{}\nsuites: {{{suite}}}\n", remote.display()),
    );
    project.write(
        "matrix.yaml",
        "entries:\n  - {name: e, command: [cp, cells.jsonl, '{{ out }}'], results: [{path: cells.jsonl}]}\n",
    );
    project.git("init -q --bare -b ci-results remote.git");
    reports(&project, 10.0, "");
    project
}

/// From now on the cell `c` takes this many milliseconds, beside the lines in `others`.
fn reports(project: &Project, milliseconds: f64, others: &str) {
    let metrics = serde_json::json!({"time": {"value": milliseconds, "unit": "ms"}});
    let line = serde_json::json!({"cell": "c", "passed": true, "metrics": metrics});
    project.write("cells.jsonl", format!("{line}\n{others}\n"));
}

/// As `Project::owlet_on` counts nights.
fn morning(night: i64) -> Timestamp {
    Timestamp::from_second(1_767_247_200 + night * 86_400).unwrap()
}

/// The run `n<night>`, in which `e::c` takes about this long.
fn record(night: i64, milliseconds: f64) -> Record {
    let mut row = Row::new("e", Some("c".into()), Verdict::Record);
    let value = milliseconds + night.rem_euclid(3) as f64 / 100.0;
    row.metrics.insert("time".into(), Metric::new(value).with_unit("ms"));
    let mut record = Record::new("nightly", morning(night), vec![row]);
    record.run_id = format!("n{night}");
    record
}

fn with_cell(mut record: Record, cell: &str, verdict: Verdict) -> Record {
    record.rows.push(Row::new("e", Some(cell.into()), verdict));
    record
}

/// Changes the branch with git alone, as a person or another tool does.
fn by_hand(project: &Project, edit: impl FnOnce()) {
    let _ = std::fs::remove_dir_all(project.path("hand"));
    project.git("clone -q remote.git hand");
    edit();
    for step in
        ["add -A", "commit -qm edit", "-c receive.autogc=false push -q origin HEAD:ci-results"]
    {
        project.git(&format!("-C hand {step}"));
    }
}

fn store(project: &Project, records: impl IntoIterator<Item = Record>) {
    by_hand(project, || {
        for record in records {
            let folder = publisher::results_dir(&record.suite);
            project.write(&format!("hand/{folder}/{}.json", record.date()), record.to_json());
        }
    });
}

/// A scheduled night on a machine that has no copy of the branch.
fn nightly(project: &Project, night: i64) -> Finished {
    let _ = std::fs::remove_dir_all(project.path(".owlet"));
    project.owlet_on(night, "nightly --gpus none --trigger scheduled")
}

fn state(project: &Project, night: i64) -> String {
    project.owlet_on(night, "dashboard --out-dir site").exits(0);
    project.json("site/status.json")["owlet"]["state"].as_str().unwrap().to_owned()
}

fn changes(project: &Project, night: i64, flags: &str) -> Value {
    serde_json::from_str(
        &project.owlet_on(night, &format!("changes --json {flags}")).exits(0).stdout,
    )
    .unwrap()
}

fn on_branch(project: &Project, command: &str) -> String {
    project.git(&format!("--git-dir remote.git {command}"))
}
