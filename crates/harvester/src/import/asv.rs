//! asv's results: a folder for each machine, with a file for each commit and environment.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use eval_model::results::Format;
use eval_model::{Better, Cell, Outcome, limits};
use serde_json::Value as Tree;

use super::past_run::{Naming, PastRun, from_milliseconds};
use crate::collect::Collector;
use crate::formats::timing;
use crate::json::{self, Fields, Json, Object};
use crate::problem::Result;
use crate::text::text_of;

pub(super) const MACHINE_FILE: &str = "machine.json";
const BENCHMARKS_FILE: &str = "benchmarks.json";

pub(super) fn fits(top: &Fields<'_>) -> bool {
    top.has("commit_hash") && top.has("results")
}

/// What one result file does not tell.
#[derive(Default)]
pub(super) struct Context {
    /// Each benchmark's unit.
    units: HashMap<String, String>,
    /// Its present version, and when that last ran. The version in `benchmarks.json` is the newest.
    versions: HashMap<String, (u64, String)>,
    /// Each machine and environment.
    setups: HashSet<(String, String)>,
}

impl Context {
    /// A file that cannot be read adds nothing, and is reported when its own turn comes.
    pub(super) fn of(files: &[PathBuf]) -> Self {
        let (mut context, mut roots) = (Self::default(), HashSet::new());
        let tree_of = |path: &Path| text_of(path).ok().and_then(|it| Json::new(&it).tree(&it).ok());
        for file in files {
            let _ = tree_of(file).map(|tree| context.add_results(&tree));
            roots.extend(
                std::path::absolute(file)
                    .ok()
                    .and_then(|it| Some(it.parent()?.parent()?.to_owned())),
            );
        }
        let described = roots.iter().filter_map(|root| tree_of(&root.join(BENCHMARKS_FILE)));
        for (name, about) in described.filter_map(|tree| tree.as_object().cloned()).flatten() {
            let text = |key| about.get(key).and_then(Tree::as_str).map(str::to_owned);
            context
                .versions
                .extend(text("version").map(|version| (name.clone(), (u64::MAX, version))));
            context.units.extend(text("unit").map(|unit| (name, unit)));
        }
        context
    }

    fn add_results(&mut self, tree: &Tree) -> Result {
        let file = Object::of(tree)?;
        self.setups.insert(setup(file)?);
        for (name, columns) in benchmarks(file)? {
            let Some(version) = columns.get("version").and_then(|it| it.as_str()) else { continue };
            let started = columns.get("started_at").and_then(|it| it.as_u64());
            let seen = (started.or(file.count("date")?).unwrap_or_default(), version.to_owned());
            let newest = self.versions.entry(name.clone()).or_default();
            *newest = seen.max(std::mem::take(newest));
        }
        Ok(())
    }

    /// `benchmarks.json` lacks a benchmark that the machine which wrote it could not load. asv tells
    /// the kind of a benchmark by the start of its name.
    fn unit(&self, benchmark: &str) -> Option<&str> {
        let function = benchmark.rsplit('.').next().unwrap_or_default().to_ascii_lowercase();
        match self.units.get(benchmark).map(String::as_str) {
            Some("seconds") => Some("s"),
            Some("bytes") => Some("B"),
            Some("unit") => None,
            None if function.starts_with("time") => Some("s"),
            None if function.starts_with("mem") || function.starts_with("peakmem") => Some("B"),
            other => other,
        }
    }
}

fn setup(file: Object<'_>) -> Result<(String, String)> {
    let machine = file.object("params")?.ok_or_else(|| json::missing("params"))?.word("machine")?;
    Ok((
        machine.ok_or_else(|| json::missing("params.machine"))?,
        file.word("env_name")?.unwrap_or_default(),
    ))
}

/// Each benchmark's columns by name. Empty ones at the end are left out of the file.
fn benchmarks<'a>(file: Object<'a>) -> Result<Vec<(&'a String, HashMap<&'a str, &'a Tree>)>> {
    if !file.has("result_columns") {
        return Err(
            "it is in the format of asv before 0.5; convert the folder with `asv update`".into()
        );
    }
    let names = file.texts("result_columns")?;
    let columns = |(name, values): (&'a String, &'a Tree)| {
        let values =
            values.as_array().ok_or_else(|| format!("the results of {name} are no list"))?;
        let named = names.iter().copied().zip(values).filter(|(_, value)| !value.is_null());
        Ok((name, named.collect()))
    };
    file.entries("results")?.map(columns).collect()
}

pub(super) fn read(json: &Json<'_>, path: &Path, context: &Context) -> Result<PastRun> {
    let tree = json.tree(json.text)?;
    let file = Object::of(&tree)?;
    let ((machine, environment), commit) = (setup(file)?, file.name("commit_hash")?);
    let time = from_milliseconds(file.count("date")?.ok_or_else(|| json::missing("date"))?)?;
    let mut out = Collector::new(limits::CELLS, None);
    out.begin(path, Format::BenchmarkJson);
    for (name, columns) in benchmarks(file)? {
        cells(name, &columns, context)?.into_iter().for_each(|cell| out.add(cell));
    }
    let mut harvest = out.finish();
    for (name, value) in file.entries("params")?.filter(|(name, _)| *name != "machine") {
        harvest.provenance.extend(json::word(value).map(|value| (name.clone(), value)));
    }
    // asv compares within one machine and environment, as Owlet does within a device and method.
    let labels = [("device", &machine), ("host", &machine), ("measurement", &environment)];
    harvest.provenance.extend(labels.map(|(label, value)| (label.to_owned(), value.clone())));

    let has_others =
        context.setups.iter().any(|(own, other)| *own == machine && *other != environment);
    let suite = if has_others { format!("{machine}-{environment}") } else { machine.clone() };
    let id = format!("asv-{commit:.8}-{machine}-{environment}");
    Ok(PastRun {
        commit: Some(commit.to_owned()),
        naming: Naming::Unknown { is_alone: context.setups.len() <= 1 },
        ..PastRun::new(&suite, &id, time, vec![("asv".to_owned(), harvest)])
    })
}

/// One for each combination of parameters, named as asv prints it. The last parameter runs fastest.
fn cells(name: &str, columns: &HashMap<&str, &Tree>, context: &Context) -> Result<Vec<Cell>> {
    let list =
        |column| columns.get(column).and_then(|it| it.as_array()).map_or(&[][..], Vec::as_slice);
    let words =
        |values: &Tree| values.as_array()?.iter().map(json::word).collect::<Option<Vec<_>>>();
    let parameters: Option<Vec<_>> = list("params").iter().map(words).collect();
    let parameters =
        parameters.ok_or_else(|| format!("the parameters of {name} are no lists of texts"))?;
    let count = parameters.iter().try_fold(1usize, |count, values| count.checked_mul(values.len()));
    let count = count.filter(|&count| count <= limits::CELLS);
    let count =
        count.ok_or_else(|| format!("{name} has more than {} combinations", limits::CELLS))?;
    let results = list("result");
    if columns.contains_key("result") && results.len() != count {
        return Err(format!(
            "{name} has {} results for {count} combinations of parameters",
            results.len()
        )
        .into());
    }
    // A benchmark whose code has changed is another benchmark.
    let version = columns.get("version").and_then(|it| it.as_str());
    let version =
        version.filter(|own| context.versions.get(name).is_some_and(|(_, newest)| newest != own));
    let ending = version.map(|version| format!("@{version:.8}")).unwrap_or_default();
    let unit = context.unit(name);

    let cell = |at: usize| {
        let (mut rest, mut chosen) = (at, Vec::new());
        for values in parameters.iter().rev() {
            chosen.insert(0, values[rest % values.len()].as_str());
            rest /= values.len();
        }
        let arguments =
            if chosen.is_empty() { String::new() } else { format!("({})", chosen.join(", ")) };
        let mut cell = Cell::new(format!("{name}{arguments}{ending}"), Outcome::Passed);
        let quartile = |column| list(column).get(at).and_then(json::float);
        match results.get(at).filter(|result| !result.is_null()).map(json::number) {
            None => {
                (cell.outcome, cell.reason) = (Outcome::Failed, Some("it failed under asv".into()))
            }
            Some(None) => return Err(format!("a result of {name} is no number").into()),
            Some(Some(eval_model::Value::Float(value))) if value.is_nan() => {
                (cell.outcome, cell.reason) = (Outcome::Skipped, Some("asv skipped it".into()))
            }
            Some(Some(value)) => {
                let quartiles = quartile("stats_q_25").zip(quartile("stats_q_75"));
                let mut metric =
                    timing::measured(value, unit, quartiles.map(|(low, high)| (high - low) / 2.0));
                // asv takes any rise for a regression, unless the unit is a rate.
                metric.better = metric.direction("result").or(Some(Better::Lower));
                cell.metrics.insert("result".to_owned(), metric);
            }
        }
        Ok(cell)
    };
    (0..count).map(cell).collect()
}
