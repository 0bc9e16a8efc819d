//! What moved between two runs.

use serde::{Deserialize, Serialize};

use crate::numbers::count;
use crate::{RunRef, Value, Verdict, names};

/// Whether a move is for the worse. Ordered worst first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum MoveKind {
    /// The wrong way.
    Regression,
    /// The metric has no direction, or is a checksum.
    Change,
    /// The right way.
    Improvement,
}

/// A metric that moved past its threshold.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Move {
    /// The matrix entry.
    pub entry: String,
    /// The cell.
    pub cell: String,
    /// The metric.
    pub metric: String,
    /// The earlier value, converted to `unit`.
    pub before: Value,
    /// The later value.
    pub after: Value,
    /// The later value's unit.
    pub unit: Option<String>,
    /// The signed move; none from zero or for a checksum.
    pub percent: Option<f64>,
    /// After paired runs, the least and the most that `percent` may truly be.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub interval: Option<[f64; 2]>,
    /// Whether it is for the worse.
    pub kind: MoveKind,
    /// Whether its threshold is gated.
    pub gated: bool,
    /// What disturbed the GPU on which either value was measured.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub disturbed: Option<String>,
}

impl Move {
    /// A plain change without unit or percentage.
    #[doc(hidden)]
    pub fn new(entry: &str, cell: &str, metric: &str, before: Value, after: Value) -> Self {
        let (entry, cell, metric) = (entry.to_owned(), cell.to_owned(), metric.to_owned());
        Self {
            entry,
            cell,
            metric,
            before,
            after,
            unit: None,
            percent: None,
            interval: None,
            kind: MoveKind::Change,
            gated: false,
            disturbed: None,
        }
    }
}

/// A metric, a cell or a whole run that could not be compared.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct NotCompared {
    /// None for the whole run.
    pub entry: Option<String>,
    /// None for a whole entry.
    pub cell: Option<String>,
    /// None for a whole cell.
    pub metric: Option<String>,
    /// Why.
    pub reason: String,
}

impl NotCompared {
    #[doc(hidden)]
    pub fn of(key: Option<&str>, metric: Option<&str>, reason: impl Into<String>) -> Self {
        let (entry, cell) = key.map(names::split_key).unzip();
        Self {
            entry: entry.map(str::to_owned),
            cell: cell.flatten().map(str::to_owned),
            metric: metric.map(str::to_owned),
            reason: reason.into(),
        }
    }
}

/// A row that started or stopped failing, or otherwise changed its verdict.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Flip {
    /// The row's key.
    pub key: String,
    /// The earlier verdict.
    pub before: Verdict,
    /// The later verdict.
    pub after: Verdict,
}

impl Flip {
    /// A change of verdict.
    #[doc(hidden)]
    pub fn new(key: impl Into<String>, before: Verdict, after: Verdict) -> Self {
        Self { key: key.into(), before, after }
    }
}

/// A change of toolchain or machine.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FieldChange {
    /// Such as `rocm`, `host` or `power mode`.
    pub name: String,
    /// The earlier text.
    pub before: String,
    /// The later text.
    pub after: String,
}

impl FieldChange {
    /// None if both texts are the same.
    #[doc(hidden)]
    pub fn between(name: &str, before: &str, after: &str) -> Option<Self> {
        (before != after).then(|| Self {
            name: name.to_owned(),
            before: before.to_owned(),
            after: after.to_owned(),
        })
    }
}

/// Everything that differs between a run and what came before it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Comparison {
    /// The earlier run; none if there is nothing to compare with yet.
    pub against: Option<RunRef>,
    /// Changes of toolchain and machine.
    pub toolchain: Vec<FieldChange>,
    /// Changed verdicts, failures first.
    pub flips: Vec<Flip>,
    /// Keys of new cells.
    pub gained: Vec<String>,
    /// Keys of cells that are gone.
    pub lost: Vec<String>,
    /// Keys of cells that the earlier run had, and that a failed job or machine kept from running.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub not_run: Vec<String>,
    /// The aliases, old and new, that would explain cells that are gone by cells that are new.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub renames: Vec<(String, String)>,
    /// Moves past their thresholds, worst first.
    pub moves: Vec<Move>,
    /// What could not be compared, and why.
    pub not_compared: Vec<NotCompared>,
    /// How many further moves reached the default threshold, but are usual for their series.
    pub within_noise: usize,
    /// Those moves.
    #[doc(hidden)]
    #[serde(skip)]
    pub usual: Vec<Move>,
    /// How many metrics were compared.
    pub compared: usize,
}

impl Comparison {
    /// The one line for the moves that are not listed; none if there are none.
    #[doc(hidden)]
    pub fn noise_in_words(&self) -> Option<String> {
        let (metrics, whose) = (
            count(self.within_noise, "metric"),
            if self.within_noise == 1 { "its" } else { "their" },
        );
        (self.within_noise > 0).then(|| format!("{metrics} moved within {whose} usual noise."))
    }

    /// Whether nothing differs.
    pub fn is_quiet(&self) -> bool {
        self.toolchain.is_empty()
            && self.flips.is_empty()
            && self.gained.is_empty()
            && self.lost.is_empty()
            && self.not_run.is_empty()
            && self.moves.is_empty()
    }
}
