//! pytest-benchmark's `--benchmark-json`. Its cells are named as in pytest's JUnit file, so that the two join.

use eval_model::{Cell, Outcome};

use super::junit::pytest;
use super::{Pending, timing};
use crate::collect::Collector;
use crate::json::{self, Json, Object};
use crate::problem::Result;

pub(super) const NO_OUTCOMES: &str =
    "pytest-benchmark does not say whether a test failed; add --junitxml and list that file under `results` too";

pub(super) fn read(json: &Json<'_>, pending: &mut Pending, out: &mut Collector) -> Result {
    json.each(json.fields(json.text)?.list("benchmarks")?, out, |fields, out| {
        let cell = read_cell(fields)?;
        pending.first_benchmark.get_or_insert_with(|| cell.name.clone());
        out.add(cell);
        Ok(())
    })
}

fn read_cell(fields: Object<'_>) -> Result<Cell> {
    let node = fields.text("fullname")?.map_or_else(|| fields.name("name"), Ok)?;
    let stats = fields.object("stats")?.ok_or_else(|| json::missing("stats"))?;
    let mut cell = Cell::new(pytest::cell_name(node), Outcome::Passed);
    // Saved runs leave the rounds out. Half the interquartile range estimates the same MAD.
    let rounds: Vec<_> = stats.list("data")?.iter().filter_map(json::float).collect();
    let half_iqr = stats.float("iqr")?.filter(|_| rounds.is_empty()).map(|iqr| iqr / 2.0);
    cell.metrics.extend(timing::mean_and_median(stats, timing::mad(&rounds).or(half_iqr))?);
    cell.reproduce = Some(pytest::command(node));
    if let Some(extra) = fields.object("extra_info")?.filter(|extra| !extra.0.is_empty()) {
        cell.details.insert("extra_info".into(), extra.0.clone().into());
    }
    Ok(cell)
}
