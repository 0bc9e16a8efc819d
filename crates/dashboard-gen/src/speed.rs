//! A suite's speed as one line: a chained geometric mean of its times and rates.
//!
//! Each point moves the line by the mean change of the series that it shares with earlier points.
//! So a series that starts or ends moves nothing, and neither does another device.

use eval_core::compare::is_compared;
use eval_model::summary::Month;
use eval_model::{
    Better, Conditions, History, Series, Thresholds, metric_names, numbers, threshold_of, units,
};

use crate::long_view::LongView;

const START: f64 = 100.0;

/// Higher is faster. NaN is a gap.
#[derive(Default)]
pub(crate) struct Speed {
    pub(crate) by_run: Vec<f64>,
    /// For the months of the long view.
    pub(crate) by_month: Vec<f64>,
    /// How many series its newest point has.
    pub(crate) series: usize,
}

impl Speed {
    pub(crate) fn of(history: &History, long_view: &LongView, thresholds: &Thresholds) -> Self {
        let (mut members, mut medians) = (Vec::new(), Vec::new());
        for (key, cell) in history.cells() {
            for (metric, series) in cell.series.iter().filter(|(name, it)| is_speed(name, it)) {
                let Some(sign) = sign_of(thresholds, key, metric, series) else { continue };
                members.push((sign, series));
                medians.push(long_view.medians(key, metric, series));
            }
        }
        let score = |at: usize, value: f64| members[at].0 * value.ln();
        let nights = history.runs().iter();
        let nights = nights.map(|run| (run.scheduled && run.measured).then_some(&run.conditions));
        let (mut by_run, series) = chain(nights, members.len(), |at, run| {
            members[at].1.number(run).map_or(f64::NAN, |value| score(at, value))
        });
        let months: Vec<_> = long_view.conditions().collect();
        let (by_month, _) = chain(months.iter().map(Some), members.len(), |at, month| {
            score(at, medians[at][month])
        });
        // The line of the runs goes on where that of the months ends.
        let month = |run: usize| Month::of(history.runs()[run].run.generated_at);
        let points = (0..by_run.len()).rev().filter(|&run| !by_run[run].is_nan());
        let last_month = points.clone().next().map(month);
        let last_nights = points.take_while(|&run| Some(month(run)) == last_month);
        let level = numbers::median(&mut last_nights.map(|run| by_run[run]).collect::<Vec<_>>());
        let scale = by_month.last().zip(level).map(|(long, level)| long / level);
        let scale = scale.filter(|scale| scale.is_finite()).unwrap_or(1.0);
        by_run.iter_mut().for_each(|point| *point *= scale);
        Self { by_run, by_month, series }
    }
}

/// 1 where more is better and -1 where less is; none for a metric that is not weighed.
pub(crate) fn sign_of(
    thresholds: &Thresholds,
    key: &str,
    metric: &str,
    series: &Series,
) -> Option<f64> {
    let threshold = threshold_of(thresholds, key, metric);
    let better = match threshold.as_deref() {
        Some(threshold) if !is_compared(threshold) => None,
        Some(threshold) => threshold.direction(series.better),
        None => series.better,
    };
    match better.filter(|_| !series.is_exact())? {
        Better::Higher => Some(1.0),
        Better::Lower => Some(-1.0),
        _ => None,
    }
}

/// A time, a count of cycles or a rate: not a size, a loss or a score.
fn is_speed(metric: &str, series: &Series) -> bool {
    match series.unit.as_deref().filter(|unit| units::direction(unit).is_some()) {
        Some(unit) => units::factor(Some(unit), Some("bytes")).is_none(),
        None => metric == "cycles" || metric_names::direction(metric).is_some(),
    }
}

/// The line, and how many series its last point has. `score` is a series' logarithm at a point.
fn chain<'a>(
    points: impl Iterator<Item = Option<&'a Conditions>>,
    series: usize,
    score: impl Fn(usize, usize) -> f64,
) -> (Vec<f64>, usize) {
    // For each device, how far each series was from the line when it was last seen.
    let mut tracks: Vec<(&Conditions, Vec<f64>)> = Vec::new();
    let (mut line, mut level, mut newest) = (Vec::new(), 0.0, 0);
    let mut scores = vec![f64::NAN; series];
    for (point, conditions) in points.enumerate() {
        line.push(f64::NAN);
        let Some(conditions) = conditions else { continue };
        let known = tracks.iter().rposition(|(known, _)| known.changes(conditions).is_empty());
        let mut offsets = known.map_or_else(|| vec![f64::NAN; series], |at| tracks.remove(at).1);
        scores.iter_mut().enumerate().for_each(|(at, it)| *it = score(at, point));
        let levels = scores.iter().zip(&offsets).map(|(score, offset)| score - offset);
        let levels = levels.filter(|level| level.is_finite());
        let (sum, shared) = levels.fold((0.0, 0.0), |(sum, count), it| (sum + it, count + 1.0));
        if shared > 0.0 {
            level = sum / shared;
        }
        let present = scores.iter().zip(&mut offsets).filter(|(score, _)| score.is_finite());
        let present = present.map(|(score, offset)| *offset = score - level).count();
        if present > 0 {
            (line[point], newest) = (START * level.exp(), present);
        }
        tracks.push((conditions, offsets));
    }
    (line, newest)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// Each series has a level, and the nights on which it is measured.
    fn line(
        devices: &[&str],
        series: &[(f64, Vec<bool>)],
        gain: impl Fn(usize) -> f64,
    ) -> Vec<f64> {
        let on = |device: &&str| {
            let mut conditions = Conditions::default();
            conditions.device = Some((*device).to_owned());
            conditions
        };
        let nights: Vec<_> = devices.iter().map(on).collect();
        let score = |at: usize, night: usize| {
            let ((level, measured), device) = (&series[at], devices[night].len() as f64);
            if measured[night] { (level * device * gain(night)).ln() } else { f64::NAN }
        };
        chain(nights.iter().map(Some), series.len(), score).0
    }

    fn series() -> impl Strategy<Value = Vec<(f64, Vec<bool>)>> {
        prop::collection::vec((0.01..1e6, prop::collection::vec(any::<bool>(), 12)), 1..8)
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(20), failure_persistence: None, ..Default::default()
        })]

        #[test]
        fn cells_and_devices_that_come_and_go_move_nothing(
            series in series(),
            devices in prop::collection::vec(prop::sample::select(&["a", "bb"][..]), 12),
        ) {
            for point in line(&devices, &series, |_| 1.0).into_iter().filter(|it| !it.is_nan()) {
                prop_assert!((point - START).abs() < 1e-6, "{point}");
            }
        }

        #[test]
        fn a_change_of_every_cell_moves_it_by_as_much(mut series in series(), gain in 0.2..5.0f64) {
            series.push((1.0, vec![true; 12]));
            let line = line(&["a"; 12], &series, |night| if night < 6 { 1.0 } else { gain });
            prop_assert!((line[11] / line[0] - gain).abs() < 1e-6, "{line:?}");
        }
    }
}
