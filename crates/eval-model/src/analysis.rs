//! What a history says: what moved for good, what fails and since when, and what is flaky.

use serde::{Deserialize, Serialize};

use crate::investigation::{Cause, Investigation};
use crate::{FieldChange, MoveKind, RunRef, Timestamp};

/// How a series reached its new level.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Shape {
    /// From one run to the next.
    #[default]
    Step,
    /// Slowly, over many runs.
    Drift,
    /// Back and forth between two levels, as with two runners.
    Alternation,
}

/// Whether a lasting change still needs someone.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ShiftState {
    /// A regression that stands, and alerts.
    Open,
    /// The series is back at its old level.
    Recovered,
    /// Its level was accepted in the suite's acknowledgements.
    Acknowledged,
    /// The cell is no longer in the suite.
    Retired,
    /// It never alerts: it is no regression, or a very slight one.
    #[default]
    Noted,
}

/// One series' part in a finding.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Shift {
    /// The cell's key.
    pub key: String,
    /// The metric.
    pub metric: String,
    /// The unit of both levels.
    pub unit: Option<String>,
    /// The old level.
    pub before: f64,
    /// The new level.
    pub after: f64,
    /// The series' level today, which later changes may have moved on from `after`.
    pub now: f64,
    /// The signed size; none from zero.
    pub percent: Option<f64>,
    /// The series' noise between nights, in its unit.
    pub noise: f64,
    /// The size in standard errors.
    pub evidence: f64,
    /// Whether it is for the worse.
    pub kind: MoveKind,
    /// Whether it still needs someone.
    pub state: ShiftState,
    /// Whether runs repeated on the first night agreed.
    pub confirmed: bool,
    /// What disturbed the GPU on the first nights at the new level, and on how many of them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub disturbed: Option<String>,
    /// Whether it has no clear first night.
    #[doc(hidden)]
    #[serde(skip)]
    pub is_gradual: bool,
}

impl Shift {
    /// A plain change between two levels.
    #[doc(hidden)]
    pub fn new(key: impl Into<String>, metric: impl Into<String>, before: f64, after: f64) -> Self {
        Self {
            key: key.into(),
            metric: metric.into(),
            unit: None,
            before,
            after,
            now: after,
            percent: (before != 0.0).then(|| (after - before) / before.abs() * 100.0),
            noise: 0.0,
            evidence: 0.0,
            kind: MoveKind::Change,
            state: ShiftState::Noted,
            confirmed: false,
            disturbed: None,
            is_gradual: false,
        }
    }
}

/// What separates a finding's cells from the rest of the suite. While the finding is open, this
/// speaks of its open regressions.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Scope {
    /// How many cells moved; with a family, how many of that.
    pub cells: usize,
    /// The key, if only one cell moved.
    pub cell: Option<String>,
    /// The size of the family that they make up, if there is one. Without `entry` and `part`, it is
    /// the whole suite.
    pub family: Option<usize>,
    /// The family's entry.
    pub entry: Option<String>,
    /// A word of the family's names, such as `bf16` or `batch=4`, or their start and a `*`.
    pub part: Option<String>,
    /// How many cells outside the family moved too.
    pub others: usize,
    /// The device, if the suite has run on several.
    pub device: Option<String>,
    /// The median move.
    pub percent: Option<f64>,
}

/// The lasting changes that have one cause.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// The date that it was first blamed on, with `.2` and so on if another finding has that. It
    /// stays while the finding is open.
    pub id: String,
    /// Such as ``all 14 `bf16` cells of `gemm`, +4.0%``.
    pub title: String,
    /// What its cells share.
    pub scope: Scope,
    /// A step, a drift or two modes.
    pub shape: Shape,
    /// The last run at the old level. Its commit starts the range.
    pub last_good: RunRef,
    /// The first run off the old level. Its commit ends the range.
    pub first_bad: RunRef,
    /// The changes of toolchain or machine between those two. For two modes, the field that tells
    /// them apart.
    pub coincides: Vec<FieldChange>,
    /// The series that moved, worst first.
    pub shifts: Vec<Shift>,
    /// The full hash of the commit that paired runs proved to be its cause.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub culprit: Option<String>,
    /// One for each cause, as its series may have several.
    #[doc(hidden)]
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub investigations: Vec<Investigation>,
}

impl Finding {
    /// Whether paired runs have left nothing to bisect.
    fn is_explained(&self) -> bool {
        let is_settled =
            |found: &Investigation| matches!(found.cause, Cause::Commit | Cause::Machine);
        !self.investigations.is_empty() && self.investigations.iter().all(is_settled)
    }

    /// Whether a bisection could still say more. No commit lies between two modes.
    #[doc(hidden)]
    pub fn needs_a_search(&self) -> bool {
        self.shape != Shape::Alternation && !self.is_explained()
    }

    /// Whether any of its regressions stands, and so belongs in the suite's issue.
    pub fn is_open(&self) -> bool {
        self.shifts.iter().any(|shift| shift.state == ShiftState::Open)
    }
}

/// Since when a row of the newest run has failed.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FailingSince {
    /// The row's key.
    pub key: String,
    /// The last run in which it did not fail, if there is one.
    pub last_good: Option<RunRef>,
    /// The first run of this streak of failures.
    pub first_bad: RunRef,
    /// How many nights the streak has.
    pub nights: usize,
    /// The changes of toolchain or machine between those two runs.
    pub coincides: Vec<FieldChange>,
    /// The full hash of the commit that paired runs proved to be its cause.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub culprit: Option<String>,
    #[doc(hidden)]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub investigation: Option<Box<Investigation>>,
}

/// A cell that keeps flipping.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Flaky {
    /// The cell's key.
    pub key: String,
    /// How many separate streaks of failure it had.
    pub episodes: usize,
    /// How many nights were looked at.
    pub nights: usize,
}

/// What a suite's history says.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Analysis {
    /// Lasting changes, open ones first.
    pub findings: Vec<Finding>,
    /// The newest run's failures, each with its first bad run.
    pub failing: Vec<FailingSince>,
    /// Cells that keep flipping.
    pub flaky: Vec<Flaky>,
    /// How many series were judged.
    pub judged_series: usize,
    /// How many series have too little history to judge.
    pub short_series: usize,
}

/// A level that someone accepted. A further move the wrong way alerts again.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Acknowledgement {
    /// The cell's key.
    pub cell: String,
    /// The metric.
    pub metric: String,
    /// The accepted level.
    pub level: f64,
    /// The level's unit.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unit: Option<String>,
    /// Why it is accepted.
    pub reason: String,
    /// The newest run when it was accepted. A regression that begins later is not covered.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "schema", schemars(with = "Option<String>"))]
    pub as_of: Option<Timestamp>,
}
