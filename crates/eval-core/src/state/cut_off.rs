//! Regressions whose start has left the runs that are read. The detector sees only their rest, and
//! would take a level on the way up for the one to come back to.

use std::collections::HashMap;

use eval_model::suite::Suite;
use eval_model::{Finding, History, MoveKind, Shape, Shift, units};

use crate::detect::watch::{self, Recalled};

/// A change that begins within this many of the oldest runs may have begun before them.
const EDGE_RUNS: usize = 30;

/// Puts each stored regression in the place of what `findings` has of its rest. None if they have
/// no such rest.
pub(super) fn restore(
    history: &History,
    suite: &Suite,
    findings: &mut Vec<Finding>,
) -> Option<Recalled> {
    let runs = history.runs();
    let edge = &runs.get(EDGE_RUNS.min(runs.len() / 4))?.run;
    // The old level wears away before its last run has gone, as ever fewer nights show it.
    let first = &runs[if runs.len() < 2 * EDGE_RUNS { 0 } else { EDGE_RUNS / 2 }].run;
    let mut stored = history.carried.regressions.clone();
    let mut cut_off = HashMap::<_, Vec<_>>::new();
    for known in stored.iter_mut().filter(|known| known.runs[0].1 < first.generated_at) {
        let series = (history.current_key(&known.key).to_owned(), known.metric.clone());
        cut_off.entry(series).or_default().push(known);
    }
    let mut has_rest = false;
    let mut is_rest = |seen: &Shift, is_at_the_edge: bool| {
        let alike = cut_off.get_mut(&(seen.key.clone(), seen.metric.clone()));
        let found = alike.into_iter().flatten().any(|known| {
            let Some(factor) = units::factor(seen.unit.as_deref(), known.unit.as_deref()) else {
                return false;
            };
            // How much of the stored move lies before a level.
            let share = |level: f64| (level * factor - known.before) / (known.after - known.before);
            let (from, to) = (share(seen.before), share(seen.after));
            // A second step starts about where the first ended, and is a regression of its own.
            let was_under_way = from > 0.0
                && (from < 0.5 || is_at_the_edge && known.shape == Shape::Drift && from < 1.0);
            let is_rest = seen.kind == MoveKind::Regression && was_under_way && to > from;
            if is_rest && to > 1.0 {
                known.after = seen.after * factor;
            }
            is_rest
        });
        has_rest |= found;
        found
    };
    for finding in findings.iter_mut() {
        let is_at_the_edge = finding.first_bad.generated_at <= edge.generated_at;
        finding.shifts.retain(|seen| !is_rest(seen, is_at_the_edge));
    }
    findings.retain(|finding| !finding.shifts.is_empty());
    has_rest
        .then(|| watch::recall(history, &suite.thresholds, &suite.acknowledged, &stored, findings))
}
