//! One metric's values, a pair at a time.

use eval_model::numbers::median;

use crate::interval::Interval;
use crate::side::Side;

/// The base's value and the head's.
#[derive(Default)]
pub(crate) struct Pairs(pub(crate) Vec<[f64; 2]>);

impl Pairs {
    /// Whether its changes can be told in percent.
    pub(crate) fn is_relative(&self) -> bool {
        self.0.iter().flatten().all(|value| *value > 0.0)
    }

    pub(crate) fn interval(&self, risk: f64) -> Interval {
        let is_relative = self.is_relative();
        Interval::of(self.0.iter().map(|&pair| change(pair, is_relative)).collect(), risk)
    }

    pub(crate) fn level(&self, side: Side) -> f64 {
        let mut values: Vec<_> = self.0.iter().map(|pair| pair[side as usize]).collect();
        median(&mut values).unwrap_or_default()
    }

    pub(crate) fn in_percent(&self, interval: Interval) -> Option<[f64; 2]> {
        Some(interval.ends().map(percent)).filter(|ends| self.is_relative() && ends[1].is_finite())
    }
}

/// The logarithm of the head's value over the base's, or else their difference.
pub(crate) fn change([base, head]: [f64; 2], is_relative: bool) -> f64 {
    let positive = |value: f64| value.max(f64::MIN_POSITIVE);
    if is_relative { positive(head).ln() - positive(base).ln() } else { head - base }
}

pub(crate) fn percent(logarithm: f64) -> f64 {
    logarithm.exp_m1() * 100.0
}

pub(crate) fn logarithm(percent: f64) -> f64 {
    (percent / 100.0).ln_1p()
}
