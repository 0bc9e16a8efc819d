//! The one rule for when a failure is over. The history and the memory are both held to it.

use eval_model::Verdict;

/// What a later run shows of a cell or a job that failed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Sighting {
    /// For a job, the verdict is a pass if any of its cells ran.
    Judged(Verdict),
    /// It has no row, because its job or the run broke or was skipped.
    NotReached,
    /// It is gone from a run that otherwise ran, with or without baselines.
    Gone { is_graded: bool },
}

impl Sighting {
    /// A failure that a baseline took part in is not cleared by losing that baseline.
    pub fn clears(self, by_baseline: bool) -> bool {
        match self {
            Self::Judged(Verdict::Pass) => true,
            Self::Judged(Verdict::Record) => !by_baseline,
            Self::Judged(Verdict::Skip | Verdict::Fail) | Self::NotReached => false,
            Self::Gone { is_graded } => is_graded || !by_baseline,
        }
    }
}
