//! Failures that stand because their cell has not run since.

use std::collections::HashMap;

use eval_model::{CellHistory, Row, Verdict};

use super::SuiteView;

impl<'a> SuiteView<'a> {
    /// Each with the earlier run in which it failed. A broken night, a skip or a trial clears no failure.
    pub(crate) fn standing_failures(&self) -> Vec<(usize, &'a Row)> {
        let mut rows_by_run = HashMap::new();
        let standing = self.history.cells().iter().filter(|(_, cell)| !cell.rotating).filter_map(|(key, cell)| {
            let run = (0..self.runs.len()).rfind(|&run| !self.sat_out(key, cell, run))?;
            (run + 1 < self.runs.len() && cell.verdict(run) == Some(Verdict::Fail)).then_some(())?;
            Some((run, *rows_by_run.entry(run).or_insert_with(|| self.failed_rows(run)).get(key)?))
        });
        standing.collect()
    }

    /// Whether the run explains why it has no result for a cell, which is then not gone.
    fn sat_out(&self, key: &str, cell: &CellHistory, run: usize) -> bool {
        let summary = &self.runs[run];
        // A job has no row on a good night, so another job's problem explains nothing about it.
        let was_cut_short = !summary.measured || self.is_trial(run) || (!cell.is_job && !summary.problems.is_empty());
        match cell.verdict(run) {
            Some(verdict) => verdict == Verdict::Skip,
            None => was_cut_short || self.history.job_verdict(key, run) == Some(Verdict::Skip),
        }
    }

    fn failed_rows(&self, run: usize) -> HashMap<String, &'a Row> {
        let whole = self.measured.filter(|(measured, _)| *measured == run).map(|(_, record)| &record.rows);
        let failed = whole.unwrap_or(&self.files[run].digest.notable).iter().filter(|row| row.is_regression());
        failed.map(|row| (self.history.current_key(&row.key()).to_owned(), row)).collect()
    }

    /// The last good and the first bad run of the failures that end with `run`.
    pub(crate) fn streak_until(&self, cell: &CellHistory, run: usize) -> (Option<usize>, usize) {
        let is_good = |run: usize| match cell.verdict(run) {
            Some(verdict) => matches!(verdict, Verdict::Pass | Verdict::Record),
            None => cell.is_job && self.runs[run].measured,
        };
        let good = (0..run).rfind(|&run| self.runs[run].scheduled && is_good(run));
        let bad = (good.map_or(0, |good| good + 1)..run).find(|&run| cell.verdict(run) == Some(Verdict::Fail));
        (good, bad.unwrap_or(run))
    }
}
