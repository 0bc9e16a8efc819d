//! Finds the commit behind a symptom, given a way to run two commits in turn. This crate never moves
//! the user's checkout.
//!
//! A [`Search`] names a commit only after the ends of its range, and then that commit and its
//! parent, were shown to differ. [`investigate`] spends a night's time on several.

mod git;
mod investigate;
mod repository;
mod reverts;
mod search;
mod tree;

use eval_model::investigation::Symptom;
pub use git::{Access, Commit, GitError};
pub use investigate::investigate;
use paired::{Referee, Side};
pub use repository::Repository;
pub use reverts::unsolved;
pub use search::{Outcome, Search};
pub use tree::Tree;

/// A way to run two commits in turn.
pub trait Bench {
    /// What ends a search, such as an interrupt or a broken machine.
    type Error: From<GitError> + std::fmt::Display;

    /// Runs the job that has these symptoms on both commits, for as long as the referee wants.
    /// Gives the side that does not build, if one does not, and why.
    fn pair(
        &mut self,
        commits: [&Commit; 2],
        symptoms: &[Symptom],
        referee: &mut dyn Referee,
    ) -> impl Future<Output = Result<Option<(Side, String)>, Self::Error>>;

    /// Makes later pairs run the whole job, or again only the symptom's cell where they can. Says
    /// whether that changes what is run.
    fn run_whole_job(&mut self, symptoms: &[Symptom], whole: bool) -> bool;

    /// Whether its time is spent.
    fn is_over(&self) -> bool;

    fn progress(&mut self, commit: &Commit, progress: Progress<'_>);
}

/// What became of a commit on the way, with the evidence of its first symptom.
#[derive(Debug, Clone, Copy)]
pub enum Progress<'a> {
    /// It was held against the range's good end, or its own parent.
    Checked(&'a Symptom),
    Good(&'a Symptom),
    Bad(&'a Symptom),
    Skipped(&'a str),
}
