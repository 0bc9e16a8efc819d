//! One metric over time.

use std::ops::Range;

use crate::skimmed::Point;
use crate::{Better, Value, metric_names, units};

const LASTING: usize = 16;

/// One metric of one cell over time. Runs are indices into [`History::runs`](crate::History::runs).
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Series {
    /// The newest unit. Earlier values are converted to it, or dropped if they cannot be.
    pub unit: Option<String>,
    /// The newest direction, declared or inferred.
    pub better: Option<Better>,
    /// NaN marks a gap. Like `spreads`, it ends at its last entry.
    values: Vec<f64>,
    spreads: Vec<f32>,
    /// For checksums and texts: the exact value at each run where it changed.
    exact: Vec<(usize, Value)>,
    unit_break: Option<Box<(usize, String)>>,
    /// The values of confirmation runs, at the few runs that have any.
    samples: Vec<(usize, Vec<f64>)>,
}

impl Series {
    /// The value as a finite number; none for a gap, a checksum or a text.
    #[inline]
    pub fn number(&self, run: usize) -> Option<f64> {
        self.values.get(run).copied().filter(|value| value.is_finite() && !self.is_exact())
    }

    /// [`Self::number`] for each of these runs, with NaN for none.
    #[doc(hidden)]
    pub fn numbers(&self, runs: Range<usize>) -> impl Iterator<Item = f64> {
        let values = if self.is_exact() { &[][..] } else { &self.values };
        let known = &values[runs.start.min(values.len())..runs.end.min(values.len())];
        let gaps = std::iter::repeat_n(f64::NAN, runs.len() - known.len());
        known.iter().map(|&it| if it.is_finite() { it } else { f64::NAN }).chain(gaps)
    }

    /// The numbers of these runs, if each has one.
    #[doc(hidden)]
    pub fn stretch(&self, runs: Range<usize>) -> Option<&[f64]> {
        let is_whole = |values: &&[f64]| values.iter().all(|value| value.is_finite());
        self.values.get(runs).filter(|_| !self.is_exact()).filter(is_whole)
    }

    /// The value, exact for checksums and texts; none for a gap.
    #[inline]
    pub fn value(&self, run: usize) -> Option<Value> {
        let number = self.values.get(run).copied().filter(|value| value.is_finite())?;
        if !self.is_exact() {
            return Some(Value::Float(number));
        }
        let changes = self.exact.partition_point(|(since, _)| *since <= run);
        Some(self.exact.get(changes.checked_sub(1)?)?.1.clone())
    }

    /// The spread within that run.
    #[inline]
    pub fn spread(&self, run: usize) -> Option<f64> {
        self.spreads.get(run).map(|&spread| f64::from(spread)).filter(|spread| spread.is_finite())
    }

    /// The values of that run's confirmation runs.
    #[inline]
    pub fn samples(&self, run: usize) -> &[f64] {
        self.samples.iter().rfind(|(at, _)| *at == run).map_or(&[], |(_, samples)| samples)
    }

    /// Whether any run may have a spread.
    #[doc(hidden)]
    pub fn has_spreads(&self) -> bool {
        !self.spreads.is_empty()
    }

    /// Whether any run has confirmation runs.
    pub fn has_samples(&self) -> bool {
        !self.samples.is_empty()
    }

    /// Whether it holds checksums or texts, which have no size and no trend.
    #[inline]
    pub fn is_exact(&self) -> bool {
        !self.exact.is_empty()
    }

    /// The run at which its unit last changed to an unlike one, and the old unit. Earlier values
    /// are gaps.
    pub fn unit_break(&self) -> Option<(usize, &str)> {
        self.unit_break.as_deref().map(|(run, unit)| (*run, unit.as_str()))
    }

    /// The history is expected to reach `room` runs.
    pub(super) fn push(&mut self, run: usize, room: usize, metric: &Point<'_>) {
        if !metric.value.is_non_finite() {
            self.follow_unit(run, metric);
            self.push_alike(run, room, metric);
        }
    }

    /// For a metric in the unit and direction of the last.
    #[inline(always)]
    pub(super) fn push_alike(&mut self, run: usize, room: usize, metric: &Point<'_>) {
        let goes_on = self.values.len() == run
            && run < self.values.capacity()
            && self.better != Some(Better::Equal)
            && !self.is_exact();
        match metric.value.as_f64().filter(|_| goes_on) {
            Some(number) => self.values.push(number),
            None if metric.value.is_non_finite() => return,
            None => self.push_value(run, room, &metric.value),
        }
        if let Some(spread) = metric.spread {
            set(&mut self.spreads, run, spread as f32, f32::NAN);
        }
        if !metric.samples.is_empty() {
            self.samples.push((run, metric.samples.to_vec()));
        }
    }

    fn follow_unit(&mut self, run: usize, metric: &Point<'_>) {
        let unit_changed = metric.unit.is_some() && metric.unit != self.unit.as_deref();
        if unit_changed {
            let factor = units::factor(self.unit.as_deref(), metric.unit).unwrap_or(f64::NAN);
            if factor.is_nan() {
                self.unit_break = self.unit.take().map(|unit| Box::new((run, unit)));
                self.samples.clear();
            }
            self.samples
                .iter_mut()
                .flat_map(|(_, samples)| samples)
                .for_each(|sample| *sample *= factor);
            self.values.iter_mut().for_each(|value| *value *= factor);
            self.spreads.iter_mut().for_each(|spread| *spread *= factor as f32);
            self.unit = metric.unit.map(str::to_owned);
        }
        if unit_changed || metric.better.is_some() || self.values.is_empty() {
            let by_unit = || units::direction(metric.unit?);
            self.better =
                metric.better.or_else(by_unit).or_else(|| metric_names::direction(metric.name));
        }
    }

    #[inline(never)]
    fn push_value(&mut self, run: usize, room: usize, value: &Value) {
        let number = value.as_f64();
        if number.is_none() || self.better == Some(Better::Equal) {
            if !self.exact.last().is_some_and(|(_, last)| last.matches(value)) {
                self.exact.push((run, value.clone()));
            }
        } else if let Some(&(since, _)) = self.exact.first() {
            // A night on which a number was a text, such as "n/a", is a gap and costs no earlier
            // value.
            self.values.truncate(since);
            self.exact.clear();
        }
        // One that has lasted a while is likely to last, and doubling would waste a third.
        if self.values.len() == self.values.capacity() {
            let expected = if self.values.len() < LASTING { room.min(LASTING) } else { room };
            self.values.reserve_exact(expected.saturating_sub(self.values.len()));
        }
        set(&mut self.values, run, number.unwrap_or_default(), f64::NAN);
    }

    /// Keeps only these runs, and counts from the first of them.
    pub(super) fn keep(&mut self, runs: &Range<usize>) {
        keep(&mut self.values, runs);
        keep(&mut self.spreads, runs);
        let in_force =
            self.exact.partition_point(|(since, _)| *since <= runs.start).saturating_sub(1);
        self.exact.drain(..in_force);
        self.exact.retain(|(since, _)| *since < runs.end);
        self.exact.iter_mut().for_each(|(since, _)| *since = since.saturating_sub(runs.start));
        self.samples.retain(|(run, _)| runs.contains(run));
        self.samples.iter_mut().for_each(|(run, _)| *run -= runs.start);
        self.unit_break.take_if(|at| !runs.contains(&at.0));
        self.unit_break.iter_mut().for_each(|at| at.0 -= runs.start);
    }
}

pub(super) fn keep<T>(column: &mut Vec<T>, runs: &Range<usize>) {
    column.truncate(runs.end);
    column.drain(..runs.start.min(column.len()));
}

pub(super) fn set<T: Copy>(column: &mut Vec<T>, run: usize, value: T, gap: T) {
    column.resize(run, gap);
    column.push(value);
}
