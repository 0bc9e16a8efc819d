//! Since when each failure of the newest run has failed, and which cells keep flipping.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::ops::Bound;

use eval_model::{CellHistory, FailingSince, Flaky, History, Row, Verdict};

use super::nights::Nights;

/// A cell is flaky with this many separate streaks of failure in [`FLAKY_NIGHTS`].
const FLAKY_EPISODES: usize = 3;
const FLAKY_NIGHTS: usize = 30;

pub(super) fn failing(nights: &Nights) -> Vec<FailingSince> {
    let history = nights.history;
    let rows = history.latest().into_iter().flat_map(|record| &record.rows);
    let members = Members::of(history);
    let since = |row: &Row| {
        let key = row.key();
        let cell = history.cells().get(history.current_key(&key))?;
        Some(streak(nights, history.runs().len() - 1, &key, cell, &members.of_row(&key, cell)))
    };
    rows.filter(|row| row.is_regression()).filter_map(since).collect()
}

/// The cells that each job gives.
pub struct Members<'a> {
    history: &'a History,
    sorted: OnceCell<BTreeMap<&'a str, &'a CellHistory>>,
}

impl<'a> Members<'a> {
    pub fn of(history: &'a History) -> Self {
        Self { history, sorted: OnceCell::new() }
    }

    /// None, unless `row` is a whole job.
    pub(crate) fn of_row(&self, key: &str, row: &CellHistory) -> Vec<&'a CellHistory> {
        if row.is_job { self.of_job(key) } else { Vec::new() }
    }

    pub fn of_job(&self, key: &str) -> Vec<&'a CellHistory> {
        let cells = || self.history.cells().iter().filter(|(_, cell)| !cell.is_job);
        let sorted =
            self.sorted.get_or_init(|| cells().map(|(key, cell)| (key.as_str(), cell)).collect());
        let prefix = key.strip_suffix('*').map_or_else(|| format!("{key}::"), str::to_owned);
        let from = sorted.range::<str, _>((Bound::Included(prefix.as_str()), Bound::Unbounded));
        from.take_while(|(key, _)| key.starts_with(&prefix)).map(|(_, &cell)| cell).collect()
    }
}

/// The streak of failures that ends with the run `newest`.
///
/// A night on which the row did not run neither ends a streak nor adds to it, and a manual run is
/// no night. A job has no row on a good night, so any result of its `members` shows one.
pub(crate) fn streak(
    nights: &Nights,
    newest: usize,
    key: &str,
    row: &CellHistory,
    members: &[&CellHistory],
) -> FailingSince {
    let mut since = FailingSince::default();
    let (mut first_bad, mut last_good) = (newest, None);
    since.nights = usize::from(nights.run(newest).scheduled);
    for night in (0..nights.len()).rev().filter(|&night| nights.attempts(night)[0] < newest) {
        let member_ran = || {
            members.iter().filter_map(|cell| nights.outcome(cell, night)).map(|(run, _)| run).max()
        };
        let own = nights.outcome(row, night);
        match member_ran().map(|run| (run, false)).max(own) {
            Some((run, true)) => (first_bad, since.nights) = (run, since.nights + 1),
            Some((run, false)) => {
                last_good = Some(run);
                break;
            }
            None => {}
        }
    }
    key.clone_into(&mut since.key);
    since.nights = since.nights.max(1);
    since.first_bad = nights.run(first_bad).run.clone();
    since.last_good = last_good.map(|good| nights.run(good).run.clone());
    since.coincides = last_good.map(|good| nights.coinciding(good, first_bad)).unwrap_or_default();
    since
}

pub(super) fn flaky(nights: &Nights) -> Vec<Flaky> {
    let cells = nights.history.cells().iter().filter(|(_, cell)| !cell.rotating);
    let counted = cells.map(|(key, cell)| count_episodes(nights, key, cell));
    let mut flaky: Vec<_> = counted.filter(|cell| cell.episodes >= FLAKY_EPISODES).collect();
    flaky.sort_by_key(|cell| std::cmp::Reverse(cell.episodes));
    flaky
}

fn count_episodes(nights: &Nights, key: &str, cell: &CellHistory) -> Flaky {
    let mut flaky = Flaky::default();
    key.clone_into(&mut flaky.key);
    let mut was_failing = false;
    for night in nights.len().saturating_sub(FLAKY_NIGHTS)..nights.len() {
        let attempts = || nights.attempts(night).iter().copied();
        let failed = match nights.outcome(cell, night) {
            Some((_, failed)) => failed,
            // A job has no row on a good night.
            None if cell.is_job && attempts().any(|run| nights.run(run).measured) => false,
            None => continue,
        };
        let passed_on_repeat = || attempts().any(|run| cell.verdict(run) == Some(Verdict::Fail));
        flaky.episodes += usize::from(!was_failing && (failed || passed_on_repeat()));
        flaky.nights += 1;
        was_failing = failed;
    }
    flaky
}
