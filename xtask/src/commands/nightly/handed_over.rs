//! The record that `nightly --from` finds, which may be absent, damaged, or left over from another
//! night.

use std::fs;

use eval_model::suite::Suite;
use eval_model::{FailureKind, History, Record, Row, RunSummary};
use evaluator::{Origin, files};

use super::records::Records;
use crate::origin::Kind;
use crate::past::make_newest;
use crate::{ci, surroundings};

/// A run that died before it could write a record gets one that says so.
pub(super) fn record(
    records: &Records,
    suite: &Suite,
    (origin, kind): (&Origin, &Kind),
    past: Option<&History>,
) -> anyhow::Result<Record> {
    let file = records.latest();
    let none = "the run left no record: its job failed before Owlet started, was cancelled, or lost its machine";
    let is_stored = |record: &Record| past.is_some_and(|past| past.position(record).is_some());
    let reason = match file.exists().then(|| surroundings::read_record(&file)) {
        Some(Ok(mut record)) if is_tonights(&record, suite, is_stored(&record))? => {
            let is_new = !is_stored(&record);
            if kind.restate(&mut record) {
                anyhow::ensure!(
                    is_new,
                    "the run {0} is published already, as another kind; to change that, first run `owlet forget --run {0}`",
                    record.run_id
                );
                files::write_record(&file, &record)?;
            }
            if let Some(past) = past.filter(|_| is_new) {
                place(&mut record, records, suite, past)?;
            }
            return Ok(record);
        }
        Some(Ok(earlier)) => {
            if !is_stored(&earlier) && earlier.trial_reasons().is_empty() {
                records.hold(&earlier)?;
            }
            format!(
                "{none}; {} was that of {}, another night",
                file.display(),
                earlier.generated_at
            )
        }
        Some(Err(error)) => {
            fs::rename(&file, file.with_extension("damaged"))?;
            format!("the run's record is damaged: {error:#}")
        }
        None => none.to_owned(),
    };
    let mut record =
        origin.refuse(suite, false, Row::about_run(FailureKind::Machine, reason), &file)?;
    past.map(|past| put_last(&mut record, records, past)).transpose()?;
    Ok(record)
}

/// Says of a record what its own machine, which may not have seen the history, could not.
fn place(
    record: &mut Record,
    records: &Records,
    suite: &Suite,
    past: &History,
) -> anyhow::Result<()> {
    let summary = RunSummary::of(record);
    let is_ungraded = summary.measured && !summary.is_graded && summary.problems.is_empty();
    if let Some(lost) = evaluator::lost_baselines(past, suite).filter(|_| is_ungraded) {
        record.rows.push(lost);
        files::write_record(&records.latest(), record)?;
    }
    // Within one workflow run, no clock is needed to know that it has just ended. Elsewhere a slow
    // clock must at least not hide a red night behind a green one.
    let is_newest = (record.workflow_run.is_some() && is_in_workflow()) || record.status().is_red();
    if is_newest { put_last(record, records, past) } else { Ok(()) }
}

/// Makes the newest record follow every stored run, in its file too.
pub(super) fn put_last(
    record: &mut Record,
    records: &Records,
    past: &History,
) -> anyhow::Result<()> {
    let before = record.ordered_at;
    make_newest(record, past);
    if record.ordered_at == before {
        Ok(())
    } else {
        files::write_record(&records.latest(), record)
    }
}

fn is_in_workflow() -> bool {
    ci::workflow_run().is_some()
}

/// A workflow names its night. Elsewhere only the record's age tells: the step may come hours after
/// the run, and may be repeated soon after, but not when the next run is nearly due.
fn is_tonights(record: &Record, suite: &Suite, is_stored: bool) -> anyhow::Result<bool> {
    if let Some((own, its)) = ci::workflow_run().zip(record.workflow_run.as_ref()) {
        return Ok(own == *its || (!is_stored && ci::upstream_workflow_run().as_ref() == Some(its)));
    }
    let hours = surroundings::now()?.duration_since(record.generated_at).as_secs_f64() / 3600.0;
    let period = suite.every_hours.unwrap_or(24.0);
    Ok(if is_stored {
        !is_in_workflow() && hours.abs() < period / 2.0
    } else {
        hours < period * 0.75
    })
}
