//! Which runs count as nights, and which nights may be compared with each other.

use std::collections::HashMap;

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
}

/// The values of one series under one device, power mode and method.
#[derive(Debug, Default)]
pub(crate) struct Track {
    pub(crate) conditions: Conditions,
    /// The same for all tracks under these conditions.
    pub(super) number: usize,
    pub(crate) values: Vec<f64>,
    /// The night of each value.
    pub(super) nights: Vec<usize>,
    /// The run of each value.
    pub(crate) runs: Vec<usize>,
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
        Self { history, len: attempts.len(), attempts, tracks }
    }

    /// Makes it so that only the first `len` nights have happened.
    pub(super) fn rewind(&mut self, len: usize) {
        self.len = len;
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
    pub(crate) fn tracks(&self, series: &Series, across_parts: bool) -> Vec<Track> {
        let (conditions, track_of) = &self.tracks[usize::from(across_parts)];
        let mut tracks: Vec<Track> = conditions.iter().map(|_| Track::default()).collect();
        for (night, attempts) in self.attempts[..self.len].iter().enumerate() {
            let newest = attempts.iter().find_map(|&run| Some((run, series.number(run)?)));
            let Some((run, mut value)) = newest else { continue };
            if !series.samples(run).is_empty() {
                value = median(&mut measurements(series, run)).unwrap_or(value);
            }
            let track = &mut tracks[track_of[run]];
            if track.values.is_empty() {
                track.conditions.clone_from(&conditions[track_of[run]]);
                track.number = track_of[run];
                let room = (self.len - night) / conditions.len();
                track.values.reserve(room);
                track.nights.reserve(room);
                track.runs.reserve(room);
            }
            track.values.push(value);
            track.nights.push(night);
            track.runs.push(run);
        }
        tracks.retain(|track| !track.values.is_empty());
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
