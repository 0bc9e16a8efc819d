//! Reading the free-form details of a record.

use eval_model::Record;
use serde_json::Value;

/// The details under `key` of each job that has them, with the job's entry.
pub(super) fn job_details<'a>(
    record: &'a Record,
    key: &str,
) -> impl Iterator<Item = (&'a str, &'a Value)> {
    record.jobs.iter().filter_map(move |job| Some((job.entry.as_str(), job.details.get(key)?)))
}

/// Details are free-form, so whatever is absent or of another type reads as empty.
pub(super) fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub(super) fn text(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Number(number) => number.to_string(),
        _ => String::new(),
    }
}
