//! Made-up inputs of any size. They are streamed, since a child's peak memory starts at its
//! parent's.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;

use eval_model::{Metric, Record, Row, STEP_TIME, Timestamp, Trials, Verdict, WALL_CLOCK};
use serde_json::json;

/// In 2010, so that 4,000 nights end before today.
const FIRST_NIGHT: i64 = 1_262_325_600;
const LEVELS: [(&str, f64); 7] = [
    (STEP_TIME, 42.0),
    (WALL_CLOCK, 10.0),
    ("latency_ms", 4.0),
    ("tokens_per_sec", 3500.0),
    ("gflops", 90_000.0),
    ("step_time_p50", 40.0),
    ("step_time_p99", 48.0),
];

/// Writes a file from its start, its repeated middle and its end.
fn write_parts(
    path: &Path,
    head: &str,
    middle: impl Iterator<Item = String>,
    tail: &str,
) -> anyhow::Result<()> {
    fs::create_dir_all(evaluator::files::folder_of(path))?;
    let mut file = BufWriter::new(File::create(path)?);
    for part in std::iter::once(head.to_owned()).chain(middle).chain([tail.to_owned()]) {
        file.write_all(part.as_bytes())?;
    }
    Ok(file.flush()?)
}

/// Near 1, with a bell-shaped spread of about 0.8%.
fn noise(state: &mut u64) -> f64 {
    let mut uniform = || {
        *state =
            state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (*state >> 11) as f64 / (1u64 << 53) as f64 - 0.5
    };
    1.0 + (uniform() + uniform() + uniform()) * 0.016
}

pub(super) fn night(path: &Path, night: usize, cells: usize) -> anyhow::Result<()> {
    write_parts(path, &night_of(night, cells)?.to_json(), std::iter::empty(), "")
}

/// One night in aorta's shape: ten cells an entry, nine metrics a cell.
fn night_of(night: usize, cells: usize) -> anyhow::Result<Record> {
    let mut state = (night as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let row = |cell: usize| {
        let mut row = Row::new(
            format!("workload_{:04}", cell / 10),
            Some(format!("config-{}", cell % 10)),
            Verdict::Pass,
        );
        let scale = 1.0 + (cell % 17) as f64 / 4.0;
        row.metrics.extend(LEVELS.map(|(name, level)| {
            (name.to_owned(), Metric::new(level * scale * noise(&mut state)))
        }));
        row.metrics.extend(
            [("world_size", 2.0), ("checksum", cell as f64)]
                .map(|(name, value)| (name.to_owned(), Metric::new(value))),
        );
        row.recipe = Some(format!("recipes/{}.yaml", row.entry));
        row.source = Some(format!(".nightly-eval/{}/matrix.json", row.entry));
        (row.step_time_source, row.trials) =
            (Some("per_step".to_owned()), Some(Trials::new(1, 1, 0, 0)));
        row
    };
    let time = Timestamp::from_second(FIRST_NIGHT + night as i64 * 86_400)?;
    Ok(Record::new("nightly", time, (0..cells).map(row).collect()))
}

pub(super) fn history(folder: &Path, nights: usize, cells: usize) -> anyhow::Result<()> {
    (0..nights).try_for_each(|index| {
        let time = Timestamp::from_second(FIRST_NIGHT + index as i64 * 86_400)?.to_string();
        night(&folder.join(format!("{}.json", &time[..10])), index, cells)
    })
}

/// A suite whose one job hands over `file`.
fn copying_suite(folder: &Path, file: &str) -> anyhow::Result<()> {
    let entry =
        format!("{{name: e, command: [cp, {file}, '{{{{ out }}}}'], results: [{{path: {file}}}]}}");
    fs::write(folder.join("matrix.yaml"), format!("entries: [{entry}]\n"))?;
    Ok(fs::write(
        folder.join("owlet.yaml"),
        "version: 1\nsuites: {nightly: {matrix: matrix.yaml}}\n",
    )?)
}

/// Leaves no copy of the branch on this side, and puts that at `first`, which holds only records,
/// or at `judged`, which is one night later.
const RESET: &str = r#"set -e
night() { "$OWLET" nightly --config owlet.yaml --gpus none --trigger scheduled --remote "file://$PWD/branch"; }
git() { command git -C branch -c user.name=bench -c user.email=bench@example.invalid "$@"; }
test -d branch/.git || { git init -qb first; git add .; git commit -qm history; git repack -qad; }
git branch -f ci-results first
test "$1" = first || git rev-parse -q --verify judged || { night; git branch judged ci-results; }
git branch -f ci-results "$1"
rm -rf .owlet
"#;

/// A suite with this many nights behind it, all of the cells that it gives tonight.
pub(super) fn long_history(folder: &Path, cells: usize, nights: usize) -> anyhow::Result<()> {
    for index in 0..=nights {
        let mut record = night_of(index, cells)?;
        for row in &mut record.rows {
            row.cell = row.cell.take().map(|cell| format!("{}/{cell}", row.entry));
            (row.entry, row.verdict) = ("e".to_owned(), Verdict::Record);
        }
        let line = |row: &Row| {
            let metrics =
                row.metrics.iter().map(|(name, metric)| (name.clone(), json!(metric.value)));
            let metrics: serde_json::Map<_, _> = metrics.collect();
            format!("{}\n", json!({"cell": row.cell, "passed": true, "metrics": metrics}))
        };
        let (file, text) = match index < nights {
            true => (format!("branch/results/{}.json", record.date()), record.to_json()),
            false => ("cells.jsonl".to_owned(), record.rows.iter().map(line).collect()),
        };
        write_parts(&folder.join(file), &text, std::iter::empty(), "")?;
    }
    fs::write(folder.join("reset.sh"), RESET)?;
    copying_suite(folder, "cells.jsonl")
}

/// About 1 kB a case.
pub(super) fn junit_project(folder: &Path, cases: usize) -> anyhow::Result<()> {
    copying_suite(folder, "report.xml")?;
    let path = &folder.join("report.xml");
    let output = "checked one more shape\n".repeat(40);
    let case = |n| {
        format!(
            "<testcase classname=\"ops.Test{}\" name=\"test[{n}]\" time=\"0.01\"><system-out>{output}</system-out></testcase>\n",
            n / 100
        )
    };
    write_parts(path, "<testsuite name=\"bench\">\n", (0..cases).map(case), "</testsuite>\n")
}

/// An aorta checkout whose runner only copies a finished matrix.json, with a baseline for each
/// cell.
pub(super) fn aorta_checkout(root: &Path, cells: usize) -> anyhow::Result<()> {
    let cell = |n: usize| {
        let summary = |mean: f64| json!({"mean": mean, "min": mean, "max": mean, "n": 2.0});
        let metrics = LEVELS[2..]
            .iter()
            .copied()
            .chain([("checksum", n as f64)])
            .map(|(name, mean)| (name.to_owned(), summary(mean)));
        let cell = json!({
            "name": format!("cell-{n}"), "trials": 2, "passed_count": 2, "failed_count": 0, "error_count": 0, "error": null,
            "mean_step_time_ms": 42.0, "step_time_source": "per_step", "metrics_summary": metrics.collect::<serde_json::Map<_, _>>(),
        });
        format!("{}{cell:#}", if n == 0 { "" } else { "," })
    };
    write_parts(&root.join("matrix.json"), "{\"cells\": [", (0..cells).map(cell), "]}")?;
    let baseline = |n| {
        format!(
            "  e::cell-{n}:\n    metrics:\n      checksum:\n        policy: equal\n        value: {n}.0\n    passed: true\n"
        )
    };
    write_parts(
        &root.join(planner::DEFAULT_BASELINES),
        "baselines:\n",
        (0..cells).map(baseline),
        "",
    )?;
    fs::write(
        root.join(planner::DEFAULT_MATRIX),
        "entries: [{name: e, recipe: r.yaml, min_gpus: 0}]\n",
    )?;
    write_parts(
        &root.join("bin/aorta"),
        "#!/bin/sh\ncp matrix.json \"$6\"\n",
        std::iter::empty(),
        "",
    )?;
    Ok(fs::set_permissions(
        root.join("bin/aorta"),
        std::os::unix::fs::PermissionsExt::from_mode(0o755),
    )?)
}

pub(super) fn trivial_jobs(path: &Path, jobs: usize) -> anyhow::Result<()> {
    let matrix = format!(
        "entries: [{{name: e, command: ['true'], min_gpus: 1, for_each: {{n: {{from: 1, to: {jobs}}}}}}}]\n"
    );
    Ok(fs::write(path, matrix)?)
}

pub(super) const LINES_PER_ROW: usize = 50;

/// A log with the rows of a table among its lines, and a matrix for each way to read it.
pub(super) fn printed(folder: &Path, lines: usize) -> anyhow::Result<()> {
    let line = |n| match n % LINES_PER_ROW {
        0 => format!("| model-{n} | pp512 | 1436.51 ± 3.66 |\n"),
        _ => format!("worker 3 finished step {n} of the test, and its queue holds 12 batches\n"),
    };
    write_parts(&folder.join("log"), "| model | test | t/s |\n", (0..lines).map(line), "")?;
    for (name, keys) in [
        ("table", "cell: [model], metrics: {t/s: t/s}"),
        (
            "lines",
            r"pattern: '(?P<cell>model-\d+) . pp512 . (?P<rate>[^|]+)', metrics: {rate: t/s}",
        ),
        ("recognised", ""),
    ] {
        let entry =
            format!("{{name: e, command: [cat, log], results: [{{stdout: true, {keys}}}]}}");
        fs::write(folder.join(format!("{name}.yaml")), format!("entries: [{entry}]\n"))?;
    }
    Ok(())
}
