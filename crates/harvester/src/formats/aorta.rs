//! aorta's `matrix.json`.

use eval_model::{Cell, Metric, Outcome, STEP_TIME, Trials, WALL_CLOCK};
use serde_json::Value as Tree;

use crate::collect::Collector;
use crate::json::{self, Json, Object};
use crate::problem::{Result, clip};

pub(super) fn read(json: &Json<'_>, out: &mut Collector) -> Result {
    json.each(json.fields(json.text)?.list("cells")?, out, |fields, out| {
        read_cell(fields).map(|cell| out.add(cell))
    })
}

fn read_cell(fields: Object<'_>) -> Result<Cell> {
    let count = |key| fields.count(key).map(Option::unwrap_or_default);
    let (passed, failed, errored) =
        (count("passed_count")?, count("failed_count")?, count("error_count")?);
    let counted = passed.saturating_add(failed).saturating_add(errored);
    let total = fields.count("trials")?.unwrap_or(counted);
    let error =
        fields.get("error").map(|error| json::word(error).unwrap_or_else(|| error.to_string()));

    let (outcome, why) = if error.is_some() {
        (Outcome::Errored, None)
    } else if total != counted {
        let counts = format!("{passed} passed, {failed} failed and {errored} errored");
        (Outcome::Errored, Some(format!("the counts do not add up: of {total} trials, {counts}")))
    } else if errored > 0 {
        (
            Outcome::Errored,
            Some(format!("{errored} of {total} trials errored{}", exit_statuses(fields)?)),
        )
    } else if total == 0 {
        (Outcome::Errored, Some("no trial ran".to_owned()))
    } else {
        (if failed > 0 { Outcome::Failed } else { Outcome::Passed }, None)
    };

    let mut cell = Cell::new(fields.word("name")?.ok_or_else(|| json::missing("name"))?, outcome);
    let words: Vec<_> =
        why.into_iter().chain(fields.list("failure_hints")?.iter().filter_map(hint)).collect();
    cell.reason = (!words.is_empty()).then(|| clip(&words.join("; ")));
    cell.error = error;
    cell.trials = Some(Trials::new(total, passed, failed, errored));
    cell.step_time_source = fields.text("step_time_source")?.map(str::to_owned);
    // An unmeasured step time is written as 0.0, which would meet any ceiling.
    let is_timed = cell
        .step_time_source
        .as_deref()
        .is_none_or(|source| !source.eq_ignore_ascii_case("missing"));
    for name in [STEP_TIME, WALL_CLOCK].into_iter().filter(|&name| is_timed || name != STEP_TIME) {
        cell.metrics
            .extend(fields.number(name)?.map(|value| (name.to_owned(), Metric::new(value))));
    }
    for (name, summary) in fields.entries("metrics_summary")? {
        if let Some(metric) = Object::of(summary).ok().and_then(|summary| metric(summary, passed)) {
            cell.metrics.entry(name.clone()).or_insert(metric);
        }
    }
    Ok(cell)
}

fn metric(summary: Object<'_>, passed: u64) -> Option<Metric> {
    let value = |key| json::value(summary.get(key)?);
    let mut metric = Metric::new(value("mean")?);
    let extremes = value("min").zip(value("max"));
    metric.range =
        extremes.filter(|(min, max)| !min.matches(max)).map(|(min, max)| Box::new([min, max]));
    // The runner leaves a trial's non-finite value out of the mean, and only `n` shows it.
    metric.missing_trials =
        passed.saturating_sub(summary.count("n").ok().flatten().unwrap_or(passed));
    Some(metric)
}

/// A hint is a text, or a text and how many trials gave it.
fn hint(tree: &Tree) -> Option<String> {
    json::word(tree.get(0).unwrap_or(tree))
}

fn exit_statuses(fields: Object<'_>) -> Result<String> {
    let statuses = fields.entries("exit_status_counts")?.map(|(status, _)| status.as_str());
    let bad: Vec<_> = statuses.filter(|&status| status != "ok").collect();
    Ok(if bad.is_empty() { String::new() } else { format!(" ({})", bad.join(", ")) })
}
