//! A suite's speed as one line: a chained geometric mean of its times and rates.
//!
//! Each point moves the line by the mean change of its series since they were last measured on that
//! device. So a series that starts or ends moves nothing, and neither does another device.

use eval_core::compare::{is_compared, relative_noise};
use eval_model::summary::Month;
use eval_model::{
    Better, Conditions, History, Series, Thresholds, Verdict, metric_names, numbers, threshold_of,
    units,
};

use crate::layout::Presence;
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
    /// How far a night strays from the line's level, as a share of it, once that can be told.
    pub(crate) noise: Option<f64>,
}

impl Speed {
    /// `presence` is that of each cell.
    pub(crate) fn of(
        history: &History,
        presence: &[Presence],
        long_view: &LongView,
        thresholds: &Thresholds,
    ) -> Self {
        let runs = history.runs();
        let nights = runs.iter().map(|it| it.is_measured_night().then_some(&it.conditions));
        let last_night = nights.clone().rposition(|night| night.is_some()).unwrap_or_default();
        let conditions: Vec<_> = long_view.conditions().collect();
        let (mut nights, mut months) =
            (Chain::over(nights), Chain::over(conditions.iter().map(Some)));
        for ((key, cell), presence) in history.cells().iter().zip(presence) {
            let has_passed =
                matches!(cell.verdict(last_night), Some(Verdict::Pass | Verdict::Record));
            let is_paused = *presence != Presence::Gone && !has_passed;
            for (metric, series) in cell.series.iter().filter(|(name, it)| is_speed(name, it)) {
                let Some(sign) = sign_of(thresholds, key, metric, series) else { continue };
                let score = |run| series.number(run).map_or(f64::NAN, |value| sign * value.ln());
                nights.add(is_paused, score, |run| cell.verdict(run) == Some(Verdict::Fail));
                let medians = long_view.medians(key, metric, series);
                months.add(false, |month| sign * medians[month].ln(), |_| false);
            }
        }
        let (mut by_run, by_month) = (nights.line(), months.line());
        // The line of the runs goes on where that of the months ends.
        let month = |run: usize| Month::of(history.runs()[run].run.generated_at);
        let points = (0..by_run.len()).rev().filter(|&run| !by_run[run].is_nan());
        let last_month = points.clone().next().map(month);
        let last_nights = points.take_while(|&run| Some(month(run)) == last_month);
        let level = numbers::median(&mut last_nights.map(|run| by_run[run]).collect::<Vec<_>>());
        let scale = by_month.last().zip(level).map(|(long, level)| long / level);
        let scale = scale.filter(|scale| scale.is_finite()).unwrap_or(1.0);
        by_run.iter_mut().for_each(|point| *point *= scale);
        let points: Vec<_> = by_run.iter().copied().filter(|point| !point.is_nan()).collect();
        let series = nights.points.iter().map(|point| point.measured).rfind(|series| *series > 0);
        Self {
            by_run,
            by_month,
            series: series.unwrap_or_default(),
            noise: relative_noise(&points),
        }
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

/// The sums from which a line is drawn.
struct Chain {
    points: Vec<Point>,
    devices: usize,
}

#[derive(Default)]
struct Point {
    /// With its power mode and method. None for a run that does not count.
    device: Option<usize>,
    measured: usize,
    /// The series that the device had before, and has not lost for good.
    known: usize,
    /// The sum of their changes.
    change: f64,
}

impl Chain {
    fn over<'a>(points: impl Iterator<Item = Option<&'a Conditions>>) -> Self {
        let mut devices: Vec<&Conditions> = Vec::new();
        let mut device = |conditions: &'a Conditions| {
            let known = devices.iter().rposition(|known| known.changes(conditions).is_empty());
            let at = known.unwrap_or(devices.len());
            devices.splice(at..devices.len().min(at + 1), [conditions]);
            at
        };
        let point = |it: Option<_>| Point { device: it.map(&mut device), ..Point::default() };
        Self { points: points.map(point).collect(), devices: devices.len() }
    }

    /// `score` is a series' logarithm, with higher for faster. Where it has none it keeps its level,
    /// so that a crash does not leave a few series to speak for all. `is_paused` says that it will
    /// be back.
    fn add(
        &mut self,
        is_paused: bool,
        score: impl Fn(usize) -> f64,
        has_failed: impl Fn(usize) -> bool,
    ) {
        let end = (0..self.points.len()).rfind(|&at| is_paused || score(at).is_finite());
        let mut levels = vec![f64::NAN; self.devices];
        for (at, point) in self.points.iter_mut().enumerate().take(end.map_or(0, |end| end + 1)) {
            let Some(level) = point.device.map(|device| &mut levels[device]) else { continue };
            point.known += usize::from(level.is_finite());
            let score = score(at);
            // A wrong answer that comes sooner is no gain.
            if !score.is_finite() || (score > *level && has_failed(at)) {
                continue;
            }
            point.change += if level.is_finite() { score - *level } else { 0.0 };
            (point.measured, *level) = (point.measured + 1, score);
        }
    }

    fn line(&self) -> Vec<f64> {
        let (mut level, mut levels) = (0.0, vec![0.0; self.devices]);
        let mut next = |point: &Point| {
            let device = point.device.filter(|_| point.measured > 0)?;
            if point.known > 0 {
                level = levels[device] + point.change / point.known as f64;
            }
            levels[device] = level;
            Some(START * f64::exp(level))
        };
        self.points.iter().map(|point| next(point).unwrap_or(f64::NAN)).collect()
    }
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
        let mut chain = Chain::over(nights.iter().map(Some));
        (0..series.len()).for_each(|at| chain.add(false, |night| score(at, night), |_| false));
        chain.line()
    }

    fn series() -> impl Strategy<Value = Vec<(f64, Vec<bool>)>> {
        prop::collection::vec((0.01..1e6, prop::collection::vec(any::<bool>(), 12)), 1..8)
    }

    #[test]
    fn neither_a_crash_nor_a_quick_wrong_answer_is_a_gain() {
        let conditions = Conditions::default();
        let mut chain = Chain::over([Some(&conditions); 3].into_iter());
        let mut add =
            |scores: [f64; 3], failed| chain.add(false, |at| scores[at], |at| at == failed);
        add([0.0, 0.3, 0.3], 9);
        add([0.0, f64::NAN, 0.0], 9);
        add([0.0, 2.0, 0.0], 1);
        let logarithms = chain.line().into_iter().map(|it| format!("{:.3}", (it / START).ln()));
        assert_eq!(logarithms.collect::<Vec<_>>(), ["0.000", "0.100", "0.100"]);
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
            series.iter_mut().for_each(|(_, measured)| measured[5..=6].fill(true));
            let line = line(&["a"; 12], &series, |night| if night < 6 { 1.0 } else { gain });
            prop_assert!((line[6] / line[5] - gain).abs() < 1e-6, "{line:?}");
        }
    }
}
