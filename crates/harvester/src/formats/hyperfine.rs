//! hyperfine's `--export-json`.

use eval_model::{Cell, Outcome, Trials};

use super::timing;
use crate::collect::Collector;
use crate::json::{self, Json, Object};
use crate::problem::Result;

pub(super) fn read(json: &Json<'_>, out: &mut Collector) -> Result {
    json.each(json.fields(json.text)?.list("results")?, out, |fields, out| read_cell(fields).map(|cell| out.add(cell)))
}

fn read_cell(fields: Object<'_>) -> Result<Cell> {
    let mut cell = Cell::new(name(fields)?, Outcome::Passed);
    let times: Vec<_> = fields.list("times")?.iter().filter_map(json::float).collect();
    cell.metrics.extend(timing::mean_and_median(fields, timing::mad(&times))?);
    let memory = fields.list("memory_usage_byte")?.iter().filter_map(|bytes| bytes.as_u64()).max();
    cell.metrics.extend(memory.map(|bytes| ("peak_memory".to_owned(), timing::measured(bytes, Some("bytes"), None))));

    // With --ignore-failure, only these codes tell that the command failed.
    let codes = fields.list("exit_codes")?;
    let failures: Vec<_> = codes.iter().filter(|&code| json::float(code) != Some(0.0)).collect();
    let (total, failed) = (codes.len() as u64, failures.len() as u64);
    cell.trials = (total > 0).then(|| Trials::new(total, total - failed, failed, 0));
    if let Some(first) = failures.first() {
        let how = if first.is_null() { "was killed by a signal".to_owned() } else { format!("exited with {first}") };
        cell.outcome = Outcome::Failed;
        cell.reason = Some(format!("{failed} of {total} runs failed; the first {how}"));
    }
    Ok(cell)
}

/// The command, and any parameter that it does not show, such as one that only `--prepare` uses.
fn name(fields: Object<'_>) -> Result<String> {
    let command = fields.name("command")?;
    let parameters = fields.entries("parameters")?.filter_map(|(name, value)| Some((name, json::word(value)?)));
    let hidden = parameters.filter(|(_, value)| !command.contains(value.as_str()));
    Ok(hidden.fold(command.to_owned(), |whole, (name, value)| format!("{whole}/{name}={value}")))
}
