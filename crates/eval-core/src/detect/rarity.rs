//! Weighs each night of a step by how rarely its series has gone so far.

use super::noise::{self, LEAST_NOISE};

/// What any step must prove, even in a suite of one series.
pub(super) const LEAST_SURPRISE: f64 = 10.0;
/// The noise is taken to be Student's t with so many degrees of freedom.
const FREEDOM: f64 = 4.0;
/// An earlier night that went this share of a step counts against it.
const AS_FAR: f64 = 0.55;
/// One spike says little of whether such a level would last.
const LONE_SPIKE: f64 = 0.25;
/// A move up to this size may just not have come up yet. A larger one is rare in any series.
const ORDINARY_SIZE: f64 = 0.12;
/// Machines shift by this much for nights on end.
const SMALL_SIZE: f64 = 0.035;
/// A night back at the old level may take away as much as this many nights add.
const DISSENT: f64 = 2.0;
/// What each night costs, since neighbouring nights are alike.
const NIGHT_COST: f64 = 0.1;

/// A step that is to be weighed. Sizes are on the working scale.
pub(super) struct Step<'a> {
    /// How far earlier nights were from their levels.
    pub(super) past: &'a [f64],
    pub(super) noise: f64,
    pub(super) size: f64,
}

impl Step<'_> {
    /// The evidence, on the scale of minus the logarithm of a probability. Each night since the
    /// step comes as its distance from the old level, and its weight.
    pub(super) fn surprise(&self, nights: impl ExactSizeIterator<Item = (f64, f64)>) -> f64 {
        let (count, most) = (nights.len() as f64, self.most_per_night());
        let noise = self.noise.max(LEAST_NOISE);
        let spread = |off: f64| FREEDOM + (off / noise).powi(2);
        // The old level is itself in doubt after a short past.
        let past = self.past.len() as f64;
        let trust = past / (past + count / 2.0);
        let gain = |(off, weight): (f64, f64)| {
            // A night beyond either level speaks for it no less than one on it.
            let off = (off / self.size).clamp(0.0, 1.0) * self.size;
            let better_fit = (FREEDOM + 1.0) / 2.0 * (spread(off) / spread(off - self.size)).ln();
            weight * (trust * better_fit).clamp(-DISSENT * most, most)
        };
        // More nights than the past has say no more about what the past would have done.
        let known = (past / count).min(1.0);
        known * (nights.map(gain).sum::<f64>() - NIGHT_COST * (count - 2.0))
    }

    fn most_per_night(&self) -> f64 {
        let visits = self.past.iter().filter(|&off| off / self.size > AS_FAR).count();
        // A level that has followed a second mode hides its visits, but not the jumps to and fro.
        let is_alike = |jump: &f64| (0.75..1.33).contains(&(jump / self.size.abs()));
        let seen = match visits.max(noise::moves(self.past).filter(is_alike).count() / 2) {
            1 => LONE_SPIKE,
            visits => visits as f64,
        };
        let unseen = (ORDINARY_SIZE / self.size.abs()).min(1.0).powf(1.5);
        ((self.past.len() + 2) as f64 / (seen + unseen)).ln() * trust_in_size(self.size, self.noise)
    }
}

/// What a night counts for, from 0 to 1: a small step must last longer, unless its series does not
/// vary at all.
pub(super) fn trust_in_size(size: f64, noise: f64) -> f64 {
    if noise > 0.0 { (size / SMALL_SIZE).powi(2).min(1.0) } else { 1.0 }
}
