//! mlir-aie's `history/<metric>.json`: one metric of every case, over the published runs.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use eval_model::{Details, IndexMap, Metric, Value};
use serde_json::Value as Tree;
use serde_json::value::RawValue;

use super::past_run::timestamp;
use crate::formats::benchmark_json;
use crate::json::{self, Fields, Json, Object};
use crate::problem::{Problem, Result};

pub(super) const FOLDER: &str = "history";

pub(super) fn fits(top: &Fields<'_>) -> bool {
    top.has("series") && ["metric", "runs"].iter().any(|key| top.has(key))
}

/// All of mlir-aie's published files share one number.
pub(super) fn check_schema(file: Object<'_>) -> Result {
    match file.count("schema")?.filter(|&schema| schema > 1) {
        Some(schema) => {
            Err(format!("its schema is {schema}, and only 1 is known; try a newer Owlet").into())
        }
        None => Ok(()),
    }
}

/// A run's target and id.
type Key = (String, String);

/// The files of all metrics, since a run is spread over them.
#[derive(Default)]
pub(super) struct Tables {
    /// Each run as its own file would have it, but for its rows.
    heads: IndexMap<Key, (Details, PathBuf)>,
    tables: Vec<Table>,
}

struct Table {
    metric: String,
    unit: Option<String>,
    /// Where each run is among a case's points.
    places: HashMap<Key, usize>,
    cases: Vec<(String, Vec<Option<Point>>)>,
}

/// A value and its range.
type Point = (Value, Option<String>);

impl Tables {
    pub(super) fn add(&mut self, json: &Json<'_>, path: &Path) -> Result {
        let top = json.fields(json.text)?;
        let mut labels = Details::new();
        for key in ["schema", "target", "metric", "unit"] {
            let tree = top.get(key).map(|part| json.tree(part)).transpose()?;
            labels.extend(tree.map(|tree| (key.to_owned(), tree)));
        }
        let labels = Object(&labels);
        check_schema(labels)?;
        let (target, runs) = (labels.name("target")?, top.list("runs")?);
        let runs: Vec<&RawValue> =
            serde_json::from_str(runs).map_err(|error| json.problem(runs, error))?;
        let mut table = Table {
            metric: labels.name("metric")?.to_owned(),
            unit: labels.text("unit")?.map(str::to_owned),
            places: HashMap::new(),
            cases: Vec::new(),
        };
        for (place, part) in runs.iter().map(|run| run.get()).enumerate() {
            let at = |message| Problem::at(json.lines.of(part), message);
            let (id, head) = head(&json.tree(part)?, target).map_err(|it| at(it.message))?;
            let key = (target.to_owned(), id);
            if table.places.insert(key.clone(), place).is_some() {
                return Err(at(format!("the run {} is listed twice; keep one", key.1)));
            }
            self.heads.entry(key).or_insert((head, path.to_owned()));
        }
        for (case, part) in json.fields(top.get("series").ok_or("`series` is missing")?)?.0 {
            let points = points(&json.tree(part)?, runs.len()).map_err(|problem| {
                Problem::at(json.lines.of(part), format!("in {case}, {}", problem.message))
            })?;
            table.cases.push((case, points));
        }
        if table.cases.iter().all(|(_, points)| points.iter().all(Option::is_none)) {
            return Err("its `series` hold no value; remove the file".into());
        }
        self.tables.push(table);
        Ok(())
    }

    /// The runs that have no file of their own, each with the first file that lists it.
    pub(super) fn runs(&self) -> impl Iterator<Item = (Object<'_>, &Path)> {
        let has_own = |path: &Path, id: &str| {
            runs_beside(path).is_some_and(|runs| runs.join(format!("{id}.json")).exists())
        };
        let others = self.heads.iter().filter(move |((_, id), (_, path))| !has_own(path, id));
        others.map(|(_, (head, path))| (Object(head), &**path))
    }

    /// What one run measured: each case, with a metric's name and the metric.
    pub(super) fn metrics(&self, target: &str, id: &str) -> Vec<(&str, &str, Metric)> {
        let (key, mut metrics) = ((target.to_owned(), id.to_owned()), Vec::new());
        for table in &self.tables {
            let Some(&place) = table.places.get(&key) else { continue };
            for (case, points) in &table.cases {
                let Some((value, range)) = &points[place] else { continue };
                let (unit, range) = (table.unit.as_deref(), range.as_deref());
                let metric = benchmark_json::metric_of(value.clone(), unit, range);
                metrics.push((&**case, &*table.metric, metric));
            }
        }
        metrics
    }
}

/// The folder of the runs that a table was made from, if it lies where it was published.
pub(super) fn runs_beside(table: &Path) -> Option<PathBuf> {
    let folder = table.parent().filter(|folder| folder.ends_with(FOLDER))?;
    Some(folder.with_file_name("runs")).filter(|runs| runs.is_dir())
}

/// A run's id, and what is said of it.
fn head(tree: &Tree, target: &str) -> Result<(String, Details)> {
    let run = Object::of(tree)?;
    let id = run.word("id")?.ok_or_else(|| json::missing("id"))?;
    timestamp(run.name("date")?)?;
    let commit_url = run.object("commit")?.map(|commit| commit.text("url")).transpose()?.flatten();
    let url = commit_url.and_then(|url| url.rsplit_once("/commit/"));
    let mut head = run.0.clone();
    head.insert("target".to_owned(), target.into());
    // Only sane runs are published.
    head.insert("sane".to_owned(), true.into());
    if let Some((repository, _)) = url.filter(|_| !run.has("url")) {
        head.insert("url".to_owned(), format!("{repository}/actions/runs/{id}").into());
    }
    Ok((id, head))
}

fn points(tree: &Tree, runs: usize) -> Result<Vec<Option<Point>>> {
    let series = Object::of(tree)?;
    let (values, ranges) = (series.list("values")?, series.list("ranges")?);
    for (key, length) in [("values", values.len()), ("ranges", ranges.len())] {
        if length != runs && (key, length) != ("ranges", 0) {
            let lengths = format!("`{key}` has {length} and `runs` {runs} items");
            return Err(format!("{lengths}; give one for each run, and null for a gap").into());
        }
    }
    let point = |(place, tree): (usize, &Tree)| {
        if tree.is_null() {
            return Ok(None);
        }
        let wrong =
            || format!("a value must be a number such as 1.5, not {}", json::describe(tree));
        Ok(Some((json::number(tree).ok_or_else(wrong)?, ranges.get(place).and_then(json::word))))
    };
    values.iter().enumerate().map(point).collect()
}
