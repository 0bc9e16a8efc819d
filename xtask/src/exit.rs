//! Exit statuses.

use std::process::ExitCode;

use eval_model::{FailureKind, Record};

use crate::output;

/// Ordered so that the worst of several wins.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Exit {
    #[default]
    Success = 0,
    /// A cell failed, or nothing ran.
    Failed = 1,
    /// Owlet could not do its job.
    Broken = 2,
}

impl Exit {
    /// The status of a command that judged this run.
    pub(crate) fn of(record: &Record) -> Self {
        let is_ours = |kind: FailureKind| !kind.is_regression() && kind != FailureKind::NothingRan;
        // One shard may rightly have nothing to run; `merge` judges the whole.
        let idle_shard = record.shard.is_some() && record.counts().fail == 0;
        if record.rows.iter().any(|row| row.failure.is_some_and(is_ours)) {
            Self::Broken
        } else if record.status().is_red() && !idle_shard {
            Self::Failed
        } else {
            Self::Success
        }
    }
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(exit as u8)
    }
}

/// Prints an error, and turns it into its status.
pub(crate) fn reported(result: anyhow::Result<Exit>) -> Exit {
    result.unwrap_or_else(|error| {
        output::error(format_args!("{error:#}"));
        Exit::Broken
    })
}

/// The worst status among steps of which each runs whatever came of the others.
#[derive(Default)]
pub(crate) struct Steps(Exit);

impl Steps {
    /// A step's value, or none once its error is printed.
    pub(crate) fn keep<T>(&mut self, step: anyhow::Result<T>) -> Option<T> {
        step.map_err(|error| self.0 = reported(Err(error))).ok()
    }

    pub(crate) fn judged(&mut self, exit: Exit) {
        self.0 = self.0.max(exit);
    }

    pub(crate) fn exit(self) -> Exit {
        self.0
    }
}
