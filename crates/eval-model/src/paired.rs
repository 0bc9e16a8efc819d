//! What paired runs of two commits showed.

use serde::{Deserialize, Serialize};

use crate::{Comparison, MoveKind};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Paired {
    /// What the sides are called.
    pub base: String,
    pub head: String,
    /// Only what is proven is among its moves and flips.
    #[serde(flatten)]
    pub comparison: Comparison,
    /// Over both sides and all jobs.
    pub runs: usize,
    /// How many metrics are proven to be within their margins.
    pub same: usize,
    /// How much worse the metrics with a direction are, as a geometric mean in percent.
    pub overall_percent: Option<f64>,
    pub new_failures: Vec<Failures>,
    /// On both sides, or too seldom to tell.
    pub other_failures: Vec<Failures>,
    pub undecided: Vec<Undecided>,
    /// What had to be measured and could not be, in sentences.
    pub unmeasured: Vec<String>,
}

impl Paired {
    pub fn regressions(&self) -> usize {
        self.comparison.moves.iter().filter(|moved| moved.kind == MoveKind::Regression).count()
    }

    pub fn blames_the_head(&self) -> bool {
        self.regressions() + self.new_failures.len() > 0
    }
}

/// How often a cell failed on each side. A changed checksum counts as a failure of the head.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Failures {
    pub key: String,
    pub base: u64,
    pub head: u64,
    /// Of each side.
    pub runs: u64,
    pub reason: String,
}

/// A metric that was neither proven to move nor to stay within its margin.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Undecided {
    pub key: String,
    pub metric: String,
    /// In percent. None if there were too few runs, or it is not always positive.
    pub interval: Option<[f64; 2]>,
    /// The smallest change that these runs could have shown.
    pub resolution_percent: Option<f64>,
}
