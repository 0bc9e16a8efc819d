//! The flags that choose a suite's files and values.

use std::path::PathBuf;

use eval_model::Labels;

/// What the command line changes about a suite.
#[derive(Debug, Clone, Default)]
pub struct Overrides {
    /// Without a suite's name, this picks the suite that has this matrix, or else stands alone.
    pub matrix: Option<PathBuf>,
    pub baselines: BaselinesFrom,
    /// Values for vars and parameters.
    pub set: Labels,
}

/// Which baselines a suite gets.
#[derive(Debug, Clone, Default)]
pub enum BaselinesFrom {
    /// Its own; none if that file does not exist.
    #[default]
    Suite,
    /// This file, which must exist.
    File(PathBuf),
    /// None are read, though the suite still knows their path.
    Nowhere,
}
