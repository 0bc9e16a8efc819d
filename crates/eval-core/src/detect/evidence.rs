//! Tests each proposed step, and keeps those that are large, lasting and hard to get by chance.

use std::sync::LazyLock;

use super::fit::Points;
use super::noise;
use super::rarity::{LEAST_SURPRISE, Step};

/// The nights that the first level needs.
const FIRST_NIGHTS: usize = 6;
/// The nights that the newest level needs.
const LAST_NIGHTS: usize = 4;
/// A level that is left sooner than this was an excursion.
pub(super) const LASTING_NIGHTS: usize = 7;
/// A level at least [`LEAP`] away from its neighbours needs only this many nights, first or not.
pub(super) const LEAP_NIGHTS: usize = 5;
const LEAP: f64 = 0.15;
/// A newest step of this size may pass by its rarity, and one of twice that a night early.
const UNHEARD_OF: f64 = 0.25;
/// The nights on either side that a test reads.
const WINDOW: usize = 60;
/// The nights on either side that give a step's size.
pub(super) const NEAR: usize = 30;
/// The least size, as a share of the level.
const LEAST_SIZE: f64 = 0.005;
/// The least size in noise units. Real series wander by less than this.
const LEAST_CLARITY: f64 = 1.2;
/// Nor can a step of fewer noise units be fully trusted.
const FULL_CLARITY: f64 = 4.0;
/// The least score, on the scale of minus the logarithm of a probability.
const LEAST_SCORE: f64 = 13.5;
/// The most that one night adds to the score by fitting its own level better than the other.
const FAR_NIGHT: f64 = 2.0;
/// A step under this share of the level needs a higher score, as machines shift by so much.
const SMALL_SIZE: f64 = 0.04;
/// So does a step from a level with fewer nights than this, whose spikes are yet unseen.
const KNOWN_NIGHTS: usize = 12;
/// Neighbouring nights are alike, so those beyond this many on each side count for less.
const FRESH_NIGHTS: usize = 15;
/// What the score loses for each night too few or too many.
const NIGHT_DISCOUNT: f64 = 0.4;
/// A level whose ends are clearly this far apart has drifted. Real series wander by less.
const CREEP_SIZE: f64 = 0.08;

/// What speaks for one step, on the working scale.
#[derive(Debug, Clone, Copy)]
pub(super) struct Evidence {
    size: f64,
    noise: f64,
    score: f64,
    /// A warier score, which is held against the size of a suite. It discounts a step that wander
    /// could explain, and counts distance only if there is room between the levels.
    pub(super) surprise: f64,
}

impl Evidence {
    pub(super) fn of(before: &[f64], after: &[f64]) -> Self {
        let (near_before, near_after) = (tail(before, NEAR), head(after, NEAR));
        let size = shift(&sorted(near_before), &sorted(near_after));
        let moves = noise::moves(near_before).chain(noise::moves(near_after));
        let noise = noise::of_moves(moves).max(noise::LEAST_NOISE);
        let upwards = |values: &[f64]| {
            sorted(&values.iter().map(|value| value * size.signum()).collect::<Vec<_>>())
        };
        let (low, high) = (upwards(tail(before, WINDOW)), upwards(head(after, WINDOW)));
        let (order, distance) = (split_surprise(&low, &high), distance(&low, &high, noise));
        let smallness = (SMALL_SIZE / size.abs()).ln().max(0.0);
        let youth = KNOWN_NIGHTS.saturating_sub(before.len()) as f64;
        let repetition = low.len().min(high.len()).saturating_sub(FRESH_NIGHTS) as f64;
        let score = order + distance - 2.0 * smallness - NIGHT_DISCOUNT * (youth + repetition);
        let room = ((quantile(&high, 0.1) - quantile(&low, 0.9)) / noise).clamp(0.0, 1.0);
        let surprise =
            order * (size.abs() / noise / FULL_CLARITY).min(1.0) + room * distance / FAR_NIGHT;
        Self { size, noise, score, surprise }
    }

    /// At least 1 if the step meets every requirement.
    fn strength(&self) -> f64 {
        let size = self.size.abs();
        (size / LEAST_SIZE).min(size / self.noise / LEAST_CLARITY).min(self.score / LEAST_SCORE)
    }
}

/// The edges of the levels that last, with steps between them that stand the test. Nights before
/// the first edge and from the last on are too few to be a level.
pub(super) fn lasting_edges(points: &Points) -> Vec<usize> {
    let mut edges = points.edges();
    absorb_excursions(points, &mut edges);
    if edges.len() > 2 && edges[1] < FIRST_NIGHTS {
        let size =
            points.level(0..edges[1]) - points.level(edges[1]..edges[2].min(edges[1] + NEAR));
        if !is_leap(edges[1], size.abs()) {
            edges.remove(0);
        }
    }
    let is_plain = |edges: &[usize]| match edges {
        &[.., start, edge, end] => {
            is_unheard_of(&points.values[start..edge], &points.values[edge..end])
        }
        _ => false,
    };
    if edges.len() > 2
        && points.values.len() - edges[edges.len() - 2] < LAST_NIGHTS
        && !is_plain(&edges)
    {
        edges.pop();
    }
    let strength = |edges: &[usize], step: usize| {
        let level = |number: usize| &points.values[edges[number]..edges[number + 1]];
        let strength = Evidence::of(level(step), level(step + 1)).strength();
        if strength < 1.0 && step + 3 == edges.len() && is_plain(edges) { 1.0 } else { strength }
    };
    let mut strengths: Vec<f64> = (0..edges.len() - 2).map(|step| strength(&edges, step)).collect();
    let find_weakest = |strengths: &[f64]| {
        let weak = (0..strengths.len()).filter(|&step| strengths[step] < 1.0);
        weak.min_by(|&a, &b| strengths[a].total_cmp(&strengths[b]))
    };
    while let Some(weakest) = find_weakest(&strengths) {
        strengths.remove(weakest);
        edges.remove(weakest + 1);
        for step in weakest.saturating_sub(1)..(weakest + 1).min(strengths.len()) {
            strengths[step] = strength(&edges, step);
        }
    }
    edges
}

/// Whether the newest level is so far beyond what the series has done that a few nights prove it.
fn is_unheard_of(before: &[f64], after: &[f64]) -> bool {
    let old = noise::middle(tail(before, NEAR));
    let size = noise::middle(after) - old;
    let least_size = if after.len() < LAST_NIGHTS { 2.0 * UNHEARD_OF } else { UNHEARD_OF };
    let past: Vec<f64> = tail(before, WINDOW).iter().map(|value| value - old).collect();
    let step = Step { past: &past, noise: noise::of(&past), size };
    size.abs() >= least_size
        && after.len() + 1 >= LAST_NIGHTS
        && step.surprise(after.iter().map(|value| (value - old, 1.0))) >= LEAST_SURPRISE
}

/// Whether a level's ends are far apart with its middle between them, though no step stands the
/// test.
pub(super) fn creeps(level: &[f64]) -> bool {
    if level.len() < 3 * NEAR {
        return false;
    }
    let (first, last) = (head(level, NEAR), tail(level, NEAR));
    let (start, end) = (noise::middle(first), noise::middle(last));
    let is_clear = |ends: Evidence| ends.size.abs() >= CREEP_SIZE && ends.strength() >= 2.0;
    (end - start).abs() >= CREEP_SIZE
        && (noise::middle(&level[NEAR..level.len() - NEAR]) - start.midpoint(end)).abs()
            < (end - start).abs() / 4.0
        && is_clear(Evidence::of(first, last))
}

/// Joins each short inner level, shortest first, to the neighbour that it is nearer to.
fn absorb_excursions(points: &Points, edges: &mut Vec<usize>) {
    for length in 1..LASTING_NIGHTS {
        let mut inner = 1;
        while inner + 2 < edges.len() {
            let (start, end) = (edges[inner], edges[inner + 1]);
            if end - start > length {
                inner += 1;
                continue;
            }
            let level = points.level(start..end);
            let before = points.level(edges[inner - 1].max(start.saturating_sub(NEAR))..start);
            let after = points.level(end..edges[inner + 2].min(end + NEAR));
            let (from_before, from_after) = ((level - before).abs(), (level - after).abs());
            if is_leap(end - start, from_before.min(from_after)) {
                inner += 1;
            } else {
                edges.remove(if from_before < from_after { inner } else { inner + 1 });
            }
        }
    }
}

fn is_leap(nights: usize, size: f64) -> bool {
    nights >= LEAP_NIGHTS && size >= LEAP
}

/// The typical distance between matching quantiles, which a flip between two modes hardly moves.
fn shift(before: &[f64], after: &[f64]) -> f64 {
    let shares = [0.15, 0.3, 0.5, 0.7, 0.85];
    noise::middle(&shares.map(|share| quantile(after, share) - quantile(before, share)))
}

/// How unlikely shuffled nights are to fall so unevenly about the best dividing line: Fisher's
/// exact test. It assumes nothing of the noise, so earlier spikes and a second mode count against
/// it.
fn split_surprise(low: &[f64], high: &[f64]) -> f64 {
    let mut most: f64 = 0.0;
    let mut low_under = 0;
    for (high_under, &line) in high.iter().enumerate() {
        if high_under > 0 && high[high_under - 1] == line {
            continue;
        }
        low_under += low[low_under..].iter().take_while(|&&value| value < line).count();
        if low_under * high.len() > high_under * low.len() {
            let ways = ln_choose(low.len(), low_under) + ln_choose(high.len(), high_under);
            most = most.max(ln_choose(low.len() + high.len(), low_under + high_under) - ways);
        }
    }
    most
}

/// Order alone does not tell a near miss from a leap. This is how much better the nights fit their
/// own level than the other, under heavy-tailed noise, on the side where that is less clear.
fn distance(low: &[f64], high: &[f64], noise: f64) -> f64 {
    let misfit = |value: f64, level: f64| ((value - level) / (2.0 * noise)).powi(2).ln_1p() / 2.0;
    let gain = |values: &[f64], other: &[f64]| -> f64 {
        let (own, other) = (quantile(values, 0.5), quantile(other, 0.5));
        let gains = values.iter().map(|&value| misfit(value, other) - misfit(value, own));
        gains.map(|gain| gain.clamp(-FAR_NIGHT, FAR_NIGHT)).sum()
    };
    gain(low, high).min(gain(high, low))
}

fn ln_choose(all: usize, chosen: usize) -> f64 {
    static LN_FACTORIAL: LazyLock<Vec<f64>> = LazyLock::new(|| {
        let mut table = vec![0.0];
        for number in 1..=2 * WINDOW {
            table.push(table[number - 1] + (number as f64).ln());
        }
        table
    });
    LN_FACTORIAL[all] - LN_FACTORIAL[chosen] - LN_FACTORIAL[all - chosen]
}

fn quantile(sorted: &[f64], share: f64) -> f64 {
    let place = share * (sorted.len() - 1) as f64;
    let (below, above) = (sorted[place as usize], sorted[place.ceil() as usize]);
    below + (above - below) * place.fract()
}

fn sorted(values: &[f64]) -> Vec<f64> {
    let mut values = values.to_vec();
    values.sort_unstable_by(f64::total_cmp);
    values
}

pub(super) fn head(values: &[f64], most: usize) -> &[f64] {
    &values[..most.min(values.len())]
}

pub(super) fn tail<T>(values: &[T], most: usize) -> &[T] {
    &values[values.len().saturating_sub(most)..]
}
