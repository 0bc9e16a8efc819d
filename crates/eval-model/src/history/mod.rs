//! A suite's past in compact form: a summary per run and a series per metric.

mod cell;
mod disturbed;
mod hosts;
mod run;
mod series;

use std::borrow::Borrow;
use std::ops::Range;

pub use cell::CellHistory;
use cell::Filing;
pub use disturbed::Disturbed;
pub use run::{Conditions, RunSummary};
use serde::Serialize;
pub use series::Series;

use crate::aliases::Aliases;
use crate::investigation::Investigation;
use crate::open::Open;
use crate::skimmed::{Point, Skimmed};
use crate::{FieldChange, Grading, IndexMap, Labels, Record, Row, Verdict, names};

/// A stored file that could not be used.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct SetAside {
    /// Its path.
    pub file: String,
    /// Why.
    pub reason: String,
}

/// The runs of one suite, oldest first. Only the newest few are held in full.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct History {
    /// Files that could not be used.
    pub set_aside: Vec<SetAside>,
    /// What was open when the branch was last written. It may go back further than the runs do.
    #[doc(hidden)]
    pub carried: Open,
    /// The branch's folder of what sweeps remember, if it has one.
    #[doc(hidden)]
    pub sweeps: Option<std::path::PathBuf>,
    runs: Vec<RunSummary>,
    cells: IndexMap<String, CellHistory>,
    aliases: Aliases,
    /// Each key that was seen and has an alias, with today's.
    aliased: Labels,
    /// The keys that earlier releases gave some cells, each with today's.
    renamed: Labels,
    latest: Option<Record>,
    /// The newest scheduled run that measured something, unless that is `latest`.
    earlier_measured: Option<Record>,
    /// The repository and the number of the newest workflow run.
    newest_workflow: Option<(Option<String>, u64)>,
}

impl History {
    /// An empty history in which each old key of `aliases` is filed under its new key. A `*` on both sides stands for any text.
    pub fn with_aliases(aliases: Labels) -> Self {
        let mut history = Self { aliases: aliases.clone().into(), ..Self::default() };
        history.aliased = history.aliases.of_keys(aliases.keys());
        history
    }

    /// Makes room for this many more runs.
    #[doc(hidden)]
    pub fn reserve(&mut self, runs: usize) {
        self.runs.reserve_exact(runs);
    }

    /// Takes in what was open when the branch was last written.
    #[doc(hidden)]
    pub fn carry(&mut self, open: Open) {
        let keys = open
            .regressions
            .iter()
            .map(|it| &it.key)
            .chain(open.failures.iter().map(|it| &it.since.key));
        self.aliased.extend(self.aliases.of_keys(keys));
        self.carried = open;
    }

    /// Each old key that is known, with today's.
    #[doc(hidden)]
    pub fn aliased(&self) -> &Labels {
        &self.aliased
    }

    /// Appends a run. Add runs oldest first; one that is already here is ignored.
    pub fn push(&mut self, record: Record) {
        if let Some(run) = self.add_run(&record, || RunSummary::of(&record)) {
            let mut next = 0;
            for row in record.rows.iter().filter(|row| is_judged(row, &row.entry)) {
                let position = self.position_of((&row.entry, row.cell.as_deref()), next, || row);
                self.cells[position].push(run, row, row.metrics.iter().map(Point::of), false);
                next = position + 1;
            }
            self.latest = Some(record);
        } else if !record.investigations.is_empty()
            && self.position(&record) == Some(self.runs.len() - 1)
        {
            self.note(&record.investigations);
        }
    }

    /// Like [`Self::push`], for runs that are not expected to be among the newest. If one is,
    /// [`Self::incomplete`] says so. Returns whether each was new.
    #[doc(hidden)]
    pub fn push_skimmed(&mut self, runs: &[Skimmed]) -> Vec<bool> {
        let (mut rows, mut are_new) = (Vec::new(), Vec::new());
        for skimmed in runs {
            let run = self.add_run(&skimmed.record, || RunSummary::of_skimmed(skimmed));
            are_new.push(run.is_some());
            let (Some(run), mut next) = (run, 0) else { continue };
            for row in skimmed.rows().filter(|row| is_judged(row.like, row.entry())) {
                let position = self.position_of((row.entry(), row.cell()), next, || row.to_row());
                rows.push((position, run, row));
                next = position + 1;
            }
        }
        // Fetching a cell's series from memory costs more than adding several runs to them.
        rows.sort_by_key(|(position, ..)| *position);
        for own in rows.chunk_by(|one, other| one.0 == other.0) {
            let (cell, mut fitted) = (&mut self.cells[own[0].0], None);
            for &(_, run, row) in own {
                let is_known = fitted.is_some_and(|last| row.is_shaped_like(last));
                fitted = cell.push(run, row.like, row.points(), is_known).then_some(row);
            }
        }
        are_new
    }

    /// A run that should be held in full, and was only skimmed. Give it to [`Self::complete`].
    #[doc(hidden)]
    pub fn incomplete(&self) -> Option<usize> {
        let newest = self.runs.len().checked_sub(1).filter(|_| self.latest.is_none());
        let measured = || self.runs.iter().rposition(|run| run.is_measured_night());
        newest.or_else(|| measured().filter(|_| self.last_measured().is_none()))
    }

    #[doc(hidden)]
    pub fn complete(&mut self, record: Record) {
        *if self.latest.is_none() { &mut self.latest } else { &mut self.earlier_measured } =
            Some(record);
    }

    /// None if the run is already here. Otherwise it is now the newest, but has no rows yet.
    fn add_run(&mut self, record: &Record, summary: impl FnOnce() -> RunSummary) -> Option<Filing> {
        if self.position(record).is_some() {
            return None;
        }
        let mut summary = summary();
        summary.is_decisive = summary.is_decisive && self.note_workflow(record);
        let run = Filing {
            run: self.runs.len(),
            is_decisive: summary.is_decisive,
            room: self.runs.capacity(),
        };
        let previous = self.latest.take();
        if summary.is_measured_night() {
            self.earlier_measured = None;
        } else if self.runs.last().is_some_and(|last| last.is_measured_night()) {
            self.earlier_measured = previous;
        }
        self.runs.push(summary);
        Some(run)
    }

    /// Adds what was found out about the newest run after it ended.
    #[doc(hidden)]
    pub fn note(&mut self, investigations: &[Investigation]) {
        if let Some((summary, record)) = self.runs.last_mut().zip(self.latest.as_mut()) {
            investigations.clone_into(&mut summary.investigations);
            investigations.clone_into(&mut record.investigations);
        }
    }

    /// Where that run is among [`Self::runs`].
    #[doc(hidden)]
    pub fn position(&self, record: &Record) -> Option<usize> {
        let from = self
            .runs
            .iter()
            .rposition(|run| run.place.order < record.place().order)
            .map_or(0, |run| run + 1);
        Some(from + self.runs[from..].iter().rposition(|run| run.run.id == record.run_id)?)
    }

    /// Makes `record` the newest run: it is added if it is not here, and the runs after it are
    /// dropped.
    #[doc(hidden)]
    pub fn end_with(&mut self, mut record: Record) {
        let stored = self.position(&record);
        if let Some(run) = stored {
            record.ordered_at = Some(self.runs[run].place.order);
        }
        let before = || self.runs.partition_point(|run| run.place.order <= record.place().order);
        let before = stored.unwrap_or_else(before);
        if before + usize::from(stored.is_some()) < self.runs.len() {
            self.keep(0..before);
            (self.latest, self.earlier_measured, self.newest_workflow) = (None, None, None);
            self.carried = Open::default();
        }
        self.push(record);
    }

    /// Drops all but the newest `most` runs, and the cells that only older ones have.
    #[doc(hidden)]
    pub fn keep_newest(&mut self, most: usize) {
        if self.runs.len() > most {
            self.keep(self.runs.len() - most..self.runs.len());
        }
    }

    fn keep(&mut self, runs: Range<usize>) {
        series::keep(&mut self.runs, &runs);
        self.cells.values_mut().for_each(|cell| cell.keep(&runs));
        self.cells.retain(|_, cell| cell.has_rows());
        self.earlier_measured.take_if(|_| !self.runs.iter().any(|run| run.is_measured_night()));
    }

    /// False for a run of an older workflow run than the newest: it may end later, but it tests
    /// older code.
    fn note_workflow(&mut self, record: &Record) -> bool {
        let Some(number) = record.workflow_number() else { return true };
        let is_older =
            |(repository, newest): &(_, u64)| *repository == record.repo_url && number < *newest;
        let is_newest = !self.newest_workflow.as_ref().is_some_and(is_older);
        if is_newest {
            self.newest_workflow = Some((record.repo_url.clone(), number));
        }
        is_newest
    }

    /// Where a row is filed. Rows nearly always come in last night's order, so `guess` saves
    /// building its key.
    fn position_of<R: Borrow<Row>>(
        &mut self,
        (entry, cell): (&str, Option<&str>),
        guess: usize,
        row: impl FnOnce() -> R,
    ) -> usize {
        let is_own =
            |key: &'_ String| Some(Some(key.strip_prefix(entry)?.strip_prefix("::")?) == cell);
        if self.aliases.is_empty()
            && self.cells.get_index(guess).and_then(|(key, _)| is_own(key)) == Some(true)
        {
            return guess;
        }
        let row = row();
        let row: &Row = row.borrow();
        let key = row.key();
        let key = match self.aliases.current(&key) {
            Some(current) => self.aliased.entry(key).or_insert(current).clone(),
            None => key,
        };
        if !row.formerly.is_empty() && !self.cells.contains_key(&key) {
            self.follow_rename(row, &key);
        }
        let entry = self.cells.entry(key);
        let position = entry.index();
        entry.or_default();
        position
    }

    /// Gives `key` the past of the row's former name. Of several heirs, the first gets it.
    fn follow_rename(&mut self, row: &Row, key: &str) {
        if let Some(position) =
            row.former_keys().find_map(|former| self.cells.get_index_of(&former))
        {
            let _ = self.cells.replace_index(position, key.to_owned());
        }
        for former in row.former_keys() {
            self.renamed.entry(former).or_insert_with(|| key.to_owned());
        }
    }

    /// Every run, oldest first.
    pub fn runs(&self) -> &[RunSummary] {
        &self.runs
    }

    /// Of the last sound run, whether or not that is still here.
    #[doc(hidden)]
    pub fn grading(&self) -> Option<Grading> {
        let sound = self.runs().iter().rfind(|run| run.is_sound());
        let own = sound.map(|run| Grading { order: run.place.order, is_graded: run.is_graded });
        self.carried.earlier.grading.into_iter().chain(own).max_by_key(|grading| grading.order)
    }

    /// How toolchain and machine differ between two runs. Where hosts rotate, a new one is left out.
    #[doc(hidden)]
    pub fn changes(&self, before: usize, after: usize) -> Vec<FieldChange> {
        let mut changes = self.runs[before].changes(&self.runs[after]);
        if changes.iter().all(|change| change.name != "host") {
            changes.extend(hosts::moved(&self.runs, before, after));
        }
        changes
    }

    /// Every row that was ever judged, by key, in order of first appearance.
    pub fn cells(&self) -> &IndexMap<String, CellHistory> {
        &self.cells
    }

    /// The newest run in full.
    pub fn latest(&self) -> Option<&Record> {
        self.latest.as_ref()
    }

    /// The newest scheduled run that judged any cell, in full.
    pub fn last_measured(&self) -> Option<&Record> {
        let latest_counts = self.runs.last().is_some_and(|last| last.is_measured_night());
        if latest_counts { self.latest() } else { self.earlier_measured.as_ref() }
    }

    /// The key under which a row's key is filed.
    pub fn current_key<'a>(&'a self, key: &'a str) -> &'a str {
        let key = self.aliased.get(key).map_or(key, String::as_str);
        self.renamed.get(key).filter(|_| !self.cells.contains_key(key)).map_or(key, String::as_str)
    }

    /// Today's name for a key that none of these runs need have, if it has another.
    #[doc(hidden)]
    pub fn todays_key(&self, key: &str) -> Option<String> {
        let aliased = self.aliases.current(key);
        let current = self.current_key(aliased.as_deref().unwrap_or(key));
        (current != key).then(|| current.to_owned())
    }

    /// The last run of the range that holds a finding's cause. No one night holds a drift.
    #[doc(hidden)]
    pub fn end_of<'a>(&'a self, finding: &'a crate::Finding) -> &'a crate::RunRef {
        let newest = self.runs.iter().rfind(|run| run.is_measured_night());
        let newest = newest.filter(|_| finding.shape == crate::Shape::Drift);
        newest.map_or(&finding.first_bad, |newest| &newest.run)
    }

    /// Whether that run has a row for the whole job that would give the cell `key`.
    /// The cell's absence is then explained, and does not mean that it is gone.
    pub fn job_verdict(&self, key: &str, run: usize) -> Option<Verdict> {
        names::jobs_of(key).find_map(|job| self.cells.get(&job)?.verdict(run))
    }

    /// Whether a run without a row for `key` shows that it is gone, rather than that it did not get
    /// to run.
    #[doc(hidden)]
    pub fn proves_absence(&self, key: &str, run: usize) -> bool {
        let summary = &self.runs[run];
        summary.measured && summary.problems.is_empty() && self.job_verdict(key, run).is_none()
    }
}

/// Whether a row like this, of that entry, says something of the code under test.
fn is_judged(like: &Row, entry: &str) -> bool {
    (like.failure.is_none() || like.is_regression()) && entry != names::RUN_ENTRY
}
