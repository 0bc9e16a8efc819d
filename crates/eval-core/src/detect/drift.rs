//! Tells a slow drift from the staircase of steps that it first looks like.

use std::ops::Range;

use super::fit::{Points, STEP_COST, median_of_three};
use super::noise;

/// A quicker rise is a step.
const LEAST_NIGHTS: usize = 10;
/// How much better than a single step a ramp must fit, in squared noise units.
const RAMP_COST: f64 = 8.0;
/// How much worse than two steps it may fit, and still join them.
const JOIN_ALLOWANCE: f64 = 6.0;

/// Level, then a straight line, then level again.
#[derive(Debug, Clone, Copy)]
pub(super) struct Ramp {
    /// The last night on the old level.
    pub(super) start: usize,
    /// The first night on the new level.
    pub(super) end: usize,
    pub(super) before: f64,
    pub(super) rise: f64,
}

impl Ramp {
    fn at(&self, night: usize) -> f64 {
        self.before + self.rise * progress(night, self.start, self.end)
    }
}

/// The drifts among the steps at `edges[1..edges.len() - 1]`, each with the indices of its edges.
pub(super) fn find(points: &Points, edges: &[usize]) -> Vec<(Range<usize>, Ramp)> {
    let levels: Vec<f64> = edges.windows(2).map(|level| points.level(level[0]..level[1])).collect();
    let steps: Vec<usize> = (1..levels.len()).collect();
    let rises = |step: usize| levels[step] > levels[step - 1];
    let alike = steps.chunk_by(|&a, &b| rises(a) == rises(b));
    let mut stairs: Vec<_> = alike.map(|stair| stair[0]..stair[0] + stair.len()).collect();
    let mut drifts = Vec::new();
    while let Some(stair) = stairs.pop() {
        let (ramp, gain) = against_steps(points, edges, &levels, &stair);
        let jump = |step: usize| jump(points, edges[step]);
        let sharpest =
            stair.clone().max_by(|&a, &b| jump(a).total_cmp(&jump(b))).unwrap_or(stair.start);
        // A true step amid a drift keeps its own night, and so its own commits.
        let is_gradual = jump(sharpest) < ramp.rise.abs() / 2.0;
        if is_clear(&ramp, gain) && is_gradual {
            drifts.push((stair, ramp));
        } else {
            let rests = [stair.start..sharpest, sharpest + 1..stair.end];
            stairs.extend(rests.into_iter().filter(|rest| !rest.is_empty()));
        }
    }
    drifts
}

/// The best ramp across all the steps at `edges`, and how much better than they it fits.
pub(super) fn across(points: &Points, edges: &[usize]) -> (Ramp, f64) {
    let levels: Vec<f64> = edges.windows(2).map(|level| points.level(level[0]..level[1])).collect();
    against_steps(points, edges, &levels, &(1..levels.len()))
}

/// Whether one ramp explains the steps at `edges` about as well as they do, and none of them is a
/// jump that deserves its own night.
pub(super) fn explains(points: &Points, edges: &[usize]) -> bool {
    let (ramp, gain) = across(points, edges);
    let inner = &edges[1..edges.len() - 1];
    gain + JOIN_ALLOWANCE > 0.0
        && ramp.end - ramp.start >= LEAST_NIGHTS / 2
        && inner.iter().all(|&edge| jump(points, edge) < 0.75 * ramp.rise.abs())
}

/// Whether a ramp that fits so much better than steps is a drift.
pub(super) fn is_clear(ramp: &Ramp, gain: f64) -> bool {
    ramp.end - ramp.start >= LEAST_NIGHTS && gain > RAMP_COST
}

fn against_steps(
    points: &Points,
    edges: &[usize],
    levels: &[f64],
    stair: &Range<usize>,
) -> (Ramp, f64) {
    let nights = edges[stair.start - 1]..edges[stair.end];
    let level_loss = |level: usize| -> f64 {
        (edges[level]..edges[level + 1]).map(|night| points.loss(night, levels[level])).sum()
    };
    let as_steps = (stair.start - 1..stair.end).map(level_loss).sum::<f64>()
        + STEP_COST * (stair.len() - 1) as f64;
    let corners = (edges[stair.start] - 1, edges[stair.end - 1]);
    let outer_levels = (levels[stair.start - 1], levels[stair.end - 1]);
    let ramp = fit(points, span(points, edges, stair), corners, outer_levels);
    (ramp, as_steps - nights.map(|night| points.loss(night, ramp.at(night))).sum::<f64>())
}

/// The nights of a staircase's levels. At either end of the series, that includes those too few to
/// be one.
pub(super) fn span(points: &Points, edges: &[usize], stair: &Range<usize>) -> Range<usize> {
    let start = if stair.start == 1 { 0 } else { edges[stair.start - 1] };
    start..if stair.end == edges.len() - 1 { points.values.len() } else { edges[stair.end] }
}

/// The move from the three nights before `edge` to the three from it on.
fn jump(points: &Points, edge: usize) -> f64 {
    let after = &points.values[edge..points.values.len().min(edge + 3)];
    (noise::middle(after) - points.level(edge.saturating_sub(3)..edge)).abs()
}

/// The least-squares ramp over `nights` with spikes taken out, searched from the given corners.
fn fit(
    points: &Points,
    nights: Range<usize>,
    (start, end): (usize, usize),
    (first, last): (f64, f64),
) -> Ramp {
    let values = &points.values[nights.clone()];
    let mut smooth = values.to_vec();
    for (value, three) in smooth[1..].iter_mut().zip(values.windows(3)) {
        *value = median_of_three(three);
    }
    let reach = (last - first).abs();
    for value in &mut smooth {
        *value = value.clamp(first.min(last) - reach, first.max(last) + reach);
    }
    let sums = Sums::of(&smooth);
    let mut corners = (start - nights.start, end - nights.start);
    let mut best = sums.ramp(corners);
    let mut stride = (values.len() / 4).max(1);
    while stride > 0 {
        let (start, end) = corners;
        let earlier = |corner: usize| corner.saturating_sub(stride);
        let later = |corner: usize| (corner + stride).min(values.len() - 1);
        let tries = [
            (earlier(start), end),
            (later(start), end),
            (start, earlier(end)),
            (start, later(end)),
        ];
        let possible = tries.into_iter().filter(|(start, end)| start < end);
        let mut tried = possible.map(|next| (next, sums.ramp(next)));
        match tried.find(|(_, (explained, _))| *explained > best.0) {
            Some(better) => (corners, best) = better,
            None => stride /= 2,
        }
    }
    Ramp { start: best.1.start + nights.start, end: best.1.end + nights.start, ..best.1 }
}

/// Running sums of value and of night times value, which fit any ramp in constant time.
struct Sums(Vec<(f64, f64)>);

impl Sums {
    fn of(values: &[f64]) -> Self {
        let mut sums = vec![(0.0, 0.0)];
        for (night, value) in values.iter().enumerate() {
            sums.push((sums[night].0 + value, sums[night].1 + night as f64 * value));
        }
        Self(sums)
    }

    /// The best ramp with these corners, after the sum of squares that it explains.
    fn ramp(&self, (start, end): (usize, usize)) -> (f64, Ramp) {
        let count = self.0.len() - 1;
        let (total, first, last) = (self.0[count].0, self.0[start], self.0[end]);
        let (width, beyond, count) = ((end - start) as f64, (count - end) as f64, count as f64);
        let progress = (width - 1.0) / 2.0 + beyond;
        let squares = (width - 1.0) * (2.0 * width - 1.0) / (6.0 * width) + beyond;
        let products =
            (last.1 - first.1 - start as f64 * (last.0 - first.0)) / width + total - last.0;
        let covariance = products - progress * total / count;
        let rise = covariance / (squares - progress * progress / count);
        (rise * covariance, Ramp { start, end, before: (total - rise * progress) / count, rise })
    }
}

fn progress(night: usize, start: usize, end: usize) -> f64 {
    (night.clamp(start, end) - start) as f64 / (end - start) as f64
}
