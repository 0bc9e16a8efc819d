//! One night's value against the level before it: what is worth repeating, and what repeats prove.

use super::evidence::tail;
use super::noise::{self, middle};
use super::series::{Change, detect};

/// The nights that a level needs before one night can be held against it.
const LEAST_NIGHTS: usize = 5;
/// The nights that give the level and its noise.
const NIGHTS: usize = 30;
/// How many noise units off a value must be when the noise is well known.
const NOISE_UNITS: f64 = 4.0;
/// Repeats share one night's state of the machine, so they prove nothing of a smaller share of the
/// level.
const LEAST_SIZE: f64 = 0.02;
/// With this, a confirmed step needs about 5 noise units among 100 series, and 9 among 10,000.
const SURPRISE_PER_NOISE_UNIT: f64 = 2.0;

/// A series' latest level, and how far a value must be from it to look like a step.
pub(crate) struct Usual<'a> {
    values: &'a [f64],
    /// 1 if higher is worse, -1 if lower is.
    worse: f64,
    level: f64,
    margin: f64,
}

impl<'a> Usual<'a> {
    /// The level that `earlier` ends on, if `value` looks like a step from it for the worse.
    pub(crate) fn left_by(earlier: &'a [f64], value: f64, worse: f64) -> Option<Self> {
        // Most values end here, before any level is fitted.
        Self::of(tail(earlier, LEAST_NIGHTS), worse)
            .filter(|near| near.excess(value) > near.margin / 4.0)?;
        let settled = detect(earlier).changes().last().map_or(0, |change| change.settled);
        let values = tail(earlier, (earlier.len() - settled).clamp(LEAST_NIGHTS, NIGHTS));
        Self::of(values, worse).filter(|usual| usual.is_left_by(value))
    }

    fn of(values: &'a [f64], worse: f64) -> Option<Self> {
        if values.len() < LEAST_NIGHTS {
            return None;
        }
        let level = middle(values);
        // A few nights can be calm by luck.
        let caution = 1.0 + LEAST_NIGHTS as f64 / values.len() as f64;
        let margin = (NOISE_UNITS * caution * noise::of(values)).max(LEAST_SIZE * level.abs());
        Some(Self { values, worse, level, margin })
    }

    /// At the level of the nights since a step that is too recent to have shown in this one.
    pub(super) fn since(self, nights: &[f64]) -> Self {
        Self { level: middle(nights), ..self }
    }

    /// Whether it takes a step for the worse to get from one of these levels to the other.
    pub(super) fn is_a_step(&self, from: f64, to: f64) -> bool {
        (to - from) * self.worse > self.margin
    }

    fn excess(&self, value: f64) -> f64 {
        (value - self.level) * self.worse
    }

    /// Whether `value` is beyond the margin, where the series has been on under a tenth of its
    /// nights.
    fn is_left_by(&self, value: f64) -> bool {
        let excess = self.excess(value);
        let visits =
            self.values.iter().filter(|&&earlier| self.excess(earlier) > excess * 0.75).count();
        excess > self.margin && visits * 10 < self.values.len()
    }

    /// The step at `night`, if that night's measurements agree on it and `later` nights bear it
    /// out.
    pub(super) fn confirmed(
        &self,
        night: usize,
        measurements: &[f64],
        later: &[f64],
    ) -> Option<Change> {
        let halfway = self.excess(middle(measurements)) / 2.0;
        let agree = measurements.len() > 1
            && measurements.iter().all(|&value| self.excess(value) > halfway);
        let mut held: Vec<f64> =
            later.iter().copied().filter(|&value| self.excess(value) > halfway).collect();
        // One night back may be a dip, unless it is the only one that followed.
        let is_back = later.len() > held.len() * 2
            || (later.len() > 1
                && tail(later, 2).iter().all(|&value| self.excess(value) <= halfway));
        held.extend(measurements);
        // Repeats do not average out the noise between nights, so only the distance counts.
        let noise = noise::of(self.values).max(noise::LEAST_NOISE * self.level.abs());
        let surprise = SURPRISE_PER_NOISE_UNIT * self.excess(middle(measurements)) / noise;
        let step = (agree && !is_back).then(|| Change::step(night, self.values, &held))?;
        let evidence = step.evidence * ((step.after - self.level) / (step.after - step.before));
        Some(Change { surprise, before: self.level, evidence, ..step })
    }
}
