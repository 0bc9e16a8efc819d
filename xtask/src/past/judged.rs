//! A history together with what it means. Every command gets its answers from here.

use eval_core::state::SuiteState;
use eval_model::open::Open;
use eval_model::suite::Suite;
use eval_model::{History, Record};
use publisher::{Judgement, Reading};

use crate::surroundings;

pub(crate) struct Judged {
    pub(crate) history: History,
    /// As of the history's newest run.
    pub(crate) state: SuiteState,
}

impl Judged {
    pub(crate) fn of(history: History, suite: &Suite) -> anyhow::Result<Self> {
        Ok(Self { state: SuiteState::of(&history, suite, surroundings::now()?), history })
    }

    /// With `record` as the newest run, unless it is an earlier one.
    pub(crate) fn with(
        mut history: History,
        suite: &Suite,
        record: &Record,
    ) -> anyhow::Result<Self> {
        let record = placed(record, &history)?;
        if history.runs().last().is_none_or(|newest| newest.place.order <= record.place().order) {
            history.push(record);
        }
        Self::of(history, suite)
    }

    /// For the branch, from which `reading` was taken.
    pub(crate) fn judgement<'a>(&'a self, reading: &'a Reading) -> Judgement<'a> {
        Judgement { reading, history: &self.history, open: &self.state.open }
    }

    /// With the newest run's failures, for when that run may go.
    pub(crate) fn all_that_is_open(self) -> Open {
        self.state.open_without_its_runs(&self.history)
    }

    /// As things stood when `record` ended. Later runs say nothing about it.
    pub(crate) fn until(
        mut history: History,
        suite: &Suite,
        record: &Record,
    ) -> anyhow::Result<Self> {
        history.end_with(placed(record, &history)?);
        Self::of(history, suite)
    }

    /// The state, if it is that of this run.
    pub(crate) fn state_of(&self, record: &Record) -> Option<&SuiteState> {
        self.history
            .position(record)
            .filter(|run| run + 1 == self.history.runs().len())
            .map(|_| &self.state)
    }
}

/// Makes a run that has just ended the newest, whatever the clock says.
pub(crate) fn make_newest(record: &mut Record, history: &History) {
    history.runs().last().inspect(|newest| record.follow(newest.place));
}

/// A saved record, in the place that publishing would give it.
fn placed(record: &Record, history: &History) -> anyhow::Result<Record> {
    let mut record = record.clone();
    if let Some(newest) = history.runs().last().filter(|_| history.position(&record).is_none()) {
        record.place_among(newest.place, surroundings::now()?);
    }
    Ok(record)
}
