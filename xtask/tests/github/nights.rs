//! Records and projects that several tests start from.

use eval_model::{FailureKind, Record, Row, Timestamp, Verdict};

use crate::support::Project;

/// A night of the entry `gemm`, counted from 1 January 2026, in which the cells of `failing` fail.
pub(crate) fn night(night: i64, failing: &[&str], passing: &[&str]) -> Record {
    let cell = |name: &&str| Row::new("gemm", Some((*name).to_owned()), Verdict::Pass);
    let mut rows: Vec<_> = failing.iter().map(cell).collect();
    rows.iter_mut().for_each(|row| row.fail(FailureKind::Workload, "wrong result"));
    rows.extend(passing.iter().map(cell));
    Record::new("nightly", Timestamp::from_second(1_767_247_200 + night * 86_400).unwrap(), rows)
}

/// A suite of one cell, `bench::add`, whose checksum is in the file `checksum`.
pub(crate) fn write_suite(project: &Project) {
    let cell = r#"{"cell": "add", "passed": true, "metrics": {"checksum": %s, "latency_ms": 4}}"#;
    project.script(
        "bench.sh",
        &format!(
            r#"printf '{cell}\n' "$(cat checksum)" > "$OWLET_OUT/cells.jsonl"; env > job-env"#
        ),
    );
    project.write("checksum", "1");
    project.write(
        "config/ci/nightly_eval_matrix.yaml",
        "version: 1\nentries:\n  - {name: bench, command: [./bench.sh], results: [{format: cells, path: cells.jsonl}]}\n",
    );
}

/// Makes the project a checkout whose branch `main` is at `origin`.
pub(crate) fn push_to(project: &Project, origin: &str) {
    project.git("init --quiet --initial-branch main");
    project.git("add config");
    project.git("commit --quiet --message Start");
    project.git(&format!("remote add origin {origin}"));
    project.git("push --quiet origin main");
}
