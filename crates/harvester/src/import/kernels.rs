//! mlir-aie's `runs/<id>.json`, of kernel checks or of component checks.

use std::path::Path;

use eval_model::plan::Harvest;
use eval_model::results::Format;
use eval_model::{Cell, IndexMap, Metric, Outcome, limits};

use super::kernel_tables::{Tables, check_schema};
use super::past_run::{Naming, PastRun, timestamp};
use crate::collect::Collector;
use crate::formats::benchmark_json::{self, Meta};
use crate::json::{self, Json, Object};
use crate::problem::Result;

pub(super) fn read(json: &Json<'_>, path: &Path, tables: &Tables) -> Result<PastRun> {
    let tree = json.tree(json.text)?;
    let run = Object::of(&tree)?;
    check_schema(run)?;
    if run.has("runs") {
        return Err(
            "it is an index of runs; name the folder `runs`, which holds the runs themselves"
                .into(),
        );
    }
    if !benchmark_json::is_stored_run(&json.fields(json.text)?) {
        return Err(
            "it is not one of mlir-aie's runs, which have `target`, `id`, `date` and `sane`".into(),
        );
    }
    past_run(run, path, tables)
}

/// `tables` give the values that its own `rows` lack.
pub(super) fn past_run(run: Object<'_>, path: &Path, tables: &Tables) -> Result<PastRun> {
    let (target, id) = (run.name("target")?, run.word("id")?.ok_or_else(|| json::missing("id"))?);
    let is_device = target.starts_with("npu");
    let commit = run.object("commit")?.map(|commit| commit.word("id")).transpose()?.flatten();
    let measured = if is_device { "timing" } else { target };
    Ok(PastRun {
        entries: entries(run, cells(run, tables.metrics(target, &id))?, path, measured)?,
        naming: Naming::Known,
        repo_url: None,
        suite: if is_device { format!("kernels-{target}") } else { target.to_owned() },
        id,
        time: timestamp(run.name("date")?)?,
        manual: run.text("event")? == Some("workflow_dispatch"),
        commit,
        run_url: run.word("url")?,
        gate: None,
    })
}

fn cells(run: Object<'_>, others: Vec<(&str, &str, Metric)>) -> Result<Vec<Cell>> {
    let mut cells = IndexMap::new();
    for (case, metrics) in run.entries("rows")? {
        let mut cell = Cell::new(case, Outcome::Passed);
        for (name, row) in Object::of(metrics)?.0 {
            let metric = Object::of(row).and_then(benchmark_json::metric);
            let metric =
                metric.map_err(|problem| format!("in {case}/{name}, {}", problem.message))?;
            benchmark_json::add_metric(&mut cell, name, metric);
        }
        cells.insert(case.as_str(), cell);
    }
    for (case, name, metric) in others {
        let cell = cells.entry(case).or_insert_with(|| Cell::new(case, Outcome::Passed));
        if !cell.metrics.contains_key(name) {
            benchmark_json::add_metric(cell, name, metric);
        }
    }
    Ok(cells.into_values().collect())
}

fn entries(
    run: Object<'_>,
    cells: Vec<Cell>,
    path: &Path,
    measured: &str,
) -> Result<Vec<(String, Harvest)>> {
    let mut out = Collector::new(limits::CELLS, None);
    out.begin(path, Format::BenchmarkJson);
    let mut meta = Meta::read(run, "sane", &mut out)?;
    cells.into_iter().for_each(|cell| out.add(cell));
    // A stored run names only the correctness tests that failed.
    let incorrect = meta.take_incorrect(&run.texts("failed")?);
    meta.apply(&mut out);
    let mut harvest = out.finish();
    // A live run names the device as its driver does.
    for (label, key) in [("device", "device_raw"), ("device", "device"), ("pmode", "pmode")] {
        if let Some(value) = run.word(key)? {
            harvest.provenance.entry(label.to_owned()).or_insert(value);
        }
    }
    let correctness = (!incorrect.is_empty())
        .then(|| ("correctness".to_owned(), Harvest { cells: incorrect, ..Harvest::default() }));
    Ok(correctness.into_iter().chain([(measured.to_owned(), harvest)]).collect())
}
