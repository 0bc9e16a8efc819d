//! What the benchmark formats share: a measured value with its spread.

use eval_model::numbers::median;
use eval_model::{Metric, Value};

use crate::json::{Object, missing};
use crate::problem::Result;

/// A spread that can serve as a threshold. One run, or a counter that stays zero, gives none.
pub(super) fn usable_spread(spread: f64) -> Option<f64> {
    (spread.is_finite() && spread >= 0.0).then_some(spread)
}

pub(crate) fn measured(value: impl Into<Value>, unit: Option<&str>, spread: Option<f64>) -> Metric {
    let mut metric = Metric::new(value);
    metric.unit = unit.map(str::to_owned);
    metric.spread = spread.and_then(usable_spread);
    metric
}

/// `mean` and `median` in seconds, from the statistics that hyperfine and pytest-benchmark both
/// write.
pub(super) fn mean_and_median(
    stats: Object<'_>,
    median_spread: Option<f64>,
) -> Result<Vec<(String, Metric)>> {
    let mut mean = measured(
        stats.float("mean")?.ok_or_else(|| missing("mean"))?,
        Some("s"),
        stats.float("stddev")?,
    );
    let extremes = stats.float("min")?.zip(stats.float("max")?).filter(|(min, max)| min < max);
    mean.range = extremes.map(|(min, max)| Box::new([min.into(), max.into()]));
    let median = stats
        .float("median")?
        .map(|median| ("median".to_owned(), measured(median, Some("s"), median_spread)));
    Ok([("mean".to_owned(), mean)].into_iter().chain(median).collect())
}

/// The median absolute deviation, unscaled, of two values or more.
pub(super) fn mad(values: &[f64]) -> Option<f64> {
    let is_measured = values.len() > 1 && !values.iter().any(|value| value.is_nan());
    let middle = median(&mut values.to_vec()).filter(|_| is_measured)?;
    median(&mut values.iter().map(|value| (value - middle).abs()).collect::<Vec<_>>())
}
