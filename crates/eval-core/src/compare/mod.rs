//! What differs between a run and the runs before it.

mod rule;
mod usual;

use std::collections::HashSet;

use eval_model::{
    Better, CellHistory, Comparison, Excuse, FieldChange, Flip, History, Labels, Move, MoveKind,
    NotCompared, Record, Series, Threshold, Thresholds, Value, Verdict, aliases, names,
    threshold_of,
};

use crate::detect::failures::Members;
use crate::flaws;
pub use usual::{USUAL_MOVE, USUAL_NIGHTS, drop_usual_moves, relative_noise};

/// Compares any two records, whatever their devices and triggers.
///
/// ```
/// use owlet_eval_core::{Cell, Metric, MoveKind, Outcome, Record, Thresholds, Timestamp, compare, judge};
///
/// let run = |time: Metric| {
///     let cell = Cell::new("add", Outcome::Passed).with_metric("time", time);
///     Record::new("nightly", Timestamp::UNIX_EPOCH, vec![judge("kernels", cell, None)])
/// };
/// let (old, new) = (run(Metric::new(990).with_unit("ns")), run(Metric::new(1.1).with_unit("us")));
///
/// let moves = compare(&old, &new, &Thresholds::new()).moves;
/// assert_eq!(moves[0].kind, MoveKind::Regression);
/// assert_eq!(moves[0].percent.map(f64::round), Some(11.0));
/// ```
pub fn compare(old: &Record, new: &Record, thresholds: &Thresholds) -> Comparison {
    compare_with_aliases(old.clone(), new.clone(), thresholds, Labels::new())
}

/// As [`compare`], where some cells were renamed.
pub fn compare_with_aliases(
    old: Record,
    mut new: Record,
    thresholds: &Thresholds,
    aliases: Labels,
) -> Comparison {
    // A history would take a second record with the first one's id for a repeat.
    new.run_id = format!("{}+", old.run_id);
    let mut pair = History::with_aliases(aliases);
    pair.push(old);
    pair.push(new);
    Comparer { history: &pair, thresholds, earlier: &[0], run: 1, like_conditions_only: false }
        .compare()
}

/// Compares the newest run with the past: each cell with the last scheduled run that measured it
/// on the same device, in the same power mode and by the same method. A night is never compared
/// with an attempt of itself. Where a metric has no threshold, a move that is usual for its series
/// is only counted.
pub fn what_changed(history: &History, thresholds: &Thresholds) -> Comparison {
    let newest = history.runs().len().checked_sub(1);
    newest.map(|run| what_changed_at(history, run, thresholds)).unwrap_or_default()
}

/// As [`what_changed`], for the run at this position. Later runs say nothing about it.
fn what_changed_at(history: &History, run: usize, thresholds: &Thresholds) -> Comparison {
    let (tonight, past) = (&history.runs()[run], &history.runs()[..run]);
    let usable = |&run: &usize| past[run].is_measured_night() && !past[run].is_same_night(tonight);
    let earlier: Vec<_> = (0..past.len()).rev().filter(usable).collect();
    Comparer { history, thresholds, earlier: &earlier, run, like_conditions_only: true }.compare()
}

/// Compares two runs of a history, given by their positions in it.
pub fn between(
    history: &History,
    first: usize,
    last: usize,
    thresholds: &Thresholds,
) -> Comparison {
    Comparer { history, thresholds, earlier: &[first], run: last, like_conditions_only: true }
        .compare()
}

struct Comparer<'a> {
    history: &'a History,
    thresholds: &'a Thresholds,
    /// The runs to compare with, newest first.
    earlier: &'a [usize],
    run: usize,
    like_conditions_only: bool,
}

impl Comparer<'_> {
    fn compare(&self) -> Comparison {
        let mut found = Comparison::default();
        let runs = self.history.runs();
        let Some(&previous) = self.earlier.first() else { return found };
        found.against = Some(runs[previous].run.clone());
        found.toolchain = self.history.changes(previous, self.run);
        if !runs[self.run].measured {
            let reason = "the later run measured nothing".to_owned();
            found.not_compared.push(NotCompared::of(None, None, reason));
        }
        self.compare_verdicts(previous, &mut found);
        if !found.lost.is_empty() && !found.gained.is_empty() {
            let is_kept = |cell: &CellHistory| {
                [previous, self.run].iter().all(|&run| cell.verdict(run).is_some())
            };
            let lost: HashSet<_> = found.lost.iter().collect();
            let kept = self
                .history
                .cells()
                .iter()
                .filter(|(key, cell)| is_kept(cell) && !lost.contains(key));
            let kept: Vec<_> = kept.map(|(key, _)| key.as_str()).collect();
            found.renames = aliases::suggest(&found.lost, &found.gained, &kept);
        }
        self.compare_values(&mut found);
        usual::drop_usual_before(self.run, &mut found, self.history, self.thresholds);
        found.flips.sort_by_key(|flip| std::cmp::Reverse(flip.after));
        let size = |counted: &Move| counted.percent.map_or(f64::INFINITY, f64::abs);
        found.moves.sort_by(|a, b| {
            (a.kind, !a.gated).cmp(&(b.kind, !b.gated)).then(size(b).total_cmp(&size(a)))
        });
        found
    }

    /// The cell's verdict in the last earlier run that could tell; none if it did not exist then.
    fn verdict_before(&self, key: &str, cell: &CellHistory) -> Option<Verdict> {
        let telling =
            |&&run: &&usize| cell.verdict(run).is_some() || self.history.proves_absence(key, run);
        cell.verdict(*self.earlier.iter().find(telling)?)
    }

    fn compare_verdicts(&self, previous: usize, found: &mut Comparison) {
        let record = self.history.latest().filter(|_| self.run + 1 == self.history.runs().len());
        let vanished_rows =
            record.iter().flat_map(|record| &record.rows).filter(|row| row.is_vanished());
        let vanished: HashSet<_> = vanished_rows.map(|row| row.key()).collect();
        // A trial says nothing of the jobs that it did not select.
        let trial = record.filter(|record| !record.trial_reasons().is_empty());
        let selected: Option<HashSet<_>> = trial.map(|trial| {
            let rows = trial.rows.iter();
            rows.map(|row| (row.entry.as_str(), names::params_prefix(&row.params))).collect()
        });
        let is_selected = |key| {
            let (entry, cell) = names::split_key(key);
            let mut jobs =
                names::prefixes(cell.unwrap_or_default()).map(|prefix| (entry, prefix.to_owned()));
            selected.as_ref().is_none_or(|selected| jobs.any(|job| selected.contains(&job)))
        };
        let members = Members::of(self.history);

        for (key, cell) in self.history.cells().iter().filter(|(key, _)| is_selected(key.as_str()))
        {
            let (before, now) = if cell.is_job {
                // A job has a row only when it fails or is skipped as a whole. Otherwise its cells
                // speak for it.
                let (before, now) = (cell.verdict(previous), cell.verdict(self.run));
                if before.is_none() && now.is_none() {
                    continue;
                }
                let members = members.of_job(key);
                let by_cells = |run, other| verdict_by_cells(&members, run, other);
                (
                    before.or_else(|| by_cells(previous, now)),
                    now.or_else(|| by_cells(self.run, before)),
                )
            } else {
                (self.verdict_before(key, cell), cell.verdict(self.run))
            };
            if let (Some(before), Some(now)) = (before, now)
                && before != now
                // Such a cell is listed by itself, and flips by nature.
                && !(cell.has_expectation(previous) && cell.has_expectation(self.run))
            {
                found.flips.push(Flip::new(key, before, now));
            }
            let is_known = |run| cell.excuse(run) == Some(Excuse::KnownFailure);
            if is_known(self.run) && cell.verdict(previous) == now && !is_known(previous) {
                found.known_failures.push(key.clone());
            }
            if cell.is_job || cell.rotating {
                continue;
            }
            if vanished.contains(key) {
                let was_sound = before.is_some_and(|verdict| verdict != Verdict::Fail);
                found.lost.extend(was_sound.then(|| key.clone()));
            } else if before.is_none() && now.is_some() {
                found.gained.push(key.clone());
            } else if before.is_some()
                && now.is_none()
                && self.history.proves_absence(key, self.run)
            {
                found.lost.push(key.clone());
            } else if now.is_none()
                && self.history.runs()[self.run].measured
                && self.history.job_verdict(key, self.run) != Some(Verdict::Skip)
                && cell.verdict(previous).is_some()
            {
                found.not_run.push(key.clone());
            }
        }
    }

    fn compare_values(&self, found: &mut Comparison) {
        let runs = self.history.runs();
        let differences = |&run: &usize| {
            let changes = runs[run].conditions.changes(&runs[self.run].conditions);
            (run, if self.like_conditions_only { changes } else { Vec::new() })
        };
        let earlier: Vec<(usize, Vec<FieldChange>)> =
            self.earlier.iter().map(differences).collect();
        let default = Threshold::default();
        let mut unlike = None;

        for (key, cell) in self.history.cells() {
            let was_meant_to_run = cell.verdict(self.run).is_some()
                || self.history.job_verdict(key, self.run).is_some();
            for (metric, series) in &cell.series {
                let threshold = threshold_of(self.thresholds, key, metric);
                let threshold = threshold.as_deref().unwrap_or(&default);
                // Between two records that the user chose, a gate answers for every cell of the
                // earlier one.
                let is_due = was_meant_to_run || (threshold.gated && !self.like_conditions_only);
                if !is_due || !is_compared(threshold) {
                    continue;
                }
                if let Some(reason) = self.obstacle(cell, metric, series, threshold.gated) {
                    found.not_compared.push(NotCompared::of(Some(key), Some(metric), reason));
                    continue;
                }
                if series.value(self.run).is_none() {
                    continue;
                }
                let tolerated =
                    |change: &FieldChange| threshold.across_parts && change.name == "device";
                let mut measured = earlier.iter().filter(|(run, _)| series.value(*run).is_some());
                match measured.clone().find(|(_, changes)| changes.iter().all(tolerated)) {
                    Some(&(before, _)) => {
                        found.compared += 1;
                        let mut moved =
                            rule::counted_move(key, metric, series, [before, self.run], threshold);
                        // A wrong answer that comes sooner is no gain.
                        let has_failed = cell.verdict(self.run) == Some(Verdict::Fail);
                        moved.take_if(|moved| has_failed && moved.kind == MoveKind::Improvement);
                        found
                            .moves
                            .extend(moved.map(|moved| self.with_disturbance(moved, key, before)));
                    }
                    None => {
                        unlike = unlike.or(measured.next().and_then(|(_, changes)| changes.first()))
                    }
                }
            }
        }
        if let Some(FieldChange { name, before, after, .. }) = unlike {
            let reason = format!("the {name} changed from {before} to {after}");
            found.not_compared.push(NotCompared::of(None, None, reason));
        }
    }

    fn with_disturbance(&self, mut moved: Move, key: &str, before: usize) -> Move {
        let [earlier, later] =
            [before, self.run].map(|run| self.history.runs()[run].disturbed.cell(key));
        let why =
            later.map(str::to_owned).or(earlier.map(|why| format!("in the earlier run, {why}")));
        // A busy GPU is slow, but that does not explain another checksum.
        moved.disturbed = why.filter(|_| moved.percent.is_some());
        moved
    }

    /// Why a metric that the previous run had cannot be compared.
    fn obstacle(
        &self,
        cell: &CellHistory,
        metric: &str,
        series: &Series,
        gated: bool,
    ) -> Option<String> {
        let previous = *self.earlier.first()?;
        if let Some((_, old)) =
            series.unit_break().filter(|(run, _)| (previous + 1..=self.run).contains(run))
        {
            let new = series.unit.as_deref().unwrap_or_default();
            return Some(format!("its unit changed from {old} to {new}"));
        }
        // The row of a cell or job that did not run says enough, except to a gate.
        let ran = cell.verdict(self.run).is_some_and(|verdict| verdict != Verdict::Skip);
        let dropped =
            (ran || gated) && series.value(previous).is_some() && series.value(self.run).is_none();
        if dropped {
            return Some("the later run has no finite value for it".to_owned());
        }
        if !gated {
            return None;
        }
        let broke =
            cell.verdict(self.run) == Some(Verdict::Fail) && !cell.failed_by_baseline(self.run);
        if (broke || !ran) && series.value(self.run).is_some() {
            return Some("its cell did not pass in the later run".to_owned());
        }
        // A series that turns to text hides its earlier numbers.
        let is_new_text = series.value(previous).is_none()
            && matches!(series.value(self.run), Some(Value::Text(_)));
        if is_new_text && series.better != Some(Better::Equal) && cell.verdict(previous).is_some() {
            return Some("the later run has a text for it, and no number".to_owned());
        }
        let fell_to_zero = series.number(previous)? > 0.0 && series.number(self.run)? <= 0.0;
        (fell_to_zero && flaws::is_time(metric, series.unit.as_deref()))
            .then(|| "the later run's time is not above zero".to_owned())
    }
}

/// Beside a run in which the job itself failed, a job whose cells failed still ran to its end.
fn verdict_by_cells(cells: &[&CellHistory], run: usize, other: Option<Verdict>) -> Option<Verdict> {
    let verdicts = cells.iter().filter_map(|cell| cell.verdict(run));
    match verdicts.max_by_key(|&verdict| (verdict != Verdict::Skip, verdict))? {
        Verdict::Fail if other == Some(Verdict::Fail) => Some(Verdict::Pass),
        worst => Some(worst),
    }
}

/// Whether a metric with this threshold is compared at all.
pub fn is_compared(threshold: &Threshold) -> bool {
    !threshold.neutral && threshold.derived.is_none()
}
