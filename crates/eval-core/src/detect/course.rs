//! The course that some series took around the steps of one cause: one step, or a drift.

use eval_model::Shape;

use super::drift;
use super::fit::Points;
use super::line::Onset;
use super::noise::{self, LEAST_NOISE, middle};
use super::series::SAME_CHANGE;

/// A ramp's first nights are lost in the noise, so it is blamed from this share of its length on.
const RAMP_FOOT: f64 = 0.15;

pub(super) struct Course<'a> {
    steps: &'a [Onset],
    nights: Vec<usize>,
    points: Points,
    /// The edges of its levels, from 0 to its length.
    edges: Vec<usize>,
}

/// When a cause acted, in nights.
pub(super) struct Outline {
    pub(super) shape: Shape,
    pub(super) began: usize,
    pub(super) settled: usize,
    /// The first and the last night on which it may have begun.
    pub(super) plausible: [usize; 2],
}

impl<'a> Course<'a> {
    /// The median, by night, of the series' distances from their old levels. None if a level
    /// would have no night.
    pub(super) fn of(mut offs: Vec<(usize, f64)>, steps: &'a [Onset]) -> Option<Self> {
        offs.sort_by_key(|&(night, _)| night);
        let all: Vec<f64> = offs.iter().map(|&(_, off)| off).collect();
        let (mut nights, mut values, mut rest) = (Vec::new(), Vec::new(), &all[..]);
        for same in offs.chunk_by(|a, b| a.0 == b.0) {
            nights.push(same[0].0);
            values.push(middle(rest.split_off(..same.len())?));
        }
        let inner = steps.iter().map(|step| nights.partition_point(|&it| it < step.night));
        let edges: Vec<_> = [0].into_iter().chain(inner).chain([nights.len()]).collect();
        let noise = vec![noise::of(&values).max(LEAST_NOISE); values.len()];
        let points = Points { values, noise };
        edges.is_sorted_by(|a, b| a < b).then_some(Self { steps, nights, points, edges })
    }

    /// Whether one ramp explains its steps about as well as they do.
    pub(super) fn is_one_ramp(&self) -> bool {
        drift::explains(&self.points, &self.edges)
    }

    pub(super) fn outline(&self) -> Outline {
        let Self { steps, nights, points, edges } = self;
        let (ramp, gain) = drift::across(points, edges);
        let (at, end) = (edges[1], edges[2]);
        if steps.len() > 1 || drift::is_clear(&ramp, gain) {
            let foot = ramp.start + 1 + ((ramp.end - ramp.start) as f64 * RAMP_FOOT) as usize;
            // What one quick step showed cannot have begun long before it.
            let is_quick = matches!(steps, [only] if !only.is_slow);
            let first = if is_quick { foot.max(at.saturating_sub(SAME_CHANGE)) } else { foot };
            let [began, settled] = [first.min(ramp.end), ramp.end].map(|at| nights[at]);
            let plausible = [began, nights[ramp.start.midpoint(ramp.end)].max(began)];
            return Outline { shape: Shape::Drift, began, settled, plausible };
        }
        let near =
            at.saturating_sub(SAME_CHANGE).max(1)..(at + SAME_CHANGE + 1).min(end - 1).max(at + 1);
        let (first, plausible) = points.locate(near, points.level(0..at), points.level(at..end));
        let plausible = [*plausible.start(), *plausible.end()].map(|at| nights[at]);
        Outline { shape: Shape::Step, began: nights[first], settled: nights[first], plausible }
    }
}
