//! The workloads that Owlet knows more of than their cells. This crate does no I/O.
//!
//! Each is one module, which owns the types of its `details`, its rule and its summary. The rest of
//! Owlet reaches them all through the functions here.

pub mod kernels;
pub mod operators;
pub mod races;
pub mod rotating;
pub mod sanitizers;
pub mod summary;
pub mod sweep;

use eval_model::{Baseline, Baselines, Cell, History, Record, Row};

use crate::summary::{Part, Run};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Workload {
    Sanitizers,
    Kernels,
    Races,
    Sweep,
    Operators,
    Rotating,
}

impl Workload {
    /// In the order of their sections.
    pub const ALL: &[Self] = &[
        Self::Sanitizers,
        Self::Kernels,
        Self::Races,
        Self::Sweep,
        Self::Operators,
        Self::Rotating,
    ];

    /// The anchor and the title of its section.
    pub fn heading(self) -> (&'static str, &'static str) {
        match self {
            Self::Sanitizers => ("sanitizers", "Sanitizer reports"),
            Self::Kernels => ("kernels", "Kernels"),
            Self::Races => ("races", "Race checks"),
            Self::Sweep => ("sweep", "Solution sweep"),
            Self::Operators => ("operators", "Operators"),
            Self::Rotating => ("rotating", "Rotating seeds"),
        }
    }

    /// What a run's report and its suite's page say of it; nothing if it did not run.
    pub fn summary<'a>(self, run: Run<'a>) -> Vec<Part<'a>> {
        match self {
            Self::Sanitizers => sanitizers::summary(run.record),
            Self::Kernels => kernels::summary(run),
            Self::Races => races::summary(run.record),
            Self::Sweep => sweep::summary(run.record),
            Self::Operators => operators::summary(run.record),
            Self::Rotating => rotating::summary(run.record),
        }
    }

    /// Its word on a row that has met its baselines or not. It may fail the row, and never pass it.
    fn review(self, row: &mut Row) {
        match self {
            Self::Sanitizers => sanitizers::trim_findings(row),
            Self::Kernels | Self::Races | Self::Sweep | Self::Operators | Self::Rotating => {}
        }
    }

    /// What it found in one cell, for that cell's part of a page.
    fn findings(self, row: &Row) -> Option<Part<'_>> {
        match self {
            Self::Sanitizers => sanitizers::findings(row),
            Self::Races => races::findings(row),
            Self::Kernels | Self::Sweep | Self::Operators | Self::Rotating => None,
        }
    }
}

/// Judges a cell by every part of every baseline that names it, and by each workload's rule.
///
/// `own` is the baseline under the cell's key, and `all` are the suite's.
pub fn judge(entry: &str, cell: Cell, own: Option<&Baseline>, all: &Baselines) -> Row {
    let baselines: Vec<_> = own.into_iter().chain(sanitizers::cases_of(all, &cell.name)).collect();
    let mut row = match baselines.iter().any(|baseline| baseline.sanitizer.is_some()) {
        true => sanitizers::judge(entry, cell, &baselines),
        false => eval_core::judge(entry, cell, own),
    };
    Workload::ALL.iter().for_each(|workload| workload.review(&mut row));
    row
}

/// Shows as one what was split into jobs only to be spread over machines.
pub fn join_parts(record: &mut Record) {
    sweep::join(record);
}

/// Adds to a finished record what only the runs before it can tell.
pub fn compare_with_past(record: &mut Record, past: &History) {
    races::note_kernels_change(record, past);
}

/// What the workloads found in one cell.
pub fn findings(row: &Row) -> impl Iterator<Item = Part<'_>> {
    Workload::ALL.iter().filter_map(|workload| workload.findings(row))
}
