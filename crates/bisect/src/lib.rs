//! Drives `git bisect`, given a way to measure. This crate never moves the user's checkout.
//!
//! [`Tree::open`] makes a separate work tree for a range, and [`search`] checks commits out in it
//! for a [`Bench`] to measure. A commit is only named after both ends, and then that commit and its
//! parent, were shown to differ. Anything less is [`Outcome::CannotTell`].

mod failures;
mod git;
mod levels;
mod sampler;
mod search;

pub use git::{Commit, GitError, Tree};
pub use search::search;

/// What to look for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Question {
    /// Where a cell began to fail, always or now and then.
    Failure,
    /// Where a metric moved. If it is known to have risen or fallen, the ends must agree.
    Level { rises: Option<bool> },
}

/// One run of the cell.
#[derive(Debug, Clone, PartialEq)]
pub enum Reading {
    /// For [`Question::Failure`].
    Passed,
    /// For [`Question::Failure`].
    Failed,
    /// For [`Question::Level`].
    Value(f64),
    /// The commit does not build, or gives no result; the text says why.
    Unavailable(String),
}

/// What a commit's runs came to.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Summary {
    pub runs: usize,
    /// The metric's level, or the share of runs that failed.
    pub level: f64,
}

/// What became of a commit on the way.
#[derive(Debug, Clone, PartialEq)]
pub enum Progress {
    /// An end of the range, or a commit that is being checked again.
    Measured(Summary),
    Good(Summary),
    Bad(Summary),
    Skipped(String),
}

/// A way to measure whatever is checked out in the [`Tree`].
pub trait Bench {
    /// What ends the search, such as an interrupt or a broken machine.
    type Error: From<GitError>;

    /// Runs the cell once. With `build`, the commit has just been checked out.
    fn measure(
        &mut self,
        commit: &Commit,
        build: bool,
    ) -> impl Future<Output = Result<Reading, Self::Error>>;

    fn progress(&mut self, commit: &Commit, progress: Progress);
}

/// The first bad commit, with the runs that confirmed it.
#[derive(Debug, Clone, PartialEq)]
pub struct Culprit {
    pub commit: Commit,
    /// At its parent.
    pub before: Summary,
    pub after: Summary,
    /// The part of the difference between the ends that it explains; 1 for all of it.
    pub share: f64,
}

/// Why no commit is named.
#[derive(Debug, Clone, PartialEq)]
pub enum Doubt {
    /// An end of the range, or a commit that had to be checked again, gave no result.
    Unavailable { commit: Commit, why: String },
    /// The ends do not differ beyond their noise, or not in the way that was asked about.
    EndsAlike { good: Summary, bad: Summary },
    /// It is one of these, newest first, and all but the first had to be skipped.
    Among(Vec<Commit>),
    /// The search ended here, but fresh runs did not set it apart from its parent.
    NotConfirmed { commit: Commit, before: Summary, after: Summary },
}

#[derive(Debug, Clone, PartialEq)]
pub enum Outcome {
    Found(Culprit),
    CannotTell(Doubt),
}
