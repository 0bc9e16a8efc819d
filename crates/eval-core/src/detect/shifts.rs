//! The changes of one metric of one cell, placed among a history's runs.

use std::ops::RangeInclusive;

use eval_model::numbers::count;
use eval_model::{Better, FieldChange, MoveKind, Series, Shape, Shift, Threshold};

use super::modes::Alternation;
use super::nights::{Nights, Track, measurements};
use super::pools::{Member, Moved};
use super::repeats::Repeats;
use super::series::{Change, LEAST_NIGHTS};
use super::standing::Standing;
use super::sudden::Usual;
use crate::compare::is_compared;

/// The nights after a change on which a disturbed GPU may explain it.
const FIRST_NIGHTS: usize = 10;

/// How one metric is read.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Reading {
    /// 1 if higher is worse, -1 if lower is; none without a direction.
    pub(crate) worse: Option<f64>,
    pub(crate) across_parts: bool,
}

impl Reading {
    /// None for a metric that is never judged.
    pub(crate) fn of(series: &Series, threshold: Option<&Threshold>) -> Option<Self> {
        if series.is_exact() || !threshold.is_none_or(is_compared) {
            return None;
        }
        let inferred = match series.better {
            Some(Better::Higher) => Some(true),
            Some(Better::Lower) => Some(false),
            _ => None,
        };
        let higher_is_better = threshold.and_then(|own| own.higher_is_better).or(inferred);
        Some(Self {
            worse: higher_is_better.map(|higher| if higher { -1.0 } else { 1.0 }),
            across_parts: threshold.is_some_and(|threshold| threshold.across_parts),
        })
    }
}

/// One metric of one cell.
pub(super) struct Subject<'a> {
    pub(super) key: &'a str,
    pub(super) metric: &'a str,
    pub(super) series: &'a Series,
    pub(super) reading: Reading,
    pub(super) tracks: Vec<Track<'a>>,
    /// What each track has done, once its pool is judged.
    moved: Vec<Moved>,
}

/// A shift that has yet to join a finding.
pub(super) struct Candidate {
    pub(super) shift: Shift,
    pub(super) shape: Shape,
    /// Runs.
    pub(super) last_good: usize,
    pub(super) first_bad: usize,
    /// Nights.
    pub(super) began: usize,
    pub(super) settled: usize,
    /// When it was raised, and the night that was then blamed.
    pub(super) raised: (usize, usize),
    pub(super) plausible: RangeInclusive<usize>,
    /// For two modes, the field that tells them apart.
    pub(super) field: Option<FieldChange>,
    pub(super) surprise: f64,
}

impl Candidate {
    fn new(shift: Shift, change: &Change, track: &Track) -> Self {
        let placed = change.clone().placed(&track.nights);
        Self {
            shift,
            shape: change.shape,
            last_good: track.runs[change.last_good],
            first_bad: track.runs[change.first_bad],
            began: placed.first_bad,
            settled: placed.settled,
            raised: change.raised.unwrap_or((placed.first_bad, placed.first_bad)),
            plausible: placed.plausible,
            field: None,
            surprise: change.surprise,
        }
    }
}

impl<'a> Subject<'a> {
    pub(super) fn new(
        nights: &Nights,
        key: &'a str,
        metric: &'a str,
        series: &'a Series,
        threshold: Option<&Threshold>,
    ) -> Option<Self> {
        let reading = Reading::of(series, threshold)?;
        let tracks = nights.tracks(series, reading.across_parts);
        let moved = tracks.iter().map(|_| Moved::default()).collect();
        (!tracks.is_empty()).then_some(Self { key, metric, series, reading, tracks, moved })
    }

    /// Its tracks that are long enough to judge, each with what a pool's must have in common.
    pub(super) fn members(&mut self) -> impl Iterator<Item = ((usize, bool), Member<'_, 'a>)> {
        let (key, higher_is_worse) = (self.key, self.reading.worse != Some(-1.0));
        let tracks = self.tracks.iter_mut().zip(&mut self.moved);
        tracks.filter(|(track, _)| track.values.len() >= LEAST_NIGHTS).map(move |(track, moved)| {
            ((track.number, higher_is_worse), Member { key, higher_is_worse, track, moved })
        })
    }

    /// Adds its changes to `found`, and tells whether it has enough history under today's
    /// conditions.
    pub(super) fn examine(
        &self,
        nights: &Nights,
        standing: &Standing,
        found: &mut Vec<Candidate>,
    ) -> bool {
        let of_track =
            |(track, moved): (&Track, &Moved)| self.with_confirmed(track, &moved.changes);
        let changes: Vec<_> = self.tracks.iter().zip(&self.moved).map(of_track).collect();
        for (number, track) in self.tracks.iter().enumerate() {
            for (position, (change, confirmed)) in changes[number].iter().enumerate() {
                let mut shift = self.shift(change, *confirmed);
                shift.disturbed = self.disturbance(nights, &track.runs[change.first_bad..]);
                standing.settle(&self.tracks, &changes, (number, position), &mut shift);
                found.push(Candidate::new(shift, change, track));
            }
            if let Some(Alternation { change, field, has_ended }) = &self.moved[number].alternation
            {
                let mut shift = self.shift(change, false);
                standing.settle_alternation(*has_ended, &mut shift);
                found.push(Candidate {
                    field: field.clone(),
                    ..Candidate::new(shift, change, track)
                });
            }
        }
        self.tracks.last().is_some_and(|track| track.values.len() >= LEAST_NIGHTS)
    }

    /// The detected changes and the steps that only repeats prove so far, each with whether repeats
    /// agreed.
    fn with_confirmed(&self, track: &Track, detected: &[Change]) -> Vec<(Change, bool)> {
        let mut changes: Vec<_> = detected.iter().map(|change| (change.clone(), false)).collect();
        let Some(worse) = self.reading.worse.filter(|_| self.series.has_samples()) else {
            return changes;
        };
        let runs = track.runs.iter().copied().enumerate();
        for (night, run) in runs.filter(|&(_, run)| !self.series.samples(run).is_empty()) {
            let usual = Usual::left_by(&track.values[..night], track.values[night], worse);
            if let Some(usual) = usual {
                let measured = measurements(self.series, run);
                Repeats { values: &track.values, night, measured, worse }
                    .confirm(usual, &mut changes);
            }
        }
        changes
    }

    fn disturbance(&self, nights: &Nights, since: &[usize]) -> Option<String> {
        let first = &since[..since.len().min(FIRST_NIGHTS)];
        let mut causes = first.iter().filter_map(|&run| nights.run(run).disturbed.cell(self.key));
        let why = causes.next()?;
        Some(format!(
            "on {} of its first {}, {why}",
            causes.count() + 1,
            count(first.len(), "night")
        ))
    }

    fn shift(&self, change: &Change, confirmed: bool) -> Shift {
        let mut shift = Shift::new(self.key, self.metric, change.before, change.after);
        shift.unit.clone_from(&self.series.unit);
        (shift.noise, shift.evidence, shift.confirmed) = (change.noise, change.evidence, confirmed);
        shift.is_gradual = change.is_gradual();
        shift.kind = match self.reading.worse {
            Some(worse) if (change.after - change.before) * worse > 0.0 => MoveKind::Regression,
            Some(_) => MoveKind::Improvement,
            None => MoveKind::Change,
        };
        shift
    }
}
