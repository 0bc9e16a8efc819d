//! One series, or the median of a family, followed from night to night.

use std::sync::Arc;

use super::evidence::{NEAR, head, tail};
use super::fit::Points;
use super::noise::{self, LEAST_NOISE, middle};
use super::rarity::{self, Step};
use super::series::{self, Change, LEAST_NIGHTS};

/// The nights that give a first level.
pub(super) const FIRST_NIGHTS: usize = 5;
/// The earlier nights that show what a series does, and those that give its noise.
const PAST_NIGHTS: usize = 120;
const NOISE_NIGHTS: usize = 48;
/// A step has at least and at most so many nights when it is raised.
const STEP_NIGHTS: [usize; 2] = [3, 24];
const LEAST_SIZE: f64 = 0.005;
/// What a night on a disturbed GPU weighs.
const DISTURBED_WEIGHT: f64 = 1.0 / 3.0;
/// A level is looked back on once it has so many nights, and its ends are this far apart as a
/// size and in noise units.
const LOOK_NIGHTS: usize = 30;
const LOOK_SIZE: f64 = 0.01;
const LOOK_NOISE: f64 = 1.2;
/// What a change that is found so must prove, and more for each e-fold of series in the suite.
const LOOK_SURPRISE: [f64; 2] = [6.0, 2.0];

/// One cell's values of a metric, under one device, power mode and method.
pub(super) struct Member<'a> {
    pub(super) raw: &'a [f64],
    pub(super) nights: &'a Arc<Vec<usize>>,
    /// Whether the GPU was disturbed under each value; empty if it never was.
    pub(super) disturbed: &'a [bool],
}

/// Positions count its values, which are on the working scale.
#[derive(Default)]
pub(super) struct Line {
    /// These two may go on to nights that it has yet to reach.
    values: Vec<f64>,
    nights: Arc<Vec<usize>>,
    /// How far each value so far was from its level.
    pub(super) offs: Vec<f64>,
    /// The positions at which the GPU was disturbed.
    disturbed: Vec<usize>,
    /// The night of the newest value, if it and the two before it lean off the level.
    leaning: Option<usize>,
    /// Where the present level began.
    pub(super) start: usize,
    level: f64,
    pub(super) noise: f64,
    /// How many values it must have before it is looked back on again.
    next_look: usize,
}

/// A step that a line may have taken.
#[derive(Debug, Clone, Copy)]
pub(super) struct Onset {
    pub(super) night: usize,
    pub(super) size: f64,
    pub(super) surprise: f64,
    /// Whether it was found long after, by a fit of the whole level.
    pub(super) is_slow: bool,
}

impl Line {
    pub(super) fn len(&self) -> usize {
        self.offs.len()
    }

    pub(super) fn values(&self) -> &[f64] {
        &self.values[..self.len()]
    }

    pub(super) fn nights(&self) -> &[usize] {
        &self.nights[..self.len()]
    }

    /// Gives it the values that it is to go through, which begin with those that it has had.
    pub(super) fn expect(&mut self, values: Vec<f64>, nights: &Arc<Vec<usize>>) {
        self.offs.reserve(values.len() - self.len());
        (self.values, self.nights) = (values, Arc::clone(nights));
    }

    pub(super) fn next_night(&self) -> Option<usize> {
        self.nights.get(self.len()).copied()
    }

    /// [`Self::measure_from`] must follow.
    pub(super) fn correct(&mut self, at: usize, value: f64) {
        self.values[at] = value;
    }

    /// The position of its first value from that night on.
    pub(super) fn place(&self, night: usize) -> usize {
        self.nights().partition_point(|&earlier| earlier < night)
    }

    /// The position of that night's value, which is nearly always the newest.
    pub(super) fn position(&self, night: usize) -> Option<usize> {
        match self.nights().last()? {
            &last if last <= night => (last == night).then(|| self.len() - 1),
            _ => self.nights().binary_search(&night).ok(),
        }
    }

    /// For a line that expects no values.
    pub(super) fn push(&mut self, night: usize, value: f64, is_disturbed: bool) {
        self.values.push(value);
        Arc::make_mut(&mut self.nights).push(night);
        self.advance(is_disturbed);
    }

    /// Goes on to its next night.
    #[inline]
    pub(super) fn advance(&mut self, is_disturbed: bool) {
        if is_disturbed {
            self.disturbed.push(self.len());
        }
        self.offs.push(self.values[self.len()] - self.level);
        // Medians are most of the work, and settled ones hardly move.
        let len = self.len();
        if matches!(len, LEAST_NIGHTS | 20 | 26) || len.is_multiple_of(16) {
            self.noise = noise::of(tail(self.values(), NOISE_NIGHTS));
        }
        self.note_lean();
    }

    pub(super) fn is_disturbed(&self, at: usize) -> bool {
        self.disturbed.binary_search(&at).is_ok()
    }

    #[inline]
    fn note_lean(&mut self) {
        let noise = self.noise.max(LEAST_NOISE);
        let leans = matches!(self.offs[..], [.., a, b, newest] if (a + b + newest).abs() >= 3.0 * noise && newest.abs() >= noise);
        self.leaning =
            self.nights().last().copied().filter(|_| leans && self.len() >= LEAST_NIGHTS);
    }

    /// Lets the level follow the newest nights, less often as it gets older.
    #[inline]
    pub(super) fn follow_level(&mut self) {
        let age = self.len() - self.start;
        let every = ((age + 1).next_power_of_two() / 4).clamp(2, 16);
        if self.len() == FIRST_NIGHTS {
            self.begin_level(0);
        } else if self.len() > LEAST_NIGHTS && age & (every - 1) == 0 {
            self.level = middle(tail(&self.values()[self.start..], NEAR));
        }
    }

    /// Takes the values from `start` on as one level.
    pub(super) fn begin_level(&mut self, start: usize) {
        self.start = start;
        self.level = middle(tail(&self.values()[start..], NEAR));
        self.measure_from(start);
    }

    /// Goes back to the level that it had from `start` until `left`.
    pub(super) fn resume_level(&mut self, start: usize, left: usize) {
        self.start = start;
        self.level = middle(tail(&self.values()[start..left], NEAR));
        self.measure_from(left);
    }

    pub(super) fn measure_from(&mut self, from: usize) {
        for at in from..self.len() {
            self.offs[at] = self.values[at] - self.level;
        }
        self.note_lean();
    }

    /// Whether it can be judged, and is a noise unit off its level around that night.
    pub(super) fn leans_on(&self, night: usize) -> bool {
        self.leaning == Some(night)
    }

    /// The step that best explains its newest values, if that proves at least `least`.
    pub(super) fn newest_step(&self, least: f64) -> Option<Onset> {
        let earliest =
            (self.start + 2).max(FIRST_NIGHTS).max(self.len().saturating_sub(STEP_NIGHTS[1]));
        let (old, size) = self.sides(self.rough_start(earliest, least)?);
        let locate = |new: f64| {
            let values = self.values()[earliest..].to_vec();
            let noise = self.noise.max(LEAST_NOISE).max((new - old).abs() / 5.0);
            let points = Points { noise: vec![noise; values.len()], values };
            earliest + points.locate(0..self.len() - earliest, old, new).0
        };
        // A large step may follow a small lean, so the newest nights propose a level too.
        let mut starts = [old + size, middle(tail(self.values(), 2))].map(locate).to_vec();
        starts.dedup();
        let steps = starts.into_iter().filter_map(|at| self.step_at(at));
        steps.filter(|it| it.surprise >= least).max_by(|a, b| a.surprise.total_cmp(&b.surprise))
    }

    /// Since when it has leant tonight's way, by a cheap score whose bounds are generous. This
    /// spares nearly every series the full test.
    fn rough_start(&self, earliest: usize, least: f64) -> Option<usize> {
        const MOST_UNITS: f64 = 3.0;
        const MOST_PER_NIGHT: f64 = 8.0;
        let per_unit = self.offs.last()?.signum() / self.noise.max(LEAST_NOISE);
        let (mut units, mut total) = (0.0, 0.0);
        let mut best = (least.min(24.0), None);
        for (at, nights) in (earliest..self.len()).rev().zip(1..) {
            units += (self.offs[at] * per_unit).clamp(-MOST_UNITS, MOST_UNITS);
            total += self.offs[at];
            if units < -1.0 {
                break;
            }
            let nights = f64::from(nights);
            let trust = || rarity::trust_in_size(total / nights, self.noise);
            if units * units > best.0 * nights && nights * MOST_PER_NIGHT * trust() >= least {
                best = (units * units / nights, Some(at));
            }
        }
        best.1
    }

    /// The level before `at`, and how far the values since are from it.
    fn sides(&self, at: usize) -> (f64, f64) {
        let old = middle(tail(&self.values()[self.start..at], NEAR));
        (old, middle(&self.values()[at..]) - old)
    }

    /// How far it has moved since that night. None unless its level has values on both sides.
    pub(super) fn move_since(&self, night: usize) -> Option<f64> {
        let at = self.place(night);
        (self.start + 2 <= at && at < self.len()).then(|| self.sides(at).1)
    }

    /// The step that begins at that position, if its newest value still shows it.
    pub(super) fn step_at(&self, at: usize) -> Option<Onset> {
        if at < self.start + 2 || at + STEP_NIGHTS[0] > self.len() {
            return None;
        }
        let (old, size) = self.sides(at);
        if size.abs() < LEAST_SIZE || (self.values()[self.len() - 1] - old) / size < 0.5 {
            return None;
        }
        // Where the old level was as disturbed, that explains nothing.
        let earlier = at.saturating_sub(NEAR)..at;
        let was_calm =
            2 * earlier.clone().filter(|&it| self.is_disturbed(it)).count() <= earlier.len();
        let night = |at: usize| {
            (
                self.values()[at] - old,
                if self.is_disturbed(at) && was_calm { DISTURBED_WEIGHT } else { 1.0 },
            )
        };
        let step = Step { past: tail(&self.offs[..at], PAST_NIGHTS), noise: self.noise, size };
        let surprise = step.surprise((at..self.len()).map(night));
        Some(Onset { night: self.nights()[at], size, surprise, is_slow: false })
    }

    /// Now and then, fits the whole level to find what is too slow or too faint for a few nights
    /// to show, in a suite of so many series.
    pub(super) fn look_back(&mut self, series: usize) -> Option<Onset> {
        let is_due = self.len() >= self.next_look.max(self.start + LOOK_NIGHTS);
        is_due.then(|| self.fit_level(series))?
    }

    #[cold]
    fn fit_level(&mut self, series: usize) -> Option<Onset> {
        let level = &self.values[self.start..self.len()];
        self.next_look = self.len() + level.len() / 4;
        let [first, last] =
            [head(level, NEAR.min(level.len() / 2)), tail(level, NEAR / 2)].map(middle);
        if (last - first).abs() < (self.noise * LOOK_NOISE).max(LOOK_SIZE) {
            return None;
        }
        let least = LOOK_SURPRISE[0] + LOOK_SURPRISE[1] * (series as f64).ln();
        let stands = |it: &Change| it.surprise >= least && it.first_bad + NEAR / 2 <= level.len();
        let change = series::changes(level, level).into_iter().find(stands)?;
        Some(Onset {
            night: self.nights()[self.start + change.first_bad.midpoint(change.settled)],
            size: change.after - change.before,
            surprise: change.surprise,
            is_slow: true,
        })
    }
}
