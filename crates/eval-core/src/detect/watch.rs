//! How far back regressions alert, and what the issue remembers so that none ages out.
//! This module is no public API.

use std::collections::{HashMap, HashSet};

use eval_model::{Acknowledgement, Analysis, Finding, History, RunRef, Shift, ShiftState, Thresholds, Timestamp};
use serde::{Deserialize, Serialize};

use super::nights::Nights;
use super::remembered::Remembered;
use super::shifts::Subject;
use super::standing::Standing;
use super::{failures, findings};

/// A first look at a history alerts on this many nights.
const FIRST_LOOK_NIGHTS: usize = 30;
/// Keeps a memory to about 12 kB. Those beyond it stay open while the history holds their start.
const MOST_REMEMBERED: usize = 30;

/// What an open issue keeps from one night to the next.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Memory {
    /// Regressions since this time alert.
    since: Option<Timestamp>,
    /// The worst open regressions, which must outlive the runs that showed them.
    open: Vec<Remembered>,
}

/// The analysis for an issue that holds `memory` (the default if there is none), and what the issue
/// should hold next. A regression is open if it is recent, or has been since the issue opened.
pub fn analyse_remembering(
    history: &History,
    thresholds: &Thresholds,
    acknowledged: &[Acknowledgement],
    memory: &Memory,
) -> (Analysis, Memory) {
    let nights = Nights::of(history);
    let recent = horizon(&nights, nights.len().saturating_sub(1));
    let since = memory.since.map_or(recent, |since| since.min(recent));
    let standing = Standing::new(&nights, acknowledged, since);
    let mut analysis = analyse(&nights, thresholds, &standing);
    let mut next = Memory { since: Some(since), open: Vec::new() };
    for remembered in &memory.open {
        if let Some(shift) = remembered.still_open(&nights, thresholds, &standing, &analysis) {
            remembered.add_to(&mut analysis.findings, shift);
            next.open.push(remembered.clone());
        }
    }
    findings::sort(&mut analysis.findings);
    // One shift of each finding comes before a second of any, and the oldest findings first.
    let mut open: Vec<(usize, &Finding, &Shift)> = Vec::new();
    for finding in analysis.findings.iter().rev() {
        let shifts = finding.shifts.iter().filter(|shift| shift.state == ShiftState::Open).take(MOST_REMEMBERED);
        open.extend(shifts.enumerate().map(|(rank, shift)| (rank, finding, shift)));
    }
    open.sort_by_key(|(rank, ..)| *rank);
    let carried = std::mem::take(&mut next.open);
    for (_, finding, shift) in open.into_iter().take(MOST_REMEMBERED) {
        let known = carried.iter().find(|known| known.is_about(history, shift) && known.began_with(finding));
        next.open.push(known.cloned().unwrap_or_else(|| Remembered::of(history, finding, shift)));
    }
    (analysis, next)
}

/// Each finding as it stood on the night when it first held an open regression, with that night's
/// run. A night sees no later one.
pub fn replay(history: &History, thresholds: &Thresholds, acknowledged: &[Acknowledgement]) -> Vec<(RunRef, Finding)> {
    let mut nights = Nights::of(history);
    let mut open_by_night = Vec::new();
    while let Some(newest) = nights.len().checked_sub(1) {
        let standing = Standing::new(&nights, acknowledged, Timestamp::MIN);
        let mut open = lasting(&nights, thresholds, &standing).findings;
        open.iter_mut().for_each(|finding| finding.shifts.retain(|shift| shift.state == ShiftState::Open));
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
pub fn acknowledgements(history: &History, analysis: &Analysis, reason: &str) -> Vec<Acknowledgement> {
    let shifts = analysis.findings.iter().flat_map(|finding| &finding.shifts);
    let mut seen = HashSet::new();
    let open = shifts.filter(|shift| shift.state == ShiftState::Open && seen.insert((&shift.key, &shift.metric)));
    open.map(|shift| acknowledgement(history, shift, reason)).collect()
}

/// The entry that accepts one series' present level.
pub fn acknowledgement(history: &History, shift: &Shift, reason: &str) -> Acknowledgement {
    let mut entry = Acknowledgement::default();
    entry.cell.clone_from(&shift.key);
    entry.metric.clone_from(&shift.metric);
    entry.level = crate::pipeline::numbers::significant(shift.now, 6).parse().unwrap_or(shift.now);
    entry.unit.clone_from(&shift.unit);
    entry.reason = reason.to_owned();
    entry.as_of = history.runs().last().map(|newest| newest.run.generated_at);
    entry
}

/// Without a memory, the first look is taken to be on the first night that Owlet ran itself.
pub(super) fn analyse_since_first_run(
    history: &History,
    thresholds: &Thresholds,
    acknowledged: &[Acknowledgement],
) -> Analysis {
    let nights = Nights::of(history);
    let own = (0..nights.len()).find(|&night| nights.run(nights.attempts(night)[0]).ran_by_owlet);
    let first_look = own.unwrap_or(nights.len().saturating_sub(1));
    let mut analysis =
        analyse(&nights, thresholds, &Standing::new(&nights, acknowledged, horizon(&nights, first_look)));
    findings::sort(&mut analysis.findings);
    analysis
}

fn horizon(nights: &Nights, first_look: usize) -> Timestamp {
    if nights.len() == 0 {
        return Timestamp::default();
    }
    let attempts = nights.attempts(first_look.saturating_sub(FIRST_LOOK_NIGHTS));
    nights.run(attempts[attempts.len() - 1]).run.generated_at
}

fn analyse(nights: &Nights, thresholds: &Thresholds, standing: &Standing) -> Analysis {
    let mut analysis = lasting(nights, thresholds, standing);
    analysis.failing = failures::failing(nights);
    analysis.flaky = failures::flaky(nights);
    analysis
}

fn lasting(nights: &Nights, thresholds: &Thresholds, standing: &Standing) -> Analysis {
    let mut analysis = Analysis::default();
    let mut candidates = Vec::new();
    for (key, cell) in nights.history.cells() {
        for (metric, series) in &cell.series {
            let Some(subject) = Subject::new(nights, key, metric, series, thresholds.get(metric)) else { continue };
            if subject.examine(standing, &mut candidates) {
                analysis.judged_series += 1;
            } else {
                analysis.short_series += 1;
            }
        }
    }
    analysis.findings = findings::group(nights, candidates, analysis.judged_series + analysis.short_series);
    analysis
}
