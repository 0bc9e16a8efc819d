//! Running some jobs of a finished run again, and keeping what they measure.

use std::collections::{HashMap, HashSet};

use eval_model::plan::{Job, Plan};
use eval_model::{Outcome, Record, Row, units};

/// The jobs that gave these keys, and their positions in the plan. Each runs once, and waits for
/// nothing.
pub(crate) fn jobs_of<'a>(
    plan: &Plan,
    record: &Record,
    keys: impl Iterator<Item = &'a str>,
) -> (Vec<usize>, Vec<Job>) {
    let keys: HashSet<_> = keys.collect();
    let rows = record.rows.iter().filter(|row| keys.contains(row.key().as_str()));
    let wanted: HashSet<_> = rows.map(|row| (&row.entry, &row.params)).collect();
    let jobs =
        plan.jobs.iter().enumerate().filter(|(_, job)| wanted.contains(&(&job.entry, &job.params)));
    jobs.map(|(position, job)| (position, Job { retries: 0, needs: Vec::new(), ..job.clone() }))
        .unzip()
}

/// Adds each value of `repeats` to the samples of the record's metric. Verdicts stay as they are.
pub(crate) fn add_samples<'a>(record: &mut Record, repeats: impl Iterator<Item = &'a Row>) {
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
