//! Regressions that were open earlier. They stay so when their runs are pruned, or the detector
//! loses sight of them.

use std::collections::HashMap;

use eval_model::open::Regression;
use eval_model::{
    Conditions, Finding, History, MoveKind, RunRef, RunSummary, Shape, Shift, ShiftState,
    Thresholds, units,
};

use super::evidence::tail;
use super::families::Families;
use super::modes::LONGEST_STAY;
use super::nights::Nights;
use super::noise::middle;
use super::shifts::Subject;
use super::standing::{RECOVERY_NIGHTS, Standing, is_within};
use super::{findings, identity, scope};
use crate::compare::is_compared;

/// What to remember after tonight.
#[derive(Default)]
pub struct Recalled {
    /// One of each finding comes before a second of any, and the oldest findings first.
    pub open: Vec<Regression>,
    /// Those whose cell has left, and may yet come back.
    pub dormant: Vec<Regression>,
}

pub(super) struct Recall<'a> {
    pub(super) nights: &'a Nights<'a>,
    pub(super) families: &'a Families<'a>,
    pub(super) thresholds: &'a Thresholds,
    pub(super) standing: &'a Standing<'a>,
}

impl Recall<'_> {
    /// Adds each of `earlier` that `found` lacks, in its present state, and sorts the findings.
    pub(super) fn add(&self, earlier: &[Regression], found: &mut Vec<Finding>) -> Recalled {
        let history = self.nights.history;
        let runs: HashMap<_, _> =
            history.runs().iter().enumerate().map(|(at, run)| (&*run.run.id, at)).collect();
        let present = earlier.iter().filter_map(|known| Some((known, self.present(known, &runs)?)));
        let present: Vec<_> = present.collect();
        let dormant = present.iter().filter(|(_, shift)| shift.state == ShiftState::Retired);
        let dormant = dormant.map(|(known, _)| (*known).clone()).collect();

        let night_of = |id: &str| runs.get(id).map(|&run| self.nights.night_of(run));
        let conditions = present.iter().map(|(known, _)| (&*known.runs[1].0, &known.conditions));
        let conditions: HashMap<_, _> = conditions.collect();
        identity::join(found, present, night_of, |known| finding_of(known, history, &runs));
        end_the_undone(found);
        findings::sort(found);
        for finding in found.iter_mut() {
            finding.scope = scope::of(finding, self.nights, self.families);
            finding.title = finding.title_with(str::to_owned, |name| format!("`{name}`")).concat();
        }

        let mut open = Vec::new();
        for finding in found.iter().rev() {
            let id = &*finding.first_bad.id;
            let stored = runs.get(id).map(|&run| history.runs()[run].conditions.clone());
            let stored = stored.map(|known| [known.device, known.power_mode, known.measurement]);
            let conditions =
                stored.or_else(|| conditions.get(id).copied().cloned()).unwrap_or_default();
            let shifts = finding.shifts.iter().filter(|shift| shift.state == ShiftState::Open);
            let remembered = shifts.map(|shift| to_remember(finding, shift, conditions.clone()));
            open.extend(remembered.enumerate());
        }
        open.sort_by_key(|(rank, _)| *rank);
        Recalled { open: open.into_iter().map(|(_, regression)| regression).collect(), dormant }
    }

    /// The regression as it stands. None if the thresholds now say that it is no regression.
    fn present(&self, known: &Regression, runs: &HashMap<&str, usize>) -> Option<Shift> {
        let history = self.nights.history;
        let key = history.current_key(&known.key);
        let threshold = eval_model::threshold_of(self.thresholds, key, &known.metric);
        let threshold = threshold.as_deref();
        let rose = known.after > known.before;
        if threshold.is_some_and(|own| !is_compared(own) || own.higher_is_better == Some(rose)) {
            return None;
        }
        let began = runs.get(&*known.runs[1].0).copied();
        let series = history.cells().get(key).and_then(|cell| cell.series.get(&known.metric));
        // Values that are absent, or cannot be compared, are no sign of a fix.
        let comparable = series.and_then(|series| {
            let factor = units::factor(known.unit.as_deref(), series.unit.as_deref())?;
            Some((Subject::new(self.nights, key, &known.metric, series, threshold)?, factor))
        });
        let (unit, factor) = comparable
            .as_ref()
            .map_or((&known.unit, 1.0), |(own, factor)| (&own.series.unit, *factor));
        let mut shift = Shift::new(key, &known.metric, known.before * factor, known.after * factor);
        (shift.unit, shift.noise, shift.evidence) =
            (unit.clone(), known.noise * factor, known.evidence);
        shift.kind = MoveKind::Regression;
        // Its first run may have been forgotten, while earlier ones are still here.
        let is_earlier = |run: &RunSummary| run.run.generated_at < known.runs[1].1;
        let from = began.unwrap_or_else(|| history.runs().partition_point(is_earlier));
        shift.now = comparable
            .and_then(|(subject, _)| level_since(&subject, known, from))
            .unwrap_or(shift.after);
        shift.state = match is_within(&shift, shift.now, shift.before) {
            true => ShiftState::Recovered,
            false => self.standing.unrecovered(&shift, began, known.runs[1].1),
        };
        Some(shift)
    }
}

/// Two steps in quick succession may be seen as one. Once the series is back where the first of
/// them ended, which stays open, the larger has been undone.
fn end_the_undone(found: &mut [Finding]) {
    let mut open = HashMap::<_, Vec<_>>::new();
    for shift in found.iter_mut().flat_map(|finding| &mut finding.shifts) {
        if shift.state == ShiftState::Open {
            open.entry((shift.key.clone(), shift.metric.clone())).or_default().push(shift);
        }
    }
    for mut shifts in open.into_values().filter(|shifts| shifts.len() > 1) {
        let size = |shift: &Shift| (shift.after - shift.before).abs();
        shifts.sort_by(|a, b| size(a).total_cmp(&size(b)));
        let (least, before) = (shifts[0].after, shifts[0].before);
        for larger in &mut shifts[1..] {
            let holds_it =
                is_within(larger, larger.before, before) && !is_within(larger, larger.after, least);
            if holds_it && is_within(larger, larger.now, least) {
                larger.state = ShiftState::Recovered;
            }
        }
    }
}

/// The present level under the conditions of `known`, once there are enough nights to tell it from
/// a dip.
fn level_since(subject: &Subject, known: &Regression, began: usize) -> Option<f64> {
    let mut conditions = Conditions::default();
    [conditions.device, conditions.power_mode, conditions.measurement] = known.conditions.clone();
    let track =
        subject.tracks.iter().rfind(|track| conditions.changes(&track.conditions).is_empty())?;
    let values = &track.values[track.runs.partition_point(|&run| run < began)..];
    if known.shape == Shape::Alternation {
        // A night on the better level is part of it; only a long stay there is its end.
        let worse = |a: f64, b: f64| if known.after > known.before { a.max(b) } else { a.min(b) };
        return Some(tail(values, LONGEST_STAY).iter().copied().fold(known.before, worse)).filter(
            |&worst| values.len() >= LONGEST_STAY && worse(worst, known.after) == known.after,
        );
    }
    (values.len() >= RECOVERY_NIGHTS).then(|| middle(tail(values, 2 * RECOVERY_NIGHTS - 1)))
}

fn finding_of(known: &Regression, history: &History, runs: &HashMap<&str, usize>) -> Finding {
    let mut finding = Finding::default();
    [finding.last_good, finding.first_bad] =
        known.runs.clone().map(|(id, generated_at, commit)| {
            let mut run = RunRef::default();
            run.url = runs.get(&*id).and_then(|&stored| history.runs()[stored].run.url.clone());
            (run.id, run.generated_at, run.commit) = (id, generated_at, commit);
            run
        });
    finding.id = finding.first_bad.date();
    (finding.shape, finding.coincides) = (known.shape, known.coincides.clone());
    finding
}

fn to_remember(finding: &Finding, shift: &Shift, conditions: [Option<String>; 3]) -> Regression {
    Regression {
        finding: finding.id.clone(),
        key: shift.key.clone(),
        metric: shift.metric.clone(),
        unit: shift.unit.clone(),
        shape: finding.shape,
        before: shift.before,
        after: shift.after,
        noise: shift.noise,
        evidence: shift.evidence,
        conditions,
        runs: [&finding.last_good, &finding.first_bad]
            .map(|run| (run.id.clone(), run.generated_at, run.commit.clone())),
        coincides: finding.coincides.clone(),
    }
}
