//! How a cell stands now. Every page asks here, so that none shows an old result as a current one.

use eval_model::{CellHistory, Counts, Row, ShiftState, Verdict};

use super::SuiteView;
use crate::html::Html;
use crate::layout::Presence;
use crate::state::{State, row_look};
use crate::words;

/// A state, and the word for it.
pub(crate) type Look = (State, &'static str);

impl SuiteView<'_> {
    /// Whether its newest results are too old to count: a run is late, measured nothing, or may lie
    /// in a file that cannot be read.
    pub(crate) fn is_old(&self) -> bool {
        self.is_late()
            || self.judged.unread.is_some()
            || self.measured.is_some_and(|(run, _)| run + 1 < self.runs.len())
    }

    /// What becomes of a state of its newest results.
    pub(crate) fn aged(&self, state: State, label: &str) -> (State, String) {
        match self.is_old() && state.is_good() {
            true => (State::Old, format!("{label}, old")),
            false => (state, label.to_owned()),
        }
    }

    /// A badge for anything in its newest results.
    pub(crate) fn badge(&self, state: State, label: &str) -> Html {
        match (self.aged(state, label), self.due()) {
            ((state, label), Some(due)) if state.is_good() => state.badge_until(&label, due),
            ((state, label), _) => state.badge_saying(&label),
        }
    }

    pub(crate) fn row_badge(&self, row: &Row) -> Html {
        let (state, word) = row_look(row);
        self.badge(state, word)
    }

    /// A mark for some rows of its newest results.
    pub(crate) fn counts_mark(&self, counts: Counts, href: Option<&str>, about: &str) -> Html {
        let told = format!("{about}: {}", words::verdicts(counts));
        let (state, title) = self.aged(State::of_counts(counts), &told);
        state.mark(href.filter(|_| counts.total > 0), &title)
    }

    /// A cell's newest result, and then whatever else stands against it.
    pub(crate) fn looks(&self, position: usize) -> impl Iterator<Item = Look> {
        let (key, past) = self.cell(position);
        let row = self.rows.get(key);
        let own = match (row, self.layout.presence[position]) {
            (Some(row), _) => row_look(row),
            (None, Presence::NotRun) => (State::Old, "not run"),
            (None, _) if past.is_job => (State::Unknown, "no longer fails"),
            (None, _) => (State::Unknown, "gone"),
        };
        let is_uncleared = self.standing(key).is_some() && own.0 != State::Failing;
        let doubts = [
            (is_uncleared, (State::Failing, "not cleared")),
            (self.is_regressed(key), (State::Regressed, "regressed")),
            (self.flaky(key).is_some(), (State::Flaky, "flaky")),
        ];
        [own]
            .into_iter()
            .chain(doubts.into_iter().filter_map(|(holds, look)| holds.then_some(look)))
    }

    pub(crate) fn is_regressed(&self, key: &str) -> bool {
        self.shifts_of(key).iter().any(|(_, shift)| shift.state == ShiftState::Open)
    }

    pub(crate) fn cell_badges(&self, position: usize) -> Html {
        Html::join(self.looks(position).map(|(state, word)| self.badge(state, word)), " ")
    }

    /// The newest run in which it has a verdict.
    pub(crate) fn last_run_of(&self, cell: &CellHistory) -> Option<usize> {
        (0..self.runs.len()).rfind(|&run| cell.verdict(run).is_some())
    }

    /// How a cell did in one run. A job that has no row there is told by its cells.
    pub(crate) fn look_in(&self, key: &str, cell: &CellHistory, run: usize) -> Look {
        let ran = |member: &&CellHistory| member.verdict(run).is_some_and(|it| it != Verdict::Skip);
        let failed = |member: &&CellHistory| member.verdict(run) == Some(Verdict::Fail);
        match (cell.excuse(run), cell.verdict(run)) {
            (Some(excuse), _) => (State::Excused, excuse.noun()),
            (None, Some(verdict)) => (State::of_verdict(verdict), verdict.as_str()),
            _ if self.members_of(key).iter().any(failed) => {
                (State::Partial, "ran, and cells failed")
            }
            _ if self.members_of(key).iter().any(ran) => (State::Passing, "ran to its end"),
            _ if self.history.proves_absence(key, run) => (State::Unknown, "no result"),
            _ => (State::Old, "not run"),
        }
    }

    /// The cells of a job that has ever failed as a whole.
    pub(crate) fn members_of(&self, job: &str) -> &[&CellHistory] {
        self.members.get(job).map_or(&[], Vec::as_slice)
    }
}
