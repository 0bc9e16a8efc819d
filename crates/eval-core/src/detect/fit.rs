//! Proposes where a series' level changes. It is generous: `evidence` has the last word.

use std::ops::{Range, RangeInclusive};

use super::noise::middle;

/// A night further than this many noise units from its level costs no more, so spikes are cheap.
const CAP: f64 = 2.5;
/// What a new level costs, in squared noise units.
pub(super) const STEP_COST: f64 = 14.0;
/// Bounds the work for each night.
const MOST_LEVELS: usize = 96;
/// A start that fits worse than the best by less than this is as plausible.
const DOUBT: f64 = 6.0;

/// A series on the working scale, with the noise around each night.
pub(super) struct Points {
    pub(super) values: Vec<f64>,
    pub(super) noise: Vec<f64>,
}

impl Points {
    /// How badly one night fits a level.
    pub(super) fn loss(&self, night: usize, level: f64) -> f64 {
        ((self.values[night] - level) / self.noise[night]).powi(2).min(CAP * CAP)
    }

    pub(super) fn level(&self, nights: Range<usize>) -> f64 {
        middle(&self.values[nights])
    }

    /// The edges of the cheapest run of levels, from 0 to the series' length.
    pub(super) fn edges(&self) -> Vec<usize> {
        let levels = self.candidate_levels();
        // For each level: the cheapest way to be on it now, and when that way entered it.
        let mut ways = vec![(0.0, 0); levels.len()];
        let mut best = (0.0, 0);
        let mut entered = Vec::with_capacity(self.values.len());
        for night in 0..self.values.len() {
            let switch = (best.0 + STEP_COST, night);
            best.0 = f64::INFINITY;
            for (way, &level) in ways.iter_mut().zip(&levels) {
                if switch.0 < way.0 {
                    *way = switch;
                }
                way.0 += self.loss(night, level);
                if way.0 < best.0 {
                    best = *way;
                }
            }
            entered.push(best.1);
        }
        let earlier = |&edge: &usize| Some(entered[edge.checked_sub(1)?]);
        let mut edges: Vec<usize> =
            std::iter::successors(Some(self.values.len()), earlier).collect();
        edges.reverse();
        edges
    }

    /// The medians of three nights, thinned to those that the noise lets one tell apart.
    fn candidate_levels(&self) -> Vec<f64> {
        let triples = self.values.rchunks_exact(3).zip(self.noise.iter().rev().step_by(3));
        let mut levels: Vec<_> =
            triples.map(|(three, &noise)| (median_of_three(three), noise)).collect();
        levels.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let mut spacing = 0.3;
        loop {
            levels.dedup_by(|next, kept| next.0 - kept.0 < spacing * next.1.min(kept.1));
            if levels.len() <= MOST_LEVELS {
                return levels.into_iter().map(|(level, _)| level).collect();
            }
            spacing *= 2.0;
        }
    }

    /// The night among `starts` on which `after` best takes over from `before`, and the nights
    /// that are about as plausible.
    pub(super) fn locate(
        &self,
        starts: Range<usize>,
        before: f64,
        after: f64,
    ) -> (usize, RangeInclusive<usize>) {
        let (mut cost, mut costs) = (0.0, Vec::new());
        for night in starts {
            costs.push((night, cost));
            // A night far from both levels leans to the nearer, which settles ties.
            let side = (self.values[night] - before.midpoint(after)) * (after - before);
            cost += self.loss(night, before) - self.loss(night, after) + side.signum() * 0.1;
        }
        let (best, least) =
            costs.iter().copied().min_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or_default();
        let mut plausible =
            costs.iter().filter(|(_, cost)| *cost < least + DOUBT).map(|&(night, _)| night);
        let first = plausible.next().unwrap_or(best);
        (best, first..=plausible.next_back().unwrap_or(first))
    }
}

pub(super) fn median_of_three(three: &[f64]) -> f64 {
    three[0].min(three[1]).max(three[0].max(three[1]).min(three[2]))
}
