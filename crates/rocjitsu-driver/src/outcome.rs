//! What became of one case: the content of `result.json`.

use std::collections::BTreeSet;

use serde::Serialize;
use workloads::races::Race;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    Passed,
    Failed,
    /// The library has no kernel for the problem.
    Unsupported,
    DryRun,
    /// It was stopped before it could tell.
    Interrupted,
}

impl std::fmt::Display for Outcome {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}

impl Outcome {
    pub fn is_bad(self) -> bool {
        matches!(self, Self::Failed | Self::Unsupported)
    }
}

/// Why a case did not pass.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Finding {
    pub(crate) outcome: Outcome,
    /// One of a fixed set of texts, which scripts may match.
    pub(crate) reason: String,
    /// What the logs say about it.
    pub(crate) detail: Option<String>,
}

impl Finding {
    pub(crate) fn new(outcome: Outcome, reason: impl Into<String>) -> Self {
        Self { outcome, reason: reason.into(), detail: None }
    }

    pub(crate) fn failed(reason: impl Into<String>) -> Self {
        Self::new(Outcome::Failed, reason)
    }

    pub(crate) fn explanation(&self) -> String {
        self.detail.iter().fold(self.reason.clone(), |reason, detail| format!("{reason}: {detail}"))
    }

    pub(crate) fn because(self, detail: impl Into<Option<String>>) -> Self {
        Self { detail: detail.into(), ..self }
    }
}

/// The fields of a step that was not reached are absent.
#[derive(Debug, Clone, Serialize)]
pub struct CaseResult {
    pub outcome: Outcome,
    pub(crate) reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) detail: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) exit_code: Option<i32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) seconds: Option<Seconds>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) kernels: Option<BTreeSet<String>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) races: Vec<Race>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) warnings: Vec<String>,
}

#[derive(Debug, Clone, Copy, Default, Serialize)]
pub(crate) struct Seconds {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) conversion: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) bench: Option<f64>,
    pub(crate) total: f64,
}

impl CaseResult {
    /// A case that has not run. Only [`Self::conclude`] can make it pass.
    pub(crate) fn not_run() -> Self {
        Self {
            outcome: Outcome::DryRun,
            reason: Some("execution not requested".to_owned()),
            detail: None,
            exit_code: None,
            seconds: None,
            kernels: None,
            races: Vec::new(),
            warnings: Vec::new(),
        }
    }

    pub(crate) fn conclude(&mut self, verdict: Result<(), Finding>) {
        (self.outcome, self.reason, self.detail) = match verdict {
            Ok(()) => (Outcome::Passed, None, None),
            Err(Finding { outcome, reason, detail }) => (outcome, Some(reason), detail),
        };
    }

    /// The reason with what the logs say about it. None for a pass.
    pub fn explanation(&self) -> Option<String> {
        let reason = self.reason.as_ref()?;
        let Some(detail) = &self.detail else { return Some(reason.clone()) };
        Some(format!("{reason}: {detail}"))
    }

    pub(crate) fn total_seconds(&self) -> Option<f64> {
        self.seconds.map(|seconds| seconds.total)
    }

    /// Such as `total 2.1 s, conversion 0.1 s, bench 2.0 s`, without a step that was not reached.
    pub fn times(&self) -> String {
        let Seconds { conversion, bench, total } = self.seconds.unwrap_or_default();
        let steps = [("total", Some(total)), ("conversion", conversion), ("bench", bench)];
        let shown = steps.iter().filter_map(|&(step, time)| Some(format!("{step} {:.1} s", time?)));
        shown.collect::<Vec<_>>().join(", ")
    }
}

/// To the microsecond, so that reports hold no noise digits.
pub(crate) fn seconds(duration: std::time::Duration) -> f64 {
    duration.as_micros() as f64 / 1e6
}
