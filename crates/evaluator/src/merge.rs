//! One run from the records of its shards.

use std::collections::{BTreeMap, BTreeSet};

use eval_model::{FailureKind, Labels, Record, Row, Shard};

use crate::assemble::nothing_ran;

/// Outside a workflow, only the time tells a shard from one that an earlier run left behind.
const MOST_SECONDS_APART: u64 = 20 * 3600;

/// Joins named records. A missing, doubled or foreign shard becomes a failure of the merged run.
///
/// Returns none if there are no records. A row's kept files stay relative to its own shard's
/// folder.
pub fn merge(shards: Vec<(String, Record)>) -> Option<Record> {
    let (first_name, first) =
        shards.iter().find(|(_, record)| record.shard.is_some()).or(shards.first())?;
    let (first_name, mut header) = (first_name.clone(), first.clone());
    header.rows.clear();

    let mut faults = Vec::new();
    let mut parts: BTreeMap<u32, (String, Record)> = BTreeMap::new();
    for (name, record) in shards {
        match place(&record, &header, &first_name) {
            Err(fault) => faults.push(format!("{name} {fault}")),
            Ok(index) => match parts.get(&index) {
                Some((other, _)) => {
                    faults.push(format!("shard {index} is given twice, as {other} and {name}"))
                }
                None => drop(parts.insert(index, (name, record))),
            },
        }
    }
    let count = header.shard.as_ref().map_or(0, |shard| shard.count);
    let missing: Vec<_> = (1..=count)
        .filter(|index| !parts.contains_key(index))
        .take(20)
        .map(|index| index.to_string())
        .collect();
    if !missing.is_empty() {
        faults.push(format!(
            "of {count} shards, these are missing: {}; run them, and merge again",
            missing.join(", ")
        ));
    }
    Some(join(header, parts.into_values().map(|(_, record)| record).collect(), faults))
}

/// The record's index, if it belongs with `first`.
fn place(record: &Record, first: &Record, first_name: &str) -> Result<u32, String> {
    let (Some(Shard { index, count, plan, .. }), Some(expected)) = (&record.shard, &first.shard)
    else {
        return Err(match record.problems().first() {
            Some((_, problem)) => format!("broke before it had a part to run: {problem}"),
            None => "is no shard; make shards with `run --shard I/N`".to_owned(),
        });
    };
    let seconds_apart = record.generated_at.as_second().abs_diff(first.generated_at.as_second());
    let differences = [
        ("suite", record.suite != first.suite),
        ("number of shards", *count != expected.count || !(1..=*count).contains(index)),
        ("matrix", *plan != expected.plan),
        ("commit", record.commit != first.commit),
        ("workflow run", record.workflow_run != first.workflow_run),
        ("night", record.workflow_run.is_none() && seconds_apart > MOST_SECONDS_APART),
    ];
    match differences.into_iter().find(|(_, differs)| *differs) {
        Some((what, _)) => Err(format!("is foreign: its {what} is not that of {first_name}")),
        None => Ok(*index),
    }
}

fn join(mut merged: Record, mut parts: Vec<Record>, faults: Vec<String>) -> Record {
    let mut rows: Vec<_> =
        parts.iter_mut().flat_map(|part| std::mem::take(&mut part.rows)).collect();
    rows.extend(faults.into_iter().map(|fault| Row::about_run(FailureKind::Configuration, fault)));
    rows.extend(nothing_ran(&rows));

    let newest = parts.iter().max_by_key(|part| part.generated_at).unwrap_or(&merged);
    let (time, attempt_id) =
        (newest.generated_at, newest.workflow_run.is_some().then(|| newest.run_id.clone()));
    let fresh = Record::new(&merged.suite, time, rows);
    merged.run_id = attempt_id.unwrap_or(fresh.run_id);
    merged.generated_at = time;
    merged.rows = fresh.rows;
    merged.shard = None;
    merged.dirty = parts.iter().any(|part| part.dirty);

    merged.trial = parts
        .iter()
        .flat_map(|part| part.trial.clone())
        .collect::<BTreeSet<_>>()
        .into_iter()
        .collect();
    merged.trigger = parts
        .iter()
        .map(|part| part.trigger)
        .find(|trigger| *trigger != merged.trigger)
        .map_or(merged.trigger, |_| eval_model::Trigger::Manual);
    merged.toolchain = joined_labels(parts.iter().map(|part| &part.toolchain));
    merged.provenance = joined_labels(parts.iter().map(|part| &part.provenance));
    merged.machine.host = joined(parts.iter().filter_map(|part| part.machine.host.as_ref()));
    merged.machine.device = joined(parts.iter().filter_map(|part| part.machine.device.as_ref()));
    merged.machine.power_mode =
        joined(parts.iter().filter_map(|part| part.machine.power_mode.as_ref()));
    // The smallest machine's GPUs, so that tomorrow's shards are held to what one machine had.
    let smallest = parts.iter().map(|part| &part.machine.gpus).min_by_key(|gpus| gpus.len());
    merged.machine.gpus = smallest.cloned().unwrap_or_default();
    (merged.jobs, merged.stages) = (Vec::new(), Vec::new());
    for part in parts {
        let index = part.shard.map_or(0, |shard| shard.index);
        merged.jobs.extend(part.jobs);
        for mut stage in part.stages {
            stage.name = format!("{} (shard {index})", stage.name);
            merged.stages.push(stage);
        }
    }
    workloads::join_parts(&mut merged);
    merged
}

/// Where shards disagree, every value is shown.
fn joined<'a>(values: impl Iterator<Item = &'a String>) -> Option<String> {
    let distinct: BTreeSet<_> = values.map(String::as_str).collect();
    (!distinct.is_empty()).then(|| distinct.into_iter().collect::<Vec<_>>().join(" + "))
}

fn joined_labels<'a>(all: impl Iterator<Item = &'a Labels> + Clone) -> Labels {
    let names: BTreeSet<_> = all.clone().flat_map(Labels::keys).collect();
    names
        .into_iter()
        .filter_map(|name| {
            Some((name.clone(), joined(all.clone().filter_map(|labels| labels.get(name)))?))
        })
        .collect()
}
