//! The newest run's values that are worth paired runs. Those decide, so this asks for far less than
//! an alarm does.

use eval_model::investigation::Step;
use eval_model::{History, Thresholds, Timestamp};

use super::nights::Nights;
use super::noise::{self, middle};
use super::shifts::Reading;

/// The nights that give the level, and the noise.
const LEVEL_NIGHTS: usize = 7;
const NOISE_NIGHTS: usize = 30;
/// With fewer nights the noise is not known, and with fewer series the suite has no common move.
const FEWEST: usize = 5;
/// A value is far off by this share of its level and this many noise units, in either way.
const FAR: [(f64, f64); 2] = [(0.03, 4.0), (0.10, 2.0)];
/// The same, from where the rest of the suite went. Much of a series' noise is the suite's.
const APART: (f64, f64) = (0.10, 1.0);

pub(crate) struct FarOff<'a> {
    pub(crate) key: &'a str,
    pub(crate) metric: &'a str,
    pub(crate) unit: &'a Option<String>,
    pub(crate) step: Step,
    /// Runs.
    pub(crate) last_good: usize,
    pub(crate) first_bad: usize,
}

/// A series that the newest run has added to.
struct Newest<'a> {
    key: &'a str,
    metric: &'a str,
    unit: &'a Option<String>,
    /// 1 if higher is worse, -1 if lower is.
    worse: f64,
    step: Step,
    has_noise: bool,
    /// The newest runs with their values, for finding the last good one.
    recent: Vec<(usize, f64)>,
}

/// For the worse, as it stands or against the move that the whole suite made. `proven` gives the
/// time of a series' newest proven step, before which its level was another.
pub(crate) fn in_newest<'a>(
    history: &'a History,
    thresholds: &Thresholds,
    proven: impl Fn(&str, &str) -> Option<Timestamp>,
) -> Vec<FarOff<'a>> {
    let (nights, newest) = (Nights::of(history), history.runs().len().saturating_sub(1));
    let mut all = Vec::new();
    for (key, cell) in history.cells().iter().filter(|(_, cell)| !cell.rotating) {
        all.extend(cell.series.iter().filter_map(|(metric, series)| {
            let threshold = eval_model::threshold_of(thresholds, key, metric);
            let reading = Reading::of(series, threshold.as_deref())?;
            let tracks = nights.tracks(series, reading.across_parts);
            let track = tracks.iter().find(|track| track.runs.last() == Some(&newest))?;
            let (&after, earlier) = track.values.split_last().filter(|(_, it)| !it.is_empty())?;
            let since = |nights| earlier.len().saturating_sub(nights);
            let has_noise = earlier.len() >= FEWEST;
            let noise = if has_noise { noise::of(&earlier[since(NOISE_NIGHTS)..]) } else { 0.0 };
            let stepped = proven(key, metric);
            let is_older = |&run: &usize| Some(history.runs()[run].run.generated_at) < stepped;
            let from = track.runs.partition_point(is_older).clamp(since(LEVEL_NIGHTS), since(1));
            let step = Step { before: middle(&earlier[from..]), after, noise };
            let recent = track.runs.iter().copied().zip(track.values.iter().copied());
            let recent = recent.skip(from).collect();
            Some(Newest {
                key,
                metric,
                unit: &series.unit,
                worse: reading.worse?,
                step,
                has_noise,
                recent,
            })
        }));
    }
    let sized = all.iter().filter(|it| it.step.before != 0.0);
    let shares: Vec<_> = sized.map(|it| it.excess(it.step.after) / it.step.before.abs()).collect();
    let common = (shares.len() >= FEWEST).then(|| middle(&shares));
    all.iter().filter_map(|it| it.far_off(common)).collect()
}

impl<'a> Newest<'a> {
    fn excess(&self, value: f64) -> f64 {
        (value - self.step.before) * self.worse
    }

    /// `common` is the share by which the whole suite is worse.
    fn far_off(&self, common: Option<f64>) -> Option<FarOff<'a>> {
        let Step { before, after, noise } = self.step;
        let passes = |value: f64, (share, units): (f64, f64)| {
            self.excess(value) > (share * before.abs()).max(units * noise)
        };
        let is_far = FAR[usize::from(!self.has_noise)..].iter().any(|&rule| passes(after, rule));
        let apart = common.map(|share| after - self.worse * share * before.abs());
        let after = if is_far { after } else { apart.filter(|&value| passes(value, APART))? };
        let earlier = &self.recent[..self.recent.len() - 1];
        let is_good = |&(_, it): &(usize, f64)| self.excess(it) <= self.excess(after) / 2.0;
        let good = earlier.iter().rposition(is_good)?;
        let before =
            middle(&earlier.iter().filter(|it| is_good(it)).map(|it| it.1).collect::<Vec<_>>());
        let [last_good, first_bad] = [good, good + 1].map(|night| self.recent[night].0);
        let Self { key, metric, unit, .. } = *self;
        Some(FarOff {
            key,
            metric,
            unit,
            step: Step { before, after, noise },
            last_good,
            first_bad,
        })
    }
}
