//! What a history means: the one answer that the terminal, the issue, reports and the dashboard
//! read. This module is no public API.

mod clearing;
mod cut_off;
mod earlier;
mod excused;
mod investigations;
mod leads;
mod standing;

use std::collections::HashSet;

pub use clearing::Sighting;
use eval_model::investigation::Investigation;
use eval_model::open::{self, Failure, Open};
use eval_model::suite::Suite;
use eval_model::{
    Analysis, Comparison, Excused, Finding, History, RunRef, SetAside, Status, Timestamp,
};
pub use excused::excused;
pub use leads::leads;

use self::investigations::Investigations;
use crate::compare::what_changed;
use crate::detect::nights::Nights;
use crate::detect::watch;
use crate::liveness;

/// A suite in one word, worst first.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Health {
    Failing,
    Broken,
    /// The newest run may be another than it seems, or what is open is not known.
    Unreadable,
    Late,
    Regressed,
    Partial,
    Recording,
    Passing,
    #[default]
    NoRuns,
}

impl From<Status> for Health {
    fn from(status: Status) -> Self {
        match status {
            Status::Passing => Self::Passing,
            Status::Recording => Self::Recording,
            Status::Partial => Self::Partial,
            Status::Failing => Self::Failing,
            _ => Self::Broken,
        }
    }
}

/// A suite as of the newest run of a history.
#[derive(Debug, Clone, Default)]
pub struct SuiteState {
    pub health: Health,
    /// The run that `health` goes by: the newest, unless that decides nothing and the last that
    /// does was worse.
    pub deciding_run: Option<RunRef>,
    /// Lasting changes, the newest run's failures and flaky cells.
    pub analysis: Analysis,
    /// What moved in the newest run.
    pub changed: Comparison,
    /// What must outlive the runs that showed it.
    pub open: Open,
    /// Earlier failures that the newest run neither repeats nor clears.
    pub standing: Vec<Failure>,
    /// What was found out after the newest run, whether or not it left anything open.
    pub investigated: Vec<Investigation>,
    /// Known failures, flaky cells and expected skips.
    pub excused: Vec<Excused>,
    /// The run that last showed the schedule to be alive, and when it stops being current.
    pub heartbeat: Option<(RunRef, Timestamp)>,
    pub is_late: bool,
    /// A file that was set aside, and may say more than those that were read.
    pub unread: Option<SetAside>,
    /// The newest run, if it is dated so far ahead that lateness cannot be told.
    pub future_run: Option<RunRef>,
    /// How many runs and files set aside it has seen, and the newest run.
    seen: (usize, usize, Option<RunRef>),
}

impl SuiteState {
    /// To ask about an earlier run, first [end the history with it](History::end_with).
    pub fn of(history: &History, suite: &Suite, now: Timestamp) -> Self {
        let (runs, nights) = (history.runs(), Nights::of(history));
        let investigations = Investigations::of(history);
        let (mut analysis, recalled) = watch::analyse(
            &nights,
            &suite.thresholds,
            &suite.acknowledged,
            &investigations.regressions(),
        );
        let recalled = cut_off::restore(history, suite, &mut analysis.findings).unwrap_or(recalled);
        let regressions = [recalled.open, recalled.dormant].concat();
        let mut open = Open {
            regressions,
            failures: standing::failures(&nights),
            file: history.carried.file,
            ..Open::default()
        };
        let mut excused = excused::of_history(&nights);
        earlier::carry_on(&nights, &mut open, &mut analysis.failing, &mut excused);
        let failing: HashSet<_> =
            analysis.failing.iter().map(|since| history.current_key(&since.key)).collect();
        let deciding = runs.iter().rfind(|run| run.is_decisive).into_iter().chain(runs.last());
        let deciding = deciding.max_by_key(|run| run.status);
        let last_beat = liveness::heartbeat(runs).map(|last| last.run.clone());
        let heartbeat = last_beat.zip(liveness::stale_after(runs, suite));
        let is_standing = |earlier: &&Failure| !failing.contains(&*earlier.since.key);
        let mut state = Self {
            health: deciding.map_or(Health::NoRuns, |run| run.status.into()),
            deciding_run: deciding.map(|run| run.run.clone()),
            changed: what_changed(history, &suite.thresholds),
            is_late: heartbeat.as_ref().is_some_and(|(_, limit)| now > *limit),
            unread: unread(history, &suite.name).cloned(),
            future_run: liveness::from_the_future(runs, now).map(|run| run.run.clone()),
            standing: open.failures.iter().filter(is_standing).cloned().collect(),
            investigated: runs.last().map(|run| run.investigations.clone()).unwrap_or_default(),
            excused,
            analysis,
            open,
            heartbeat,
            seen: (runs.len(), history.set_aside.len(), runs.last().map(|run| run.run.clone())),
        };
        state.open.investigations =
            investigations.explain(&mut state.analysis, &mut state.standing);
        let doubts = [
            // A skip or a broken machine already says why a failure is not known to be fixed.
            (!state.standing.is_empty() && state.health > Health::Partial, Health::Failing),
            (state.unread.is_some() || state.future_run.is_some(), Health::Unreadable),
            (state.excused.iter().any(Excused::is_stuck), Health::Failing),
            (state.is_late, Health::Late),
            (state.open_findings().next().is_some(), Health::Regressed),
        ];
        let holding = doubts.into_iter().filter_map(|(holds, doubt)| holds.then_some(doubt));
        state.health = holding.fold(state.health, Ord::min);
        state
    }

    /// Whether it still holds for its history read anew: pruning changes no state, but a run does.
    pub fn holds_for(&self, history: &History) -> bool {
        let (runs, (seen, set_aside, newest)) = (history.runs(), &self.seen);
        runs.len() <= *seen
            && history.set_aside.len() == *set_aside
            && runs.last().map(|run| &run.run) == newest.as_ref()
    }

    /// What is open, in a form that also outlives the newest run of its `history`.
    pub fn open_without_its_runs(self, history: &History) -> Open {
        let mut open = self.open;
        open.failures.splice(..0, earlier::newest_failures(history, &self.analysis.failing));
        open
    }

    pub fn open_findings(&self) -> impl Iterator<Item = &Finding> {
        self.analysis.findings.iter().filter(|finding| finding.is_open())
    }
}

fn unread<'a>(history: &'a History, suite: &str) -> Option<&'a SetAside> {
    let Some(newest) = history.runs().last().map(|run| run.run.date()) else {
        return history.set_aside.first();
    };
    history.set_aside.iter().find(|aside| {
        let date = aside.file.rsplit('/').next().and_then(|name| name.get(..10));
        aside.file == open::path_of(suite)
            || date.is_some_and(|date| {
                date.starts_with(|c: char| c.is_ascii_digit()) && date >= &*newest
            })
    })
}
