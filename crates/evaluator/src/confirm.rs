//! Running the jobs whose values look like a step again, and keeping what they measure as samples.

use std::collections::{HashMap, HashSet};
use std::time::Instant;

use eval_model::plan::{Job, Plan};
use eval_model::suite::Suite;
use eval_model::{History, Outcome, Record, Row, units};

use crate::event::{Event, Listener};
use crate::prepare::stage;
use crate::repeater::Repeater;
use crate::select;

/// Says whether anything was run.
pub(crate) async fn confirm(
    suite: &Suite,
    past: &History,
    record: &mut Record,
    mut repeater: Repeater<'_>,
    listener: Listener<'_>,
) -> bool {
    let suspects = eval_core::confirm::suspects(past, record, &suite.thresholds);
    let keys = suspects.iter().map(|suspect| suspect.key.as_str());
    let batches = batches(suite, repeater.plan, record, keys);
    let Some((repeated, _)) = batches.first() else { return false };
    let (started, rounds) = (Instant::now(), suite.confirm);
    for round in 1..=rounds {
        listener(Event::Confirming { jobs: repeated.len(), round, rounds });
        for (positions, jobs) in &batches {
            repeater.run(positions, jobs).await;
            // Whatever slowed the first run may slow its repeats, and that confirms nothing.
            let is_sound =
                |job: &&usize| !repeater.is_interrupted() && !repeater.is_disturbed(**job);
            let sound: Vec<_> = positions.iter().filter(is_sound).copied().collect();
            add_samples(record, repeater.rows(&sound).iter());
        }
        if repeater.is_interrupted() {
            break;
        }
    }
    record.stages.push(stage("confirmation", started.elapsed(), !repeater.is_interrupted()));
    true
}

/// Jobs that may run together, with their positions in the plan.
type Batch = (Vec<usize>, Vec<Job>);

/// What runs these cells again, each once and waiting for nothing. A job that takes one cell at a
/// time is in several batches.
fn batches<'a>(
    suite: &Suite,
    plan: &Plan,
    record: &Record,
    keys: impl Iterator<Item = &'a str>,
) -> Vec<Batch> {
    let keys: HashSet<_> = keys.collect();
    let mut wanted = HashMap::<_, Vec<String>>::new();
    for row in record.rows.iter().filter(|row| keys.contains(row.key().as_str())) {
        wanted.entry((&row.entry, &row.params)).or_default().push(row.key());
    }
    let mut batches: Vec<Batch> = Vec::new();
    for (position, job) in plan.jobs.iter().enumerate() {
        let Some(keys) = wanted.get(&(&job.entry, &job.params)) else { continue };
        let once = Job { retries: 0, ..job.clone() };
        let parts = select::narrowed(suite, &once, keys)
            .map(|parts| parts.into_iter().map(|part| part.aside("repeat")).collect());
        let parts: Vec<_> = parts.unwrap_or_else(|| vec![once]);
        batches.resize_with(batches.len().max(parts.len()), Batch::default);
        for (part, (positions, jobs)) in parts.into_iter().zip(&mut batches) {
            positions.push(position);
            jobs.push(part);
        }
    }
    batches
}

/// Adds each value of `repeats` to the samples of the record's metric. Verdicts stay as they are.
fn add_samples<'a>(record: &mut Record, repeats: impl Iterator<Item = &'a Row>) {
    let sound = repeats.filter(|row| row.outcome == Some(Outcome::Passed));
    let repeats: HashMap<_, _> = sound.map(|row| (row.key(), row)).collect();
    for row in &mut record.rows {
        let Some(repeat) = repeats.get(&row.key()) else { continue };
        for (name, metric) in &mut row.metrics {
            let is_checksum = metric.direction(name) == Some(eval_model::Better::Equal);
            let again = repeat.metrics.get(name).filter(|_| !is_checksum);
            let sample = again.and_then(|again| {
                Some(
                    again.value.as_f64()?
                        * units::factor(again.unit.as_deref(), metric.unit.as_deref())?,
                )
            });
            metric.samples.extend(sample);
        }
    }
}
