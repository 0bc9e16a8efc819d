//! A problem, and what became of it.

use std::path::PathBuf;

use workloads::races::Race;
use workloads::sweep::{Outcome, Shape, Size};

/// One solution at one size.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Problem {
    /// Its place in [`Library::solutions`](crate::Library::solutions).
    pub solution: usize,
    /// None for the size to which a failure was shrunk.
    pub shape: Option<Shape>,
    pub size: Size,
}

impl Problem {
    /// The three shapes, and then the shrunk size.
    pub(super) const SLOTS: usize = 4;
    pub(super) const SHRUNK: usize = 3;

    pub(super) fn slot(&self) -> usize {
        self.shape.map_or(Self::SHRUNK, |shape| shape as usize)
    }
}

#[derive(Debug, Clone, PartialEq)]
pub enum Verdict {
    Passed,
    /// With the reason.
    Refused(String),
    Failed(Box<Fault>),
}

impl Verdict {
    pub fn outcome(&self) -> Outcome {
        match self {
            Self::Passed => Outcome::Passed,
            Self::Refused(_) => Outcome::Refused,
            Self::Failed(_) => Outcome::Failed,
        }
    }

    pub fn fault(&self) -> Option<&Fault> {
        if let Self::Failed(fault) = self { Some(fault) } else { None }
    }
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Fault {
    /// Failures that look like one bug share it.
    pub group: String,
    pub cause: String,
    pub race: Option<Race>,
    /// The smallest size that failed in the same way, if one was looked for.
    pub shrunk: Option<Size>,
    /// Where its logs are, if they were kept.
    pub folder: Option<PathBuf>,
}
