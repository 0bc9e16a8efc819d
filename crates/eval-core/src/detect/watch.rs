//! How far back regressions alert, and what the issue remembers so that none ages out.
//! This module is no public API.

use eval_model::{
    Acknowledgement, Analysis, Conditions, Finding, History, MoveKind, RunRef, Shape, Shift, ShiftState, Thresholds,
    Timestamp, units,
};
use serde::{Deserialize, Serialize};

use super::evidence::tail;
use super::nights::Nights;
use super::noise::middle;
use super::shifts::Subject;
use super::standing::{RECOVERY_NIGHTS, Standing, is_within};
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

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Remembered {
    key: String,
    metric: String,
    unit: Option<String>,
    shape: Shape,
    before: f64,
    after: f64,
    noise: f64,
    evidence: f64,
    /// Device, power mode and method.
    conditions: [Option<String>; 3],
    /// The id, time and commit of the last good and the first bad run.
    runs: [(String, Timestamp, Option<String>); 2],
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
        let known =
            carried.iter().find(|known| known.is_about(history, shift) && known.runs[1].0 == finding.first_bad.id);
        next.open.push(known.cloned().unwrap_or_else(|| Remembered::of(history, finding, shift)));
    }
    (analysis, next)
}

/// The entries that accept every open regression of `analysis` at its present level.
pub fn acknowledgements(history: &History, analysis: &Analysis, reason: &str) -> Vec<Acknowledgement> {
    let shifts = analysis.findings.iter().flat_map(|finding| &finding.shifts);
    let mut seen = std::collections::HashSet::new();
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
    let first_look = nights.len().saturating_sub(1);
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
    analysis.failing = failures::failing(nights);
    analysis.flaky = failures::flaky(nights);
    analysis
}

impl Remembered {
    fn of(history: &History, finding: &Finding, shift: &Shift) -> Self {
        let run = history.runs().iter().find(|summary| summary.run.id == finding.first_bad.id);
        let conditions = run.map(|summary| summary.conditions.clone()).unwrap_or_default();
        Self {
            key: shift.key.clone(),
            metric: shift.metric.clone(),
            unit: shift.unit.clone(),
            shape: finding.shape,
            before: shift.before,
            after: shift.after,
            noise: shift.noise,
            evidence: shift.evidence,
            conditions: [conditions.device, conditions.power_mode, conditions.measurement],
            runs: [&finding.last_good, &finding.first_bad]
                .map(|run| (run.id.clone(), run.generated_at, run.commit.clone())),
        }
    }

    fn is_about(&self, history: &History, shift: &Shift) -> bool {
        history.current_key(&self.key) == shift.key && self.metric == shift.metric
    }

    /// The regression as it stands, if the analysis has lost sight of it and the series is not back.
    fn still_open(
        &self,
        nights: &Nights,
        thresholds: &Thresholds,
        standing: &Standing,
        analysis: &Analysis,
    ) -> Option<Shift> {
        let history = nights.history;
        let key = history.current_key(&self.key);
        let series = history.cells().get(key).and_then(|cell| cell.series.get(&self.metric));
        let Some(series) = series else {
            return (!standing.is_retired(key, None)).then(|| self.shift(key, self.unit.clone(), 1.0));
        };
        let subject = Subject::new(nights, key, &self.metric, series, thresholds.get(&self.metric))?;
        let factor = units::factor(self.unit.as_deref(), series.unit.as_deref())?;
        let mut shift = self.shift(key, series.unit.clone(), factor);
        let halfway = shift.before.midpoint(shift.after);
        let is_same = |found: &Shift| {
            self.is_about(history, found)
                && found.kind == MoveKind::Regression
                && (found.before - halfway) * (found.after - halfway) < 0.0
        };
        let mut found =
            analysis.findings.iter().flat_map(|finding| finding.shifts.iter().map(move |shift| (finding, shift)));
        let is_seen = found.any(|(finding, found)| {
            is_same(found) && (found.state == ShiftState::Open || finding.first_bad.id == self.runs[1].0)
        });
        let mut conditions = Conditions::default();
        [conditions.device, conditions.power_mode, conditions.measurement] = self.conditions.clone();
        if let Some(track) = subject.tracks.iter().rfind(|track| conditions.changes(&track.conditions).is_empty()) {
            let since = track.runs.partition_point(|&run| nights.run(run).run.generated_at <= self.runs[1].1);
            if since < track.values.len() {
                shift.now = middle(tail(&track.values[since..], 2 * RECOVERY_NIGHTS - 1));
            }
        }
        let is_open = standing.unrecovered(&subject, &shift, self.runs[1].1) == ShiftState::Open;
        (is_open && !is_seen && !is_within(&shift, shift.now, shift.before)).then_some(shift)
    }

    fn shift(&self, key: &str, unit: Option<String>, factor: f64) -> Shift {
        let mut shift = Shift::new(key, &self.metric, self.before * factor, self.after * factor);
        (shift.unit, shift.noise, shift.evidence) = (unit, self.noise * factor, self.evidence);
        (shift.kind, shift.state) = (MoveKind::Regression, ShiftState::Open);
        shift
    }

    fn add_to(&self, findings: &mut Vec<Finding>, shift: Shift) {
        let same = |finding: &&mut Finding| finding.shape == self.shape && finding.first_bad.id == self.runs[1].0;
        if let Some(finding) = findings.iter_mut().find(same) {
            finding.shifts.push(shift);
            return;
        }
        let mut finding = Finding::default();
        [finding.last_good, finding.first_bad] = self.runs.clone().map(|(id, generated_at, commit)| {
            let mut run = RunRef::default();
            (run.id, run.generated_at, run.commit) = (id, generated_at, commit);
            run
        });
        (finding.shape, finding.shifts) = (self.shape, vec![shift]);
        findings.push(finding);
    }
}
