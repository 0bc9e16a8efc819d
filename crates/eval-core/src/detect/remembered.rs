//! An open regression as the issue keeps it, so that it outlives the runs that showed it.

use eval_model::{
    Analysis, Conditions, Finding, History, MoveKind, RunRef, Shape, Shift, ShiftState, Thresholds, Timestamp, units,
};
use serde::{Deserialize, Serialize};

use super::evidence::tail;
use super::nights::Nights;
use super::noise::middle;
use super::shifts::Subject;
use super::standing::{RECOVERY_NIGHTS, Standing, is_within};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Remembered {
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

impl Remembered {
    pub(super) fn of(history: &History, finding: &Finding, shift: &Shift) -> Self {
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

    pub(super) fn is_about(&self, history: &History, shift: &Shift) -> bool {
        history.current_key(&self.key) == shift.key && self.metric == shift.metric
    }

    /// The regression as it stands, if the analysis has lost sight of it and the series is not back.
    pub(super) fn still_open(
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
        let is_seen = found
            .any(|(finding, found)| is_same(found) && (found.state == ShiftState::Open || self.began_with(finding)));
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

    pub(super) fn began_with(&self, finding: &Finding) -> bool {
        self.runs[1].0 == finding.first_bad.id
    }

    fn shift(&self, key: &str, unit: Option<String>, factor: f64) -> Shift {
        let mut shift = Shift::new(key, &self.metric, self.before * factor, self.after * factor);
        (shift.unit, shift.noise, shift.evidence) = (unit, self.noise * factor, self.evidence);
        (shift.kind, shift.state) = (MoveKind::Regression, ShiftState::Open);
        shift
    }

    pub(super) fn add_to(&self, findings: &mut Vec<Finding>, shift: Shift) {
        let same = |finding: &&mut Finding| finding.shape == self.shape && self.began_with(finding);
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
