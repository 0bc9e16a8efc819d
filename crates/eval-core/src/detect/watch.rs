//! A whole suite's analysis: tonight's, and that of each past night. This module is no public API.

use std::collections::{HashMap, HashSet};

use eval_model::open::Regression;
use eval_model::{
    Acknowledgement, Analysis, Finding, History, RunRef, Shift, ShiftState, Thresholds,
};

use super::nights::Nights;
use super::remembered::Recall;
pub use super::remembered::Recalled;
use super::shifts::Subject;
use super::standing::Standing;
use super::{failures, findings};

/// The analysis, with the regressions that were open `earlier`, and those to carry on.
pub(crate) fn analyse(
    nights: &Nights,
    thresholds: &Thresholds,
    acknowledged: &[Acknowledgement],
    earlier: &[Regression],
) -> (Analysis, Recalled) {
    let standing = &Standing::new(nights, acknowledged);
    let mut analysis = lasting(nights, thresholds, standing);
    analysis.failing = failures::failing(nights);
    analysis.flaky = failures::flaky(nights);
    let recalled = Recall { nights, thresholds, standing }.add(earlier, &mut analysis.findings);
    (analysis, recalled)
}

/// Adds to the findings of `history` the regressions that an issue has told of, where they lack
/// them.
pub fn recall(
    history: &History,
    thresholds: &Thresholds,
    acknowledged: &[Acknowledgement],
    told: &[Regression],
    findings: &mut Vec<Finding>,
) -> Recalled {
    let nights = &Nights::of(history);
    Recall { nights, thresholds, standing: &Standing::new(nights, acknowledged) }
        .add(told, findings)
}

/// Each finding as it stood on the night when it first held an open regression, with that night's
/// run. A night sees no later one.
pub fn replay(
    history: &History,
    thresholds: &Thresholds,
    acknowledged: &[Acknowledgement],
) -> Vec<(RunRef, Finding)> {
    let mut nights = Nights::of(history);
    let mut open_by_night = Vec::new();
    while let Some(newest) = nights.len().checked_sub(1) {
        let standing = Standing::new(&nights, acknowledged);
        let mut open = lasting(&nights, thresholds, &standing).findings;
        open.iter_mut()
            .for_each(|finding| finding.shifts.retain(|shift| shift.state == ShiftState::Open));
        open.retain(Finding::is_open);
        findings::sort(&mut open);
        open_by_night.push((nights.run(nights.attempts(newest)[0]).run.clone(), open));
        nights.pop();
    }
    // A second regression of one series raises its count.
    let mut alarms = Vec::new();
    let mut last_night: HashMap<(String, String), usize> = HashMap::new();
    for (run, open) in open_by_night.into_iter().rev() {
        let mut tonight: HashMap<_, usize> = HashMap::new();
        for mut finding in open.into_iter().rev() {
            finding.shifts.retain(|shift| {
                let series = (shift.key.clone(), shift.metric.clone());
                let known = last_night.get(&series).copied().unwrap_or_default();
                *tonight.entry(series).and_modify(|count| *count += 1).or_insert(1) > known
            });
            alarms.extend(finding.is_open().then(|| (run.clone(), finding)));
        }
        last_night = tonight;
    }
    alarms
}

/// The entries that accept every open regression of `analysis` at its present level.
pub fn acknowledgements(
    history: &History,
    analysis: &Analysis,
    reason: &str,
) -> Vec<Acknowledgement> {
    let shifts = analysis.findings.iter().flat_map(|finding| &finding.shifts);
    let mut seen = HashSet::new();
    let open = shifts.filter(|shift| {
        shift.state == ShiftState::Open && seen.insert((&shift.key, &shift.metric))
    });
    open.map(|shift| acknowledgement(history, shift, reason)).collect()
}

/// The entry that accepts one series' present level.
pub fn acknowledgement(history: &History, shift: &Shift, reason: &str) -> Acknowledgement {
    let mut entry = Acknowledgement::default();
    entry.cell.clone_from(&shift.key);
    entry.metric.clone_from(&shift.metric);
    entry.level = eval_model::numbers::significant(shift.now, 6).parse().unwrap_or(shift.now);
    entry.unit.clone_from(&shift.unit);
    entry.reason = reason.to_owned();
    entry.as_of = history.runs().last().map(|newest| newest.run.generated_at);
    entry
}

fn lasting(nights: &Nights, thresholds: &Thresholds, standing: &Standing) -> Analysis {
    let mut analysis = Analysis::default();
    let mut candidates = Vec::new();
    for (key, cell) in nights.history.cells() {
        for (metric, series) in &cell.series {
            let threshold = eval_model::threshold_of(thresholds, key, metric);
            let subject = Subject::new(nights, key, metric, series, threshold.as_deref());
            let Some(subject) = subject else { continue };
            if subject.examine(nights, standing, &mut candidates) {
                analysis.judged_series += 1;
            } else {
                analysis.short_series += 1;
            }
        }
    }
    analysis.findings =
        findings::group(nights, candidates, analysis.judged_series + analysis.short_series);
    analysis
}
