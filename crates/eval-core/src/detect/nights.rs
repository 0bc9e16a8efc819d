//! Which runs count as nights, and which nights may be compared with each other.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use eval_model::numbers::median;
use eval_model::{CellHistory, Conditions, FieldChange, History, RunSummary, Series, Verdict};

/// The scheduled runs of a history, oldest first, with the attempts of a workflow run as one night.
pub(crate) struct Nights<'a> {
    pub(crate) history: &'a History,
    /// Each night's runs, newest attempt first.
    attempts: Vec<Vec<usize>>,
    /// How many of them have happened.
    len: usize,
    /// The distinct conditions, and which of them each run had.
    tracks: [(Vec<Conditions>, Vec<usize>); 2],
    /// The tracks of a series with no gap, whose nights and runs all such series share.
    unbroken: [Vec<Track<'static>>; 2],
}

/// The values of one series under one device, power mode and method.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct Track<'a> {
    pub(crate) conditions: Conditions,
    /// The same for all tracks under these conditions.
    pub(super) number: usize,
    pub(crate) values: Cow<'a, [f64]>,
    /// The night of each value.
    pub(super) nights: Arc<Vec<usize>>,
    /// The run of each value.
    pub(crate) runs: Arc<Vec<usize>>,
}

impl<'a> Nights<'a> {
    pub(crate) fn of(history: &'a History) -> Self {
        let mut attempts: Vec<Vec<usize>> = Vec::new();
        let mut by_workflow = HashMap::new();
        for (run, summary) in history.runs().iter().enumerate().filter(|(_, it)| it.scheduled) {
            let next = attempts.len();
            let workflow = summary.workflow_run.as_ref();
            let night = workflow.map_or(next, |id| *by_workflow.entry(id).or_insert(next));
            if night == next {
                attempts.push(Vec::new());
            }
            attempts[night].insert(0, run);
        }
        let tracks = [false, true].map(|across_parts| number_conditions(history, across_parts));
        let mut nights = Self { history, len: 0, attempts, tracks, unbroken: Default::default() };
        nights.rewind(nights.attempts.len());
        nights
    }

    /// Makes it so that only the first `len` nights have happened.
    pub(super) fn rewind(&mut self, len: usize) {
        self.len = len;
        self.unbroken = [false, true].map(|across_parts| self.split(across_parts, |_| Some(0.0)));
    }

    pub(crate) fn len(&self) -> usize {
        self.len
    }

    pub(crate) fn attempts(&self, night: usize) -> &[usize] {
        &self.attempts[night]
    }

    /// About which night a run was, or came before.
    pub(super) fn night_of(&self, run: usize) -> usize {
        self.attempts.partition_point(|attempts| attempts[attempts.len() - 1] < run)
    }

    pub(super) fn run(&self, run: usize) -> &'a RunSummary {
        &self.history.runs()[run]
    }

    /// How toolchain, machine and GPU count differ between two runs.
    pub(super) fn coinciding(&self, good: usize, bad: usize) -> Vec<FieldChange> {
        let [before, after] = [good, bad].map(|run| self.run(run).gpu_count.to_string());
        let mut changes = self.history.changes(good, bad);
        changes.extend(FieldChange::between("GPU count", &before, &after));
        changes
    }

    /// The newest attempt of that night in which the cell ran, and whether it failed.
    pub(super) fn outcome(&self, cell: &CellHistory, night: usize) -> Option<(usize, bool)> {
        self.attempts[night].iter().find_map(|&run| match cell.verdict(run)? {
            Verdict::Skip => None,
            verdict => Some((run, verdict == Verdict::Fail)),
        })
    }

    /// The newest run of each night.
    pub(super) fn runs(&self) -> impl Iterator<Item = &'a RunSummary> {
        self.attempts[..self.len].iter().map(|attempts| self.run(attempts[0]))
    }

    pub(super) fn is_ever_disturbed(&self) -> bool {
        self.history.runs().iter().any(|run| !run.disturbed.jobs().is_empty())
    }

    /// Whether any night has a value of it.
    pub(super) fn is_measured(&self, series: &Series) -> bool {
        self.attempts[..self.len].iter().rev().flatten().any(|&run| series.number(run).is_some())
    }

    /// A series' values by conditions, the most recently measured last. A night that was measured
    /// again counts as the median of its samples.
    pub(crate) fn tracks<'s>(&self, series: &'s Series, across_parts: bool) -> Vec<Track<'s>> {
        let value = |run| match series.samples(run) {
            [] => series.number(run),
            _ => series.number(run).and_then(|_| median(&mut measurements(series, run))),
        };
        let stretch = |runs| series.stretch(runs).filter(|_| !series.has_samples());
        let unbroken = self.unbroken(across_parts, value, stretch);
        unbroken.unwrap_or_else(|| self.split(across_parts, value))
    }

    /// What [`Self::split`] gives, in a third of the memory, or in none where the series has the
    /// same values in one `stretch`. None if it has a gap.
    fn unbroken<'s>(
        &self,
        across_parts: bool,
        value: impl Fn(usize) -> Option<f64>,
        stretch: impl Fn(Range<usize>) -> Option<&'s [f64]>,
    ) -> Option<Vec<Track<'s>>> {
        let copied = |runs: &[usize]| {
            let mut values = Vec::with_capacity(runs.len());
            for &run in runs {
                values.push(value(run)?);
            }
            Some(Cow::Owned(values))
        };
        let with_values = |all: &Track| {
            let span = all.runs[0]..all.runs[0] + all.runs.len();
            let held = span.clone().eq(all.runs.iter().copied()).then(|| stretch(span)).flatten();
            let values = held.map(Cow::Borrowed).or_else(|| copied(&all.runs))?;
            let (nights, runs) = (all.nights.clone(), all.runs.clone());
            Some(Track {
                conditions: all.conditions.clone(),
                number: all.number,
                values,
                nights,
                runs,
            })
        };
        self.unbroken[usize::from(across_parts)].iter().map(with_values).collect()
    }

    fn split(
        &self,
        across_parts: bool,
        value: impl Fn(usize) -> Option<f64>,
    ) -> Vec<Track<'static>> {
        let (conditions, track_of) = &self.tracks[usize::from(across_parts)];
        let mut columns = vec![(Vec::new(), Vec::new(), Vec::new()); conditions.len()];
        for (night, attempts) in self.attempts[..self.len].iter().enumerate() {
            let newest = attempts.iter().find_map(|&run| Some((run, value(run)?)));
            let Some((run, value)) = newest else { continue };
            let (values, nights, runs) = &mut columns[track_of[run]];
            if values.is_empty() {
                let room = (self.len - night) / conditions.len();
                values.reserve(room);
                nights.reserve(room);
                runs.reserve(room);
            }
            values.push(value);
            nights.push(night);
            runs.push(run);
        }
        let used = columns.into_iter().enumerate().filter(|(_, (values, ..))| !values.is_empty());
        let mut tracks = Vec::from_iter(used.map(|(number, (values, nights, runs))| Track {
            conditions: conditions[number].clone(),
            number,
            values: values.into(),
            nights: nights.into(),
            runs: runs.into(),
        }));
        tracks.sort_by_key(|track| track.nights.last().copied());
        tracks
    }
}

/// A run's value and those of its confirmation runs.
pub(super) fn measurements(series: &Series, run: usize) -> Vec<f64> {
    let repeats = series.samples(run).iter().copied().filter(|sample| sample.is_finite());
    series.number(run).into_iter().chain(repeats).collect()
}

/// A field that a run does not know is no change: it keeps the last known, or else the first known.
fn number_conditions(history: &History, across_parts: bool) -> (Vec<Conditions>, Vec<usize>) {
    let mut current = Conditions::default();
    let mut learn = |run: &RunSummary| {
        if run.scheduled {
            let known = run.conditions.clone();
            current.device = known.device.filter(|_| !across_parts).or(current.device.take());
            current.power_mode = known.power_mode.or(current.power_mode.take());
            current.measurement = known.measurement.or(current.measurement.take());
        }
        current.clone()
    };
    history.runs().iter().rev().for_each(|run| drop(learn(run)));
    let mut distinct: Vec<Conditions> = Vec::new();
    let numbers = history.runs().iter().map(learn).map(|conditions| {
        distinct.iter().rposition(|known| *known == conditions).unwrap_or_else(|| {
            distinct.push(conditions);
            distinct.len() - 1
        })
    });
    let numbers = numbers.collect();
    (distinct, numbers)
}

#[cfg(test)]
mod tests {
    use eval_model::{Record, Timestamp};
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn shared_tracks_are_those_that_a_series_would_have_had(
            runs in prop::collection::vec((0..3u8, 0..12u8, prop::option::weighted(0.9, 0.0..9.0)), 0..12),
            len in 0..12usize,
        ) {
            let mut history = History::default();
            for (day, (device, workflow, _)) in (0..).zip(&runs) {
                let mut record = Record::new("s", Timestamp::from_second(day * 86_400).unwrap(), Vec::new());
                (record.machine.device, record.workflow_run) = (Some(device.to_string()), Some(workflow.to_string()));
                history.push(record);
            }
            let mut nights = Nights::of(&history);
            nights.rewind(len.min(nights.len()));
            let value = |run: usize| runs[run].2;
            for across_parts in [false, true] {
                let all = Vec::from_iter(runs.iter().map(|run| run.2.unwrap_or(f64::NAN)));
                let stretch = |runs| all.get(runs).filter(|it: &&[f64]| it.iter().all(|it| !it.is_nan()));
                match nights.unbroken(across_parts, value, stretch) {
                    Some(shared) => prop_assert_eq!(shared, nights.split(across_parts, value)),
                    None => prop_assert!(runs.iter().any(|run| run.2.is_none())),
                }
            }
        }
    }
}
