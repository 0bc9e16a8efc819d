//! Lists of `{name, unit, value, range, extra}`, as mlir-aie's `perf.json`, and the files that come
//! with it.

mod meta;

use std::path::{Path, PathBuf};

use eval_model::details::Detail;
use eval_model::{Cell, IndexMap, Metric, Outcome, Value};
use workloads::kernels::Catalogue;

pub(crate) use self::meta::Meta;
use self::meta::warn_truncated;
use super::timing;
use crate::collect::{Collector, Gave};
use crate::json::{self, Fields, Json, Object};
use crate::problem::{Result, clip};
use crate::text::text_of;

pub(crate) const PERF_FILE: &str = "perf.json";
pub(crate) const META_FILE: &str = "meta.json";
pub(crate) const CATALOGUE_FILE: &str = "catalogue.json";

/// What the files read so far leave for later.
#[derive(Default)]
pub(super) struct KernelRuns {
    /// Files beside those that were named, which belong with them.
    pub(super) companions: Vec<PathBuf>,
    pub(super) metas: Vec<Meta>,
}

/// Whether these are the fields of one of mlir-aie's stored runs.
pub(crate) fn is_stored_run(top: &Fields<'_>) -> bool {
    ["target", "id", "date", "sane"].iter().all(|key| top.has(key))
}

/// Whether these are the fields of a `meta.json` or a `catalogue.json`.
pub(crate) fn is_companion(top: &Fields<'_>) -> bool {
    is_catalogue(top) || ["measurement_sane", "refused", "preflight"].iter().any(|key| top.has(key))
}

fn is_catalogue(top: &Fields<'_>) -> bool {
    top.list("kernels").is_ok() && ["npu", "arch", "swept"].iter().any(|key| top.has(key))
}

/// Whether a file that nobody named should be read. Other tools write a `meta.json` too,
/// but a damaged one may hide a refusal.
pub(super) fn belongs(path: &Path) -> bool {
    let Ok(text) = text_of(path) else { return true };
    path.ends_with(PERF_FILE)
        || Json::new(&text).fields(&text).map_or(true, |top| is_companion(&top))
}

pub(super) fn read(json: &Json<'_>, runs: &mut KernelRuns, out: &mut Collector) -> Result {
    if json.text.trim_start().starts_with('[') {
        runs.companions
            .extend([META_FILE, CATALOGUE_FILE].map(|name| out.path().with_file_name(name)));
        return read_rows(json, out);
    }
    let top = json.fields(json.text)?;
    if !is_companion(&top) {
        return Err(
            "expected a list of {name, unit, value}, or a meta.json or catalogue.json".into()
        );
    }
    out.credit_file(Gave::Context);
    let tree = json.tree(json.text)?;
    if is_catalogue(&top) {
        Catalogue(tree).write(&mut out.harvest.details);
        return Ok(());
    }
    let meta = Meta::read(Object::of(&tree)?, "measurement_sane", out)?;
    if out.path().ends_with(META_FILE) {
        runs.companions
            .extend([PERF_FILE, CATALOGUE_FILE].map(|name| out.path().with_file_name(name)));
    }
    runs.metas.push(meta);
    Ok(())
}

fn read_rows(json: &Json<'_>, out: &mut Collector) -> Result {
    // Each case with the lines of its metrics.
    let mut cases = IndexMap::<String, (Cell, Vec<usize>)>::new();
    let mut last_extra = String::new();
    let read = json.each(json.text, out, |row, out| {
        let name = row.name("name")?;
        let (case, metric_name) = split_name(name);
        let metric = metric(row)?;
        if let Some(extra) =
            row.get("extra").and_then(|extra| extra.as_str()).filter(|&extra| extra != last_extra)
        {
            last_extra = extra.to_owned();
            meta::provenance_of_extra(extra, &mut out.harvest);
        }
        let (cell, lines) = cases
            .entry(case.to_owned())
            .or_insert_with(|| (Cell::new(case, Outcome::Passed), Vec::new()));
        if let Some(first) = cell.metrics.get_index_of(metric_name) {
            cell.outcome = Outcome::Errored;
            cell.reason = Some(format!("more than one result is named {name}"));
            let here = out.path().display();
            return Err(format!(
                "{name:?} is also in {here}, line {}; give each result its own name",
                lines[first]
            )
            .into());
        }
        lines.push(out.line.unwrap_or_default());
        add_metric(cell, metric_name, metric);
        out.check_count(cases.len());
        Ok(())
    });
    for (mut cell, lines) in cases.into_values() {
        if cell.outcome == Outcome::Errored {
            cell.metrics.clear();
        }
        out.line = lines.first().copied();
        out.add(cell);
    }
    read
}

/// A row's case, and its metric.
pub(crate) fn split_name(name: &str) -> (&str, &str) {
    name.rsplit_once('/').filter(|(case, _)| !case.trim().is_empty()).unwrap_or((name, "value"))
}

/// The metric of a row with `value`, `unit` and `range`.
pub(crate) fn metric(row: Object<'_>) -> Result<Metric> {
    let value = row.number("value")?.or_else(|| row.has("value").then(|| f64::NAN.into()));
    let value = value.ok_or_else(|| json::missing("value"))?;
    Ok(metric_of(value, row.text("unit")?, row.word("range")?.as_deref()))
}

pub(crate) fn metric_of(value: Value, unit: Option<&str>, range: Option<&str>) -> Metric {
    let spread = range.and_then(|range| spread(range, value.as_f64()?));
    let unit = unit.map(str::trim).filter(|unit| !unit.is_empty());
    let mut metric = timing::measured(value, unit, spread);
    metric.note = range.map(clip).filter(|note| !note.is_empty());
    metric
}

pub(crate) fn add_metric(cell: &mut Cell, name: &str, metric: Metric) {
    if metric.note.as_deref().is_some_and(|note| {
        note.split(';').any(|part| part.trim().eq_ignore_ascii_case("truncated"))
    }) {
        warn_truncated(cell);
    }
    cell.metrics.insert(name.to_owned(), metric);
}

/// The spread in a range such as `± 1.9; min 58.3 max 156.1`, `median 84, MAD 2, p95 91` or
/// `±2.5%`.
fn spread(range: &str, value: f64) -> Option<f64> {
    let range = range.trim().to_lowercase();
    let leading = ["±", "+/-", "+-", "stddev:"].iter().find_map(|sign| range.strip_prefix(sign));
    let Some(rest) = leading.or_else(|| Some(range.split_once("mad ")?.1)).map(str::trim_start)
    else {
        return range.parse().ok();
    };
    let word = rest.split([' ', ';']).next()?.trim_end_matches(',');
    match word.strip_suffix('%') {
        Some(percent) => Some(percent.parse::<f64>().ok()? / 100.0 * value.abs()),
        None => word.parse().ok(),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_a_stated_deviation_is_a_spread() {
        for (range, spread) in [
            ("± 1.9; min 58.3 max 156.1 n=50", Some(1.9)),
            ("median 84, MAD 2.5, p95 91", Some(2.5)),
            ("±2.5%", Some(5.0)),
            ("+/- 3", Some(3.0)),
            ("median 84 max 131 n=16; truncated", None),
            ("min 1 max 2 n=50", None),
            ("± 1,9", None),
        ] {
            assert_eq!(super::spread(range, 200.0), spread, "{range}");
        }
    }
}
