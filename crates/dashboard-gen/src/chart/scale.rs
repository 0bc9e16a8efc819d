//! A chart's vertical axis.

use eval_model::numbers;

/// Heights are whole numbers from 0 to this, which keeps paths short.
pub(super) const LEVELS: f64 = 1000.0;
/// The axis spans at least this share of the values' size, so that noise looks like noise.
pub(super) const LEAST_SPAN: f64 = 0.2;
/// The same for a mean of many series, which has little noise.
pub(super) const LEAST_SPAN_OF_MEAN: f64 = 0.05;
/// A bound that would stretch the axis more than this many times is left off it.
const MOST_STRETCH: f64 = 6.0;

#[derive(Debug, Clone, Copy)]
pub(super) struct Scale {
    pub(super) low: f64,
    pub(super) high: f64,
    step: f64,
}

impl Scale {
    /// Round limits around these values. None if there are none, or they are beyond arithmetic.
    pub(super) fn around(
        values: impl Iterator<Item = f64>,
        bound: Option<f64>,
        least_span: f64,
    ) -> Option<Self> {
        // These are single instructions, unlike `min` and `max`, which look for NaN.
        let widen = |(a, b), it| (if it < a { it } else { a }, if it > b { it } else { b });
        let (least, most) = values.fold((f64::INFINITY, f64::NEG_INFINITY), widen);
        let size = least.abs().max(most.abs());
        let span = if size == 0.0 { 1.0 } else { (most - least).max(size * least_span) };
        let bound =
            bound.filter(|&bound| most.max(bound) - least.min(bound) <= span * MOST_STRETCH);
        let (least, most) =
            bound.map_or((least, most), |bound| (least.min(bound), most.max(bound)));
        let half = (most - least).max(span * 0.8) * 0.52;
        let (mut low, high) = (least.midpoint(most) - half, least.midpoint(most) + half);
        if least >= 0.0 {
            low = low.max(0.0);
        }
        let step = round_step((high - low) / 4.0);
        let scale =
            Self { low: (low / step).floor() * step, high: (high / step).ceil() * step, step };
        (scale.high - scale.low).is_normal().then_some(scale)
    }

    pub(super) const PERCENT: Self = Self { low: 0.0, high: 100.0, step: 25.0 };

    pub(super) fn holds(&self, value: f64) -> bool {
        (self.low..=self.high).contains(&value)
    }

    pub(super) fn level(&self, value: f64) -> i32 {
        ((value - self.low) / (self.high - self.low) * LEVELS + 0.5).clamp(0.0, LEVELS) as i32
    }

    pub(super) fn ticks(&self) -> impl Iterator<Item = f64> {
        let [first, last] = [self.low, self.high].map(|end| (end / self.step).round() as i64);
        (first..=last).map(|tick| tick as f64 * self.step)
    }

    pub(super) fn label(&self, tick: f64) -> String {
        let size = self.low.abs().max(self.high.abs());
        let prefixes = [(1e12, 1e12, "T"), (1e9, 1e9, "G"), (1e6, 1e6, "M"), (1e4, 1e3, "k")];
        match prefixes.into_iter().find(|(from, ..)| size >= *from) {
            _ if tick == 0.0 => "0".to_owned(),
            _ if !(1e-3..1e15).contains(&size) => numbers::significant(tick, 4),
            // A tick is round, so its shortest form is too.
            Some((_, divisor, prefix)) => format!("{}{prefix}", (tick / divisor) as f32),
            None => (tick as f32).to_string(),
        }
    }
}

/// 1, 2 or 5 times a power of ten, and no less than `least`.
fn round_step(least: f64) -> f64 {
    let power = 10f64.powf(least.log10().floor());
    let steps = [1.0, 2.0, 5.0].map(|digit| digit * power);
    steps.into_iter().find(|&step| step >= least).unwrap_or(10.0 * power)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(values: &[f64], bound: Option<f64>) -> Vec<String> {
        let scale = Scale::around(values.iter().copied(), bound, LEAST_SPAN).unwrap();
        scale.ticks().map(|tick| scale.label(tick)).collect()
    }

    #[test]
    fn noise_takes_a_small_part_of_the_height() {
        let scale = Scale::around([99.0, 101.0].into_iter(), None, LEAST_SPAN).unwrap();
        assert!(scale.level(101.0) - scale.level(99.0) <= 125, "{scale:?}");
    }

    #[test]
    fn ticks_are_round_and_reach_a_near_bound_only() {
        assert_eq!(labels(&[100.0], Some(125.0)), ["90", "100", "110", "120", "130"]);
        assert_eq!(labels(&[90_000.0], Some(1e9)), ["80k", "85k", "90k", "95k", "100k"]);
        assert_eq!(labels(&[0.0], None), ["0", "0.2", "0.4", "0.6"]);
        assert_eq!(labels(&[-3.0, 4.0], None), ["-4", "-2", "0", "2", "4", "6"]);
    }

    #[test]
    fn values_beyond_arithmetic_get_no_axis() {
        assert!(Scale::around([f64::MAX, f64::MIN].into_iter(), None, LEAST_SPAN).is_none());
        assert!(Scale::around([].into_iter(), None, LEAST_SPAN).is_none());
    }
}
