//! Exit statuses.

use std::process::ExitCode;

use crate::output;

/// Ordered so that the worst of several wins.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Exit {
    Success = 0,
    /// A cell failed, or nothing ran.
    Failed = 1,
    /// Owlet could not do its job.
    Broken = 2,
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(exit as u8)
    }
}

/// Prints a step's error and turns it into its status, so that later steps can still run.
pub(crate) fn reported(result: anyhow::Result<Exit>) -> Exit {
    result.unwrap_or_else(|error| {
        output::error(format_args!("{error:#}"));
        Exit::Broken
    })
}
