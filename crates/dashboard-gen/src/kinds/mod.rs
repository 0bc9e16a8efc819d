//! What only some kinds of suite have. Each part is shown where a record holds its details.

pub(crate) mod catalogue;
mod operators;
mod parameters;
mod races;
pub(crate) mod sanitizer;

use eval_model::{Record, Row};
use serde_json::Value;

use crate::suite::At;
use crate::view::{Block, Section};

/// Sections on the newest results, most of them empty.
pub(crate) fn sections(suite: &At<'_>) -> Vec<Section> {
    let Some((run, record)) = suite.measured else { return Vec::new() };
    vec![
        Section::new("sanitizers", "Sanitizer reports", sanitizer::blocks(suite, run, record, 100)),
        Section::new("kernels", "Kernels", [catalogue::table(suite, run, record)]),
        Section::new("races", "Race checks", races::blocks(suite, record)),
        Section::new("operators", "Operators", operators::blocks(suite, record)),
        Section::new("parameters", "Seeds and batches", parameters::blocks(suite, record)),
    ]
}

pub(crate) fn has_findings(row: &Row) -> bool {
    row.details.contains_key(sanitizer::DETAILS) || row.details.contains_key(races::ROW_DETAILS)
}

/// What a sanitizer or the race detector found in one cell.
pub(crate) fn findings(row: &Row) -> [Block; 2] {
    [sanitizer::findings(row), races::findings(row)]
}

/// The details under `key` of each job that has them, with the job's entry.
fn job_details<'a>(record: &'a Record, key: &str) -> impl Iterator<Item = (&'a str, &'a Value)> {
    record.jobs.iter().filter_map(move |job| Some((job.entry.as_str(), job.details.get(key)?)))
}

/// Details are free-form, so whatever is absent or of another type reads as empty.
fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn text(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Number(number) => number.to_string(),
        _ => String::new(),
    }
}
