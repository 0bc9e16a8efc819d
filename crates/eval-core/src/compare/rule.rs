//! Whether one metric's move counts.

use eval_model::{Better, Move, MoveKind, Series, Threshold, names};

const DEFAULT_PERCENT: f64 = 10.0;
/// Lets a move of exactly the threshold count, whatever the floats' rounding.
const SLACK: f64 = 1.0 - 1e-9;

/// The move of `series` between two runs in which it has values, if it counts.
pub(super) fn counted_move(
    key: &str,
    metric: &str,
    series: &Series,
    runs: [usize; 2],
    threshold: &Threshold,
) -> Option<Move> {
    let (before, after) = (series.value(runs[0])?, series.value(runs[1])?);
    if before.matches(&after) {
        return None;
    }
    let (mut kind, mut percent) = (MoveKind::Change, None);
    if let (Some(before), Some(after)) = (series.number(runs[0]), series.number(runs[1])) {
        let spread = runs.into_iter().filter_map(|run| series.spread(run)).reduce(f64::max);
        if !counts(before, after, spread, threshold) {
            return None;
        }
        percent = (before != 0.0).then(|| (after - before) / before.abs() * 100.0);
        kind = match threshold.direction(series.better) {
            Some(better) if (better == Better::Higher) == (after > before) => MoveKind::Improvement,
            Some(_) => MoveKind::Regression,
            None => MoveKind::Change,
        };
    }
    let (entry, cell) = names::split_key(key);
    let mut counted = Move::new(entry, cell.unwrap_or_default(), metric, before, after);
    counted.unit.clone_from(&series.unit);
    (counted.kind, counted.percent, counted.gated) = (kind, percent, threshold.gated);
    Some(counted)
}

fn counts(before: f64, after: f64, spread: Option<f64>, threshold: &Threshold) -> bool {
    let size = (after - before).abs();
    let percent = threshold.pct.or(threshold.abs.is_none().then_some(DEFAULT_PERCENT));
    percent.is_none_or(|percent| size >= percent / 100.0 * before.abs() * SLACK)
        && threshold.abs.is_none_or(|least| size >= least * SLACK)
        && threshold.mad.zip(spread).is_none_or(|(times, spread)| size > times * spread)
}
