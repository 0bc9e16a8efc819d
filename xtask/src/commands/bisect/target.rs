//! What to look for, and between which commits.

use anyhow::{Context, bail};
use eval_model::investigation::{Step, Symptom};
use eval_model::{Excuse, FieldChange, History, RunRef, Shape, ShiftState, Verdict};

use crate::past::Judged;

const BY_HAND: &str = "give the range with --good and --bad";

pub(super) struct Target {
    /// None for the cell's failure.
    pub(super) metric: Option<String>,
    pub(super) good: String,
    pub(super) bad: String,
    step: Option<Step>,
    unit: Option<String>,
    /// What else changed between the two runs.
    pub(super) coincides: Vec<FieldChange>,
}

impl Target {
    pub(super) fn stated(metric: Option<String>, good: &str) -> Self {
        Self {
            metric,
            good: good.to_owned(),
            bad: "HEAD".to_owned(),
            step: None,
            unit: None,
            coincides: Vec::new(),
        }
    }

    /// The cell's failure, or else its first finding: the newest that is open, if any is.
    pub(super) fn of_history(
        Judged { history, state }: &Judged,
        cell: &str,
        metric: Option<&str>,
    ) -> anyhow::Result<Self> {
        let analysis = &state.analysis;
        let failed_rows = history
            .latest()
            .into_iter()
            .flat_map(|record| &record.rows)
            .filter(|row| row.covers(cell));
        let keys: Vec<String> = failed_rows.map(|row| row.key()).chain([cell.to_owned()]).collect();
        let mut failing =
            analysis.failing.iter().chain(state.standing.iter().map(|earlier| &earlier.since));
        if let Some(failing) =
            failing.find(|failing| metric.is_none() && keys.contains(&failing.key))
        {
            let good = failing
                .last_good
                .as_ref()
                .with_context(|| format!("{cell} has no good run in the history; {BY_HAND}"))?;
            return Self::between(good, &failing.first_bad, &failing.coincides);
        }
        if let Some((good, bad)) = flaky_streak(history, cell).filter(|_| metric.is_none()) {
            return Self::between(good, bad, &[]);
        }
        let shifts = analysis
            .findings
            .iter()
            .filter(|finding| finding.shape != Shape::Alternation)
            .flat_map(|finding| finding.shifts.iter().map(move |shift| (finding, shift)));
        let own = shifts.filter(|(_, shift)| {
            shift.key == history.current_key(cell)
                && metric.is_none_or(|metric| metric == shift.metric)
        });
        let Some((finding, shift)) =
            own.min_by_key(|(_, shift)| (shift.state != ShiftState::Open, shift.kind))
        else {
            let what = metric.map_or("no failure and no lasting change".to_owned(), |metric| {
                format!("no lasting change of {metric}")
            });
            bail!("the history shows {what} for {cell}; see `owlet changes`, or {BY_HAND}");
        };
        let range = Self::between(&finding.last_good, history.end_of(finding), &finding.coincides)?;
        Ok(Self {
            metric: Some(shift.metric.clone()),
            step: Some(Step { before: shift.before, after: shift.after, noise: shift.noise }),
            unit: shift.unit.clone(),
            ..range
        })
    }

    fn between(good: &RunRef, bad: &RunRef, coincides: &[FieldChange]) -> anyhow::Result<Self> {
        let commit = |run: &RunRef| {
            run.commit
                .clone()
                .with_context(|| format!("the run of {} names no commit; {BY_HAND}", run.date()))
        };
        Ok(Self {
            metric: None,
            good: commit(good)?,
            bad: commit(bad)?,
            step: None,
            unit: None,
            coincides: coincides.to_vec(),
        })
    }

    pub(super) fn symptom(&self, cell: &str) -> Symptom {
        let (metric, unit) = (self.metric.clone(), self.unit.clone());
        Symptom { key: cell.to_owned(), metric, unit, step: self.step, ..Symptom::default() }
    }
}

/// For a cell that is marked flaky and has failed since, its last pass and the failure after it.
fn flaky_streak<'a>(history: &'a History, key: &str) -> Option<(&'a RunRef, &'a RunRef)> {
    let (cell, runs) = (history.cells().get(history.current_key(key))?, history.runs());
    let decisive = (0..runs.len()).filter(|&run| runs[run].is_decisive);
    let good = decisive.clone().rfind(|&run| cell.verdict(run) == Some(Verdict::Pass))?;
    let bad =
        decisive.filter(|&run| run > good).find(|&run| cell.excuse(run) == Some(Excuse::Flaky))?;
    Some((&runs[good].run, &runs[bad].run))
}
