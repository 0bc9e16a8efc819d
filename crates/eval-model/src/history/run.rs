//! A run without its rows.

use serde::Serialize;

use super::disturbed::Disturbed;
use crate::investigation::Investigation;
use crate::open::failed_by_baseline;
use crate::order::Place;
use crate::skimmed::Skimmed;
use crate::{Counts, FieldChange, Labels, Record, RunRef, Status, Trigger, Verdict};

/// What must stay the same for two values to be compared.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Conditions {
    /// The part that was measured.
    pub device: Option<String>,
    /// Its power mode.
    pub power_mode: Option<String>,
    /// The provenance field `measurement`, which names the method.
    pub measurement: Option<String>,
}

impl Conditions {
    /// How `later` differs. A field that either run does not know is no change.
    pub fn changes(&self, later: &Self) -> Vec<FieldChange> {
        [
            ("device", &self.device, &later.device),
            ("power mode", &self.power_mode, &later.power_mode),
            ("measurement", &self.measurement, &later.measurement),
        ]
        .into_iter()
        .filter_map(|(name, before, after)| change(name, before.as_ref(), after.as_ref()))
        .collect()
    }
}

fn change(name: &str, before: Option<&String>, after: Option<&String>) -> Option<FieldChange> {
    FieldChange::between(name, before?, after?)
}

/// One run without its rows.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct RunSummary {
    /// Its name and links.
    pub run: RunRef,
    /// The workflow run. Its attempts are one night.
    pub workflow_run: Option<String>,
    /// Whether it is a whole, scheduled run. Only these are compared against.
    pub scheduled: bool,
    /// The run in one word.
    pub status: Status,
    /// How many rows have each verdict.
    pub counts: Counts,
    /// Whether any cell was judged.
    pub measured: bool,
    /// What went wrong with the run or its machine.
    pub problems: Vec<String>,
    /// Device, power mode and method.
    pub conditions: Conditions,
    /// The host or node.
    pub host: Option<String>,
    /// How many GPUs it could use.
    pub gpu_count: usize,
    /// Versions whose change is marked.
    pub toolchain: Labels,
    /// Versions that are only recorded.
    pub provenance: Labels,
    /// Whether Owlet made the run, rather than read it from another tool.
    #[serde(skip)]
    pub ran_by_owlet: bool,
    /// Whether its checkout had uncommitted changes.
    #[serde(skip)]
    pub dirty: bool,
    #[doc(hidden)]
    #[serde(skip)]
    pub place: Place,
    /// Whether it can open and clear failures: it is no trial, and no late run of an older
    /// workflow run.
    #[doc(hidden)]
    #[serde(skip)]
    pub is_decisive: bool,
    /// Whether any of its cells was held to a baseline.
    #[doc(hidden)]
    #[serde(skip)]
    pub is_graded: bool,
    #[doc(hidden)]
    #[serde(skip)]
    pub disturbed: Disturbed,
    #[doc(hidden)]
    #[serde(skip)]
    pub investigations: Vec<Investigation>,
}

impl RunSummary {
    /// The summary of a record.
    pub fn of(record: &Record) -> Self {
        Self {
            run: RunRef {
                id: record.run_id.clone(),
                generated_at: record.generated_at,
                commit: record.commit.clone(),
                url: record.run_url.clone(),
            },
            workflow_run: record.workflow_run.clone(),
            scheduled: record.trigger == Trigger::Scheduled && record.trial_reasons().is_empty(),
            status: record.status(),
            counts: record.counts(),
            measured: record.rows.iter().any(|row| row.cell.is_some() && !row.is_unrun()),
            problems: record.problems().into_iter().map(|(_, message)| message).collect(),
            conditions: Conditions {
                device: record.machine.device.clone(),
                power_mode: record.machine.power_mode.clone(),
                measurement: record.provenance.get("measurement").cloned(),
            },
            host: record.machine.host.clone(),
            gpu_count: record.machine.gpus.len(),
            toolchain: record.toolchain.clone(),
            provenance: record.provenance.clone(),
            ran_by_owlet: !record.jobs.is_empty() || !record.stages.is_empty(),
            dirty: record.dirty,
            place: record.place(),
            disturbed: Disturbed::of(record),
            investigations: record.investigations.clone(),
            is_decisive: record.trial_reasons().is_empty(),
            is_graded: record.rows.iter().any(|row| {
                (row.verdict == Verdict::Pass && !row.rotating)
                    || row.expectation.is_some()
                    || failed_by_baseline(row)
            }),
        }
    }

    pub(super) fn of_skimmed(skimmed: &Skimmed) -> Self {
        Self {
            counts: skimmed.rows().map(|row| row.like).collect(),
            disturbed: Disturbed::among(&skimmed.record, skimmed.rows().map(|row| row.to_row())),
            ..Self::of(&skimmed.record)
        }
    }

    /// How the toolchain and conditions of `later` differ. A field that either lacks is no change.
    pub fn changes(&self, later: &Self) -> Vec<FieldChange> {
        let tools = later
            .toolchain
            .iter()
            .filter_map(|(name, after)| change(name, self.toolchain.get(name), Some(after)));
        let mut changes: Vec<_> = tools.collect();
        for change in self.conditions.changes(&later.conditions) {
            // A toolchain may name the device too.
            if !changes.contains(&change) {
                changes.push(change);
            }
        }
        changes
    }

    /// Whether it is a scheduled run that judged any cell, and so one to compare against.
    #[doc(hidden)]
    pub fn is_measured_night(&self) -> bool {
        self.scheduled && self.measured
    }

    /// Whether it counts, measured something, and had no trouble of its own.
    #[doc(hidden)]
    pub fn is_sound(&self) -> bool {
        self.is_decisive && self.measured && self.problems.is_empty()
    }

    /// Whether both are the same run, or attempts of the same workflow run.
    pub fn is_same_night(&self, other: &Self) -> bool {
        self.run.id == other.run.id
            || (self.workflow_run.is_some() && self.workflow_run == other.workflow_run)
    }
}
