//! Where the project's tags fall among a suite's runs.

use eval_model::summary::Month;
use eval_model::{RunSummary, Timestamp};

/// A tag this much older than the first run is still taken to be that run's.
const LEAD_SECONDS: i64 = 2 * 86_400;

#[derive(Debug, Clone)]
pub struct Tag {
    pub name: String,
    /// In full.
    pub commit: String,
    /// When that commit was made.
    pub committed: Timestamp,
    /// Whether it is known to be off the tested branch, so that only a run of its commit tells of it.
    pub is_aside: bool,
}

pub(crate) struct Placed<'a> {
    pub(crate) name: &'a str,
    /// The first run of its commit, or else the first scheduled run after that was made.
    pub(crate) run: Option<usize>,
    /// Whether that run tested its commit.
    pub(crate) is_exact: bool,
    /// Among the months of the long view.
    pub(crate) month: Option<usize>,
    committed: Timestamp,
}

/// Those that have a run or a month, oldest first.
pub(crate) fn place<'a>(tags: &'a [Tag], runs: &[RunSummary], months: &[Month]) -> Vec<Placed<'a>> {
    let place = |tag: &'a Tag| {
        let tested = |run: &RunSummary| {
            let commit = run.run.commit.as_deref().filter(|commit| commit.len() >= 7);
            run.measured && !run.dirty && commit.is_some_and(|it| tag.commit.starts_with(it))
        };
        let exact = runs.iter().position(|run| run.scheduled && tested(run));
        let exact = exact.or_else(|| runs.iter().rposition(|run| run.is_decisive && tested(run)));
        if tag.is_aside {
            exact?;
        }
        let follows =
            |run: &RunSummary| run.is_measured_night() && run.run.generated_at >= tag.committed;
        let lead = runs.first()?.run.generated_at.as_second() - tag.committed.as_second();
        let run = exact.or_else(|| runs.iter().position(follows).filter(|_| lead <= LEAD_SECONDS));
        let is_old = lead > 0;
        let month = months.binary_search(&Month::of(tag.committed)).ok();
        let month = month.filter(|_| run.is_some() || is_old);
        run.or(month)?;
        let Tag { name, committed, .. } = tag;
        Some(Placed { name, run, is_exact: exact.is_some(), month, committed: *committed })
    };
    let mut placed: Vec<_> = tags.iter().filter_map(place).collect();
    placed.sort_by_key(|tag| (tag.run, tag.committed, tag.name));
    placed
}
