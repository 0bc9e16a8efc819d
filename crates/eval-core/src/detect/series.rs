//! The lasting changes of one series.

use std::ops::{Range, RangeInclusive};

use eval_model::Shape;
use serde::Serialize;

use super::drift::{self, Ramp};
use super::evidence::{Evidence, LEAP_NIGHTS, NEAR, creeps, head, lasting_edges, tail};
use super::fit::Points;
use super::noise::{self, middle};

/// The values that a series needs before it is judged.
pub(super) const LEAST_NIGHTS: usize = 2 * LEAP_NIGHTS;
/// Two answers this close to each other are the same change.
pub(super) const SAME_CHANGE: usize = 5;

/// What [`detect`] makes of a series.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Detection {
    /// The series was not judged. This does not mean that it is steady.
    TooLittleHistory {
        /// How many values it has, without gaps.
        have: usize,
        /// How many it needs.
        need: usize,
    },
    /// Its lasting changes, oldest first; none if it is steady.
    Judged(Vec<Change>),
}

impl Detection {
    /// The changes; none if the series was not judged.
    pub fn changes(&self) -> &[Change] {
        match self {
            Self::Judged(changes) => changes,
            Self::TooLittleHistory { .. } => &[],
        }
    }
}

/// One lasting change. Positions are indices into the values given, gaps included.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Change {
    /// A step or a drift.
    pub shape: Shape,
    /// The last value at the old level.
    pub last_good: usize,
    /// The first value off the old level.
    pub first_bad: usize,
    /// The first value at the new level. For a step, this is `first_bad`.
    pub settled: usize,
    /// The old level.
    pub before: f64,
    /// The new level.
    pub after: f64,
    /// The noise between nights, as a standard deviation in the values' unit.
    pub noise: f64,
    /// The size in standard errors.
    pub evidence: f64,
    /// How hard it is to get by chance, on a logarithmic scale.
    #[serde(skip)]
    pub(super) surprise: f64,
    /// In a suite, the night on which it was raised, and the night that was then blamed.
    #[serde(skip)]
    pub(super) raised: Option<(usize, usize)>,
    /// Where else it may have begun.
    #[serde(skip)]
    pub(super) plausible: RangeInclusive<usize>,
}

impl Change {
    /// Whether a change blamed on `position` would be this one.
    pub(super) fn is_near(&self, position: usize) -> bool {
        (self.first_bad.saturating_sub(SAME_CHANGE)..=self.settled + SAME_CHANGE)
            .contains(&position)
    }

    /// Whether it has no clear first night.
    pub(super) fn is_gradual(&self) -> bool {
        self.shape == Shape::Drift || self.plausible.clone().count() > 2
    }

    /// The same change, with each position replaced by its entry in `positions`.
    pub(super) fn placed(self, positions: &[usize]) -> Self {
        Self {
            last_good: positions[self.last_good],
            first_bad: positions[self.first_bad],
            settled: positions[self.settled],
            // It may have begun on any night of a gap.
            plausible: positions[self.plausible.start() - 1] + 1..=positions[*self.plausible.end()],
            ..self
        }
    }
}

/// A change as it was first reported.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Alarm {
    /// The index of the newest value at that time.
    pub raised: usize,
    /// The change's `first_bad` at that time.
    pub blamed: usize,
}

/// Finds the lasting steps and drifts of one value a night, oldest first. NaN marks a gap.
///
/// ```
/// use owlet_eval_core::{Detection, detect};
///
/// let mut nights = vec![10.0, 10.1, 9.9, 10.0, 14.0, 10.1, 9.9, f64::NAN, 10.0, 10.1, 10.0];
/// nights.extend([11.0, 11.1, 10.9, 11.0, 11.1, 11.0, 10.9]);
/// let detection = detect(&nights);
/// let [step] = detection.changes() else { panic!("the spike is no change") };
/// assert_eq!((step.first_bad, step.before, step.after), (11, 10.0, 11.0));
///
/// assert!(matches!(detect(&nights[..4]), Detection::TooLittleHistory { have: 4, .. }));
/// ```
pub fn detect(values: &[f64]) -> Detection {
    let positions: Vec<usize> =
        (0..values.len()).filter(|&position| values[position].is_finite()).collect();
    if positions.len() < LEAST_NIGHTS {
        return Detection::TooLittleHistory { have: positions.len(), need: LEAST_NIGHTS };
    }
    let finite: Vec<f64> = positions.iter().map(|&position| values[position]).collect();
    let placed = changes(&finite, &noise::rescale(&finite))
        .into_iter()
        .map(|change| change.placed(&positions));
    Detection::Judged(placed.collect())
}

/// Runs [`detect`] on each night with the values up to that night, and lists each change once.
pub fn replay(values: &[f64]) -> Vec<Alarm> {
    let mut alarms: Vec<Alarm> = Vec::new();
    for night in (0..values.len()).filter(|&night| values[night].is_finite()) {
        for change in detect(&values[..=night]).changes() {
            if !alarms.iter().any(|alarm| change.is_near(alarm.blamed)) {
                alarms.push(Alarm { raised: night, blamed: change.first_bad });
            }
        }
    }
    alarms
}

/// The changes of `values`, which are on the working scale, with their levels as `raw` has them.
pub(super) fn changes(raw: &[f64], values: &[f64]) -> Vec<Change> {
    if raw.iter().all(|&value| value == raw[0]) {
        return Vec::new();
    }
    let points = Points { noise: noise::local(values), values: values.to_vec() };
    let mut edges = lasting_edges(&points);
    // A level that creeps is split in two, which can make it a drift but never a step.
    let creeping = edges.windows(2).filter(|level| creeps(&points.values[level[0]..level[1]]));
    let middles: Vec<usize> = creeping.map(|level| level[0].midpoint(level[1])).collect();
    edges.extend(&middles);
    edges.sort_unstable();
    if edges.len() <= 2 {
        return Vec::new();
    }
    let drifts = drift::find(&points, &edges);
    let series = Fitted { raw, points, edges };
    let changes = (1..series.edges.len() - 1).filter_map(|edge| {
        match drifts.iter().find(|(stair, _)| stair.contains(&edge)) {
            Some((stair, ramp)) => (stair.start == edge).then(|| series.drift(stair.clone(), ramp)),
            None => (!middles.contains(&series.edges[edge])).then(|| series.step(edge)),
        }
    });
    changes.filter(|change| change.before != change.after).collect()
}

/// A series without gaps, and the edges of its levels.
struct Fitted<'a> {
    raw: &'a [f64],
    points: Points,
    edges: Vec<usize>,
}

impl Fitted<'_> {
    fn step(&self, edge: usize) -> Change {
        let (start, proposed, end) = (self.edges[edge - 1], self.edges[edge], self.edges[edge + 1]);
        let values = &self.points.values;
        let (old, new) = (&values[start..proposed], &values[proposed..end]);
        // Each step keeps to its own half of a level, so steps stay in order.
        let starts = start.midpoint(proposed) + 1..proposed.midpoint(end) + 1;
        let (first_bad, plausible) =
            self.points.locate(starts, middle(tail(old, NEAR)), middle(head(new, NEAR)));
        let surprise = Evidence::of(old, new).surprise;
        let (old, new) =
            (tail(&self.raw[start..first_bad], NEAR), head(&self.raw[first_bad..end], NEAR));
        Change { surprise, plausible, ..Change::step(first_bad, old, new) }
    }

    fn drift(&self, stair: Range<usize>, ramp: &Ramp) -> Change {
        let Range { start, end } = drift::span(&self.points, &self.edges, &stair);
        let halfway = ramp.start.midpoint(ramp.end);
        let values = &self.points.values;
        // A drift that spans the series has no level at either end; its outermost nights stand in.
        let old = tail(&self.raw[start..(ramp.start + 1).max(start + 3)], NEAR);
        let new = head(&self.raw[ramp.end.min(end - 3)..end], NEAR);
        let earlier = tail(&values[start..(ramp.start + NEAR).min(halfway)], NEAR);
        let later = head(&values[ramp.end.saturating_sub(NEAR).max(halfway)..end], NEAR);
        Change {
            shape: Shape::Drift,
            settled: ramp.end,
            surprise: Evidence::of(earlier, later).surprise,
            plausible: ramp.start.saturating_sub(halfway - ramp.start) + 1..=halfway,
            ..Change::step(ramp.start + 1, old, new)
        }
    }
}

impl Change {
    /// A step between two groups of values, with no word on its chance.
    pub(super) fn step(first_bad: usize, old: &[f64], new: &[f64]) -> Self {
        let (before, after) = (middle(old), middle(new));
        let noise = noise::of_moves(noise::moves(old).chain(noise::moves(new)));
        let least_noise = noise::LEAST_NOISE * before.abs().max(after.abs());
        let standard_error =
            noise.max(least_noise) * (1.0 / old.len() as f64 + 1.0 / new.len() as f64).sqrt();
        Self {
            shape: Shape::Step,
            last_good: first_bad - 1,
            first_bad,
            settled: first_bad,
            before,
            after,
            noise,
            evidence: (after - before).abs() / standard_error,
            surprise: 0.0,
            raised: None,
            plausible: first_bad..=first_bad,
        }
    }
}
