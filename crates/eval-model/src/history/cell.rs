//! One row over time.

use std::ops::Range;

use super::series::{Series, keep, set};
use crate::open::{failed_by_baseline, outline};
use crate::skimmed::Point;
use crate::{Better, Excuse, IndexMap, Outcome, Row, Verdict, metric_names, units};

/// One row over time: a cell, or a whole job on the nights when it failed or was skipped as one.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct CellHistory {
    /// Whether it is a whole job rather than a cell.
    pub is_job: bool,
    /// Whether its inputs change each night. It then has no series.
    pub rotating: bool,
    /// Its metrics by name.
    pub series: IndexMap<String, Series>,
    /// Each verdict, and whether it is a failure that a baseline took part in.
    verdicts: Vec<Option<(Verdict, bool)>>,
    /// What its baseline allowed for, and whether that was used. Most cells have no entry.
    expectations: Vec<Option<(Excuse, bool)>>,
    /// The outline of its last failed row in a decisive run.
    last_failure: Option<Box<Row>>,
}

/// The run that a row belongs to.
#[derive(Clone, Copy)]
pub(super) struct Filing {
    pub(super) run: usize,
    pub(super) is_decisive: bool,
    /// How many runs the history is expected to reach.
    pub(super) room: usize,
}

impl CellHistory {
    /// Its verdict in that run; none if the run has no such row, or the machine failed under it.
    #[inline]
    pub fn verdict(&self, run: usize) -> Option<Verdict> {
        self.verdicts.get(run).copied().flatten().map(|(verdict, _)| verdict)
    }

    #[doc(hidden)]
    pub fn failed_by_baseline(&self, run: usize) -> bool {
        self.verdicts.get(run) == Some(&Some((Verdict::Fail, true)))
    }

    /// Why it did not fail in that run, though it did not pass.
    #[doc(hidden)]
    pub fn excuse(&self, run: usize) -> Option<Excuse> {
        self.expectations.get(run)?.and_then(|(excuse, is_used)| is_used.then_some(excuse))
    }

    /// Whether its baseline allowed for a failure or a skip in that run.
    #[doc(hidden)]
    pub fn has_expectation(&self, run: usize) -> bool {
        self.expectations.get(run).is_some_and(Option::is_some)
    }

    /// Even if it has passed since.
    #[doc(hidden)]
    pub fn last_failure(&self) -> Option<&Row> {
        self.last_failure.as_deref()
    }

    pub(super) fn keep(&mut self, runs: &Range<usize>) {
        keep(&mut self.verdicts, runs);
        keep(&mut self.expectations, runs);
        self.series.values_mut().for_each(|series| series.keep(runs));
        self.series.retain(|_, series| (0..runs.len()).any(|run| series.value(run).is_some()));
    }

    pub(super) fn has_rows(&self) -> bool {
        self.verdicts.iter().any(Option::is_some)
    }

    /// Returns whether each metric now stands at its own position, in its own unit and direction.
    /// If the last push said so and this row is shaped alike, `is_known` saves checking again.
    pub(super) fn push<'a>(
        &mut self,
        filing: Filing,
        row: &Row,
        metrics: impl Iterator<Item = Point<'a>>,
        is_known: bool,
    ) -> bool {
        self.push_verdict(filing, row);
        if row.rotating {
            return false;
        }
        // A cell that gave up early is fast, and that is no improvement.
        let is_unsound = row.outcome.is_some_and(|outcome| outcome != Outcome::Passed);
        if is_known && !is_unsound {
            let known = self.series.values_mut().zip(metrics);
            known.for_each(|(series, metric)| series.push_alike(filing.run, filing.room, &metric));
            return true;
        }
        self.push_metrics(filing, metrics, is_unsound)
    }

    fn push_verdict(&mut self, Filing { run, is_decisive, .. }: Filing, row: &Row) {
        self.is_job = row.cell.is_none();
        self.rotating = row.rotating;
        let verdict = self
            .verdicts
            .get(run)
            .copied()
            .flatten()
            .max(Some((row.verdict, failed_by_baseline(row))));
        set(&mut self.verdicts, run, verdict, None);
        if let Some(expectation) = &row.expectation {
            set(
                &mut self.expectations,
                run,
                Some((expectation.excuse, row.excuse().is_some())),
                None,
            );
        }
        if is_decisive && row.verdict == Verdict::Fail {
            self.last_failure = Some(outline(row).into());
        }
    }

    fn push_metrics<'a>(
        &mut self,
        Filing { run, room, .. }: Filing,
        metrics: impl Iterator<Item = Point<'a>>,
        is_unsound: bool,
    ) -> bool {
        let mut fits = !is_unsound;
        if self.series.is_empty() {
            // Most cells never gain a metric, and room for three more would double their size.
            self.series.reserve_exact(metrics.size_hint().0);
        }
        for (position, metric) in metrics.enumerate() {
            if is_unsound && is_speed(metric.name, metric.unit) {
                continue;
            }
            // Metrics nearly always come in last night's order, which saves hashing their names.
            let at = match self.series.get_index(position) {
                Some((known, _)) if known == metric.name => position,
                _ => {
                    let entry = self.series.entry(metric.name.to_owned());
                    (entry.index(), entry.or_default()).0
                }
            };
            self.series[at].push(run, room, &metric);
            fits &= at == position && !metric.value.is_non_finite();
        }
        fits
    }
}

fn is_speed(name: &str, unit: Option<&str>) -> bool {
    let direction = unit.and_then(units::direction).or_else(|| metric_names::direction(name));
    direction.is_some_and(|better| better != Better::Equal)
}
