//! Google Benchmark's JSON: a cell for each `run_name`, with the median of its repetitions.

use eval_model::{Better, Cell, Details, IndexMap, Outcome, units};

use super::timing;
use crate::collect::Collector;
use crate::json::{self, Json, Object};
use crate::problem::{Result, clip};

/// Every other number in a row is a time or a counter.
const NOT_METRICS: [&str; 13] = [
    "name",
    "run_name",
    "label",
    "family_index",
    "per_family_instance_index",
    "repetitions",
    "repetition_index",
    "threads",
    "iterations",
    "error_message",
    "skip_message",
    "aggregate_name",
    "aggregate_unit",
];

/// The fields that are no numbers, so that a number of such a name is a counter.
const WORDS_AND_FLAGS: [&str; 11] = [
    "name",
    "run_name",
    "run_type",
    "label",
    "time_unit",
    "error_occurred",
    "error_message",
    "skipped",
    "skip_message",
    "aggregate_name",
    "aggregate_unit",
];

/// The rows of one benchmark.
struct Run {
    cell: Cell,
    line: Option<usize>,
    time_unit: String,
    /// The repetitions and aggregates that were seen. One that comes again is another benchmark's.
    rows: std::collections::BTreeSet<String>,
    series: Vec<(String, Series)>,
}

#[derive(Default)]
struct Series {
    repetitions: Vec<f64>,
    mean: Option<f64>,
    median: Option<f64>,
    stddev: Option<f64>,
}

pub(super) fn read(json: &Json<'_>, out: &mut Collector) -> Result {
    let top = json.fields(json.text)?;
    let context = top.get("context").map(|part| json.tree(part)).transpose()?;
    let program =
        context.as_ref().and_then(|context| Object::of(context).ok()?.get("executable")?.as_str());
    let mut runs = IndexMap::<String, Run>::new();
    let read = json.each_part(top.list("benchmarks")?, out, |part, out| {
        let fields = with_counters_apart(json, part)?;
        let row = Object(&fields);
        let aggregate = row.text("aggregate_name")?.map(str::to_ascii_lowercase);
        // `cv` is a ratio, and `BigO` and `RMS` describe a whole family.
        if aggregate.as_deref().is_some_and(|name| !["mean", "median", "stddev"].contains(&name)) {
            return Ok(());
        }
        let name = row.text("run_name")?.map_or_else(|| row.name("name"), Ok)?;
        let run = runs.entry(name.to_owned()).or_insert_with(|| Run::new(name, out.line));
        let id = aggregate.clone().or(row.word("repetition_index")?);
        if id.is_some_and(|id| !run.rows.insert(id)) {
            // Adding both under one name lets the collector name the two places.
            let first = std::mem::replace(run, Run::new(name, out.line));
            let line = out.line;
            first.finish(program, out);
            out.line = line;
        }
        let taken = run.take(row, aggregate.as_deref());
        out.check_count(runs.len());
        taken
    });
    runs.into_values().for_each(|run| run.finish(program, out));
    read
}

/// A row's fields. Counters are written among them, and one named like a field becomes
/// `counter_<name>`.
fn with_counters_apart<'a>(json: &Json<'a>, part: &'a str) -> Result<Details> {
    let mut row = Details::new();
    for (key, value) in json.fields_with_repeats(part)?.0 {
        let (lower, value) = (key.to_ascii_lowercase(), json.tree(value)?);
        let is_number = json::value(&value)
            .is_some_and(|value| value.as_f64().is_some() || value.is_non_finite());
        let is_field = is_time(&lower) || NOT_METRICS.contains(&lower.as_str());
        // Counters follow `time_unit`.
        let is_repeat = (row.contains_key(&key) || (is_field && Object(&row).has(&key)))
            && Object(&row).has("time_unit");
        let is_misfit = WORDS_AND_FLAGS.contains(&lower.as_str()) && value.is_number();
        let key =
            if is_number && (is_repeat || is_misfit) { format!("counter_{key}") } else { key };
        if row.contains_key(&key) {
            return Err(format!("the key {key:?} is given twice; keep one").into());
        }
        row.insert(key, value);
    }
    Ok(row)
}

impl Run {
    fn new(name: &str, line: Option<usize>) -> Self {
        let cell = Cell::new(name, Outcome::Passed);
        Self { cell, line, time_unit: String::new(), rows: Default::default(), series: Vec::new() }
    }

    fn take(&mut self, row: Object<'_>, aggregate: Option<&str>) -> Result {
        // Both come with a time of zero and an exit status of 0.
        for (flag, words, outcome) in [
            ("error_occurred", "error_message", Outcome::Errored),
            ("skipped", "skip_message", Outcome::Skipped),
        ] {
            if row.flag(flag)? == Some(true) && self.cell.outcome != Outcome::Errored {
                self.cell.outcome = outcome;
                self.cell.reason = row.text(words)?.map(clip);
            }
        }
        if self.cell.outcome != Outcome::Passed {
            return Ok(());
        }
        row.float("real_time")?.ok_or_else(|| json::missing("real_time"))?;
        let unit = row.text("time_unit")?.unwrap_or("ns").trim().to_ascii_lowercase();
        if self.time_unit.is_empty() {
            self.time_unit.clone_from(&unit);
        }
        let scale = units::factor(Some(&unit), Some(&self.time_unit)).ok_or_else(|| {
            format!("`time_unit` is {unit:?} here, but {:?} before", self.time_unit)
        })?;
        if let Some(label) = row.text("label")? {
            self.cell.details.insert("label".into(), label.into());
        }
        for (key, tree) in row.0 {
            let lower = key.to_ascii_lowercase();
            let Some(number) = json::float(tree).filter(|_| !NOT_METRICS.contains(&lower.as_str()))
            else {
                continue;
            };
            let (name, number) =
                if is_time(&lower) { (&lower, number * scale) } else { (key, number) };
            let series = self.series_of(name)?;
            match aggregate {
                None => series.repetitions.push(number),
                Some("mean") => series.mean = Some(number),
                Some("median") => series.median = Some(number),
                Some(_) => series.stddev = Some(number),
            }
        }
        Ok(())
    }

    fn series_of(&mut self, name: &str) -> Result<&mut Series> {
        const MOST_COUNTERS: usize = 1000;
        let at = self.series.iter().position(|(own, _)| own == name).unwrap_or(self.series.len());
        if at == MOST_COUNTERS {
            return Err(format!("a benchmark has more than {MOST_COUNTERS} counters").into());
        }
        if at == self.series.len() {
            self.series.push((name.to_owned(), Series::default()));
        }
        Ok(&mut self.series[at].1)
    }

    fn finish(self, program: Option<&str>, out: &mut Collector) {
        let mut cell = self.cell;
        for (name, series) in self.series.into_iter().filter(|_| cell.outcome == Outcome::Passed) {
            // A median would hide the repetition that went wrong.
            let is_broken =
                |value: &f64| !value.is_finite() || (name == "real_time" && *value <= 0.0);
            let broken = series.repetitions.iter().copied().find(is_broken);
            let own_median = eval_model::numbers::median(&mut series.repetitions.clone());
            let Some(value) = broken.or(series.median).or(own_median).or(series.mean) else {
                continue;
            };
            let unit = match name.to_ascii_lowercase().as_str() {
                time if is_time(time) => Some(self.time_unit.as_str()),
                "bytes_per_second" => Some("B/s"),
                "items_per_second" => Some("items/s"),
                _ => None,
            };
            let mut metric = timing::measured(
                value,
                unit,
                series.stddev.or_else(|| timing::mad(&series.repetitions)),
            );
            // A counter has no unit, but is often named after one: FLOPS, tokens/s.
            metric.better =
                units::direction(&name).filter(|&better| better == Better::Higher && name != "x");
            cell.metrics.insert(name, metric);
        }
        if cell.outcome == Outcome::Passed && cell.metrics.is_empty() {
            cell.outcome = Outcome::Errored;
            cell.reason = Some("no row gives its time".to_owned());
        }
        if cell.outcome == Outcome::Errored {
            let filter = format!("--benchmark_filter=^{}$", escape_regex(&cell.name));
            cell.reproduce = program.map(|program| eval_model::shell::join([program, &filter]));
        }
        out.line = self.line;
        out.add(cell);
    }
}

fn is_time(key: &str) -> bool {
    matches!(key, "real_time" | "cpu_time")
}

fn escape_regex(text: &str) -> String {
    text.chars()
        .flat_map(|c| r"\^$.|?*+()[{".contains(c).then_some('\\').into_iter().chain([c]))
        .collect()
}
