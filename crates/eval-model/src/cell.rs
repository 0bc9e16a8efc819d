//! One result as its harness reported it, before any verdict.

use serde::{Deserialize, Serialize};

use crate::{Details, Metric, Metrics};

/// What the harness says happened.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Outcome {
    /// It ran, and its own checks held.
    Passed,
    /// It ran, and its own checks did not hold. Only this satisfies an expected failure.
    Failed,
    /// It broke before it could tell, or its evidence contradicts itself.
    Errored,
    /// The harness chose not to run it.
    Skipped,
}

/// How often a cell was tried. A roll-up counts its members here.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Trials {
    /// How many were asked for.
    pub total: u64,
    /// How many passed.
    pub passed: u64,
    /// How many failed.
    pub failed: u64,
    /// How many broke before they could tell.
    pub errored: u64,
}

impl Trials {
    /// The counts, as reported.
    pub fn new(total: u64, passed: u64, failed: u64, errored: u64) -> Self {
        Self { total, passed, failed, errored }
    }
}

/// One result of a workload.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Cell {
    /// Unique within its job.
    pub name: String,
    /// The names that earlier releases gave it, the likeliest first. Its baseline and history
    /// follow them.
    pub formerly: Vec<String>,
    /// What the harness says happened.
    pub outcome: Outcome,
    /// The workload's own words on why it failed or was skipped.
    pub reason: Option<String>,
    /// What it measured.
    pub metrics: Metrics,
    /// Its trials, where the harness counts them.
    pub trials: Option<Trials>,
    /// aorta's text for a cell that broke as a whole.
    pub error: Option<String>,
    /// How aorta took the step time.
    pub step_time_source: Option<String>,
    /// Why each earlier attempt failed, oldest first.
    pub earlier_failures: Vec<String>,
    /// Remarks that do not change the verdict.
    pub warnings: Vec<String>,
    /// A shell command that runs this cell again.
    pub reproduce: Option<String>,
    /// Paths of files to keep with the run.
    pub files: Vec<String>,
    /// The file that it was read from.
    pub source: Option<String>,
    /// Anything else that the format holds.
    pub details: Details,
}

impl Cell {
    /// A cell without metrics.
    pub fn new(name: impl Into<String>, outcome: Outcome) -> Self {
        Self {
            name: name.into(),
            formerly: Vec::new(),
            outcome,
            reason: None,
            metrics: Metrics::new(),
            trials: None,
            error: None,
            step_time_source: None,
            earlier_failures: Vec::new(),
            warnings: Vec::new(),
            reproduce: None,
            files: Vec::new(),
            source: None,
            details: Details::new(),
        }
    }

    /// Adds a metric.
    #[must_use]
    pub fn with_metric(mut self, name: impl Into<String>, metric: Metric) -> Self {
        self.metrics.insert(name.into(), metric);
        self
    }

    /// Sets the workload's own words.
    #[must_use]
    pub fn with_reason(mut self, reason: impl Into<String>) -> Self {
        self.reason = Some(reason.into());
        self
    }
}
