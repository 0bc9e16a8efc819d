//! A whole suite's analysis: tonight's, and that of each past night. This module is no public API.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::sync::Mutex;
use std::{iter, thread};

use eval_model::open::Regression;
use eval_model::{
    Acknowledgement, Analysis, Finding, History, IndexMap, RunRef, Series, Shift, ShiftState,
    Threshold, Thresholds,
};

use super::families::Families;
use super::nights::Nights;
use super::pass::Pass;
use super::remembered::Recall;
pub use super::remembered::Recalled;
use super::shifts::{Candidate, Reading, Subject};
use super::standing::Standing;
pub use super::told::{Novelty, Told};
use super::{failures, findings, pools};

/// Fewer values than this are judged sooner than a second thread would pay.
const VALUES_FOR_TWO_THREADS: usize = 5_000;

/// The analysis, with the regressions that were open `earlier`, and those to carry on.
pub(crate) fn analyse(
    nights: &Nights,
    thresholds: &Thresholds,
    acknowledged: &[Acknowledgement],
    earlier: &[Regression],
) -> (Analysis, Recalled) {
    let (standing, families) = (&Standing::new(nights, acknowledged), &families(nights.history));
    let mut analysis = lasting(nights, families, thresholds, standing, None);
    analysis.failing = failures::failing(nights);
    analysis.flaky = failures::flaky(nights);
    let recalled =
        Recall { nights, families, thresholds, standing }.add(earlier, &mut analysis.findings);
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
    let (nights, families) = (&Nights::of(history), &families(history));
    Recall { nights, families, thresholds, standing: &Standing::new(nights, acknowledged) }
        .add(told, findings)
}

/// A finding on a night when it was news.
pub struct Raised {
    pub run: RunRef,
    pub novelty: Novelty,
    /// With only its open shifts.
    pub finding: Finding,
}

/// What each night would have told, remembering what the earlier ones did. A night sees no later
/// one.
pub fn replay(
    history: &History,
    thresholds: &Thresholds,
    acknowledged: &[Acknowledgement],
) -> Vec<Raised> {
    let (mut nights, families) = (Nights::of(history), &families(history));
    let (mut carried, mut told, mut raised) = (Vec::new(), Told::default(), Vec::new());
    let mut passes = Passes::new();
    for night in 0..nights.len() {
        nights.rewind(night + 1);
        let (nights, standing) = (&nights, &Standing::new(&nights, acknowledged));
        let mut found = lasting(nights, families, thresholds, standing, Some(&mut passes)).findings;
        let recalled = Recall { nights, families, thresholds, standing }.add(&carried, &mut found);
        carried = [recalled.open, recalled.dormant].concat();
        for finding in found.iter().rev() {
            let Some(novelty) = told.novelty(finding) else { continue };
            let mut finding = finding.clone();
            finding.shifts.retain(|shift| shift.state == ShiftState::Open);
            let run = nights.run(nights.attempts(night)[0]).run.clone();
            raised.push(Raised { run, novelty, finding });
        }
        told = told.after(&found);
    }
    raised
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

/// A test that measures nothing cannot move with a family, and a suite may have 100,000 of them.
fn families(history: &History) -> Families<'_> {
    let measured = history.cells().iter().filter(|(_, cell)| !cell.series.is_empty());
    Families::of(measured.map(|(key, _)| key.as_str()))
}

/// The pass over each pool, by its metric and kind. With these, a night costs only its own work.
type Passes = HashMap<String, HashMap<(usize, bool), Pass>>;

fn lasting(
    nights: &Nights,
    families: &Families,
    thresholds: &Thresholds,
    standing: &Standing,
    mut passes: Option<&mut Passes>,
) -> Analysis {
    let mut by_metric = IndexMap::<&str, Vec<_>>::new();
    for (key, cell) in nights.history.cells() {
        for (metric, series) in &cell.series {
            let threshold = eval_model::threshold_of(thresholds, key, metric);
            if nights.is_measured(series) && Reading::of(series, threshold.as_deref()).is_some() {
                by_metric.entry(metric).or_default().push((&**key, series, threshold));
            }
        }
    }
    let all = by_metric.values().map(Vec::len).sum();
    let mut metrics = Vec::from_iter(by_metric.into_iter().map(|(name, cells)| {
        let passes = passes.as_mut().map(|it| it.remove(name).unwrap_or_default());
        Metric { name, cells, passes, judged: 0, found: Vec::new() }
    }));
    let is_large = metrics.len() > 1 && all * nights.len() >= VALUES_FOR_TWO_THREADS;
    let waiting = Mutex::new(metrics.iter_mut());
    let next = || waiting.lock().ok()?.next();
    let judge = || iter::from_fn(next).for_each(|it| it.judge(nights, families, standing, all));
    if is_large {
        // Each thread holds a whole metric, so more of them would cost memory. A new thread takes
        // over the heap that an ended one has left, which this one cannot.
        thread::scope(|scope| drop([scope.spawn(judge), scope.spawn(judge)]));
    } else {
        judge();
    }
    let (mut analysis, mut candidates) = (Analysis::default(), Vec::new());
    for metric in metrics {
        if let Some((passes, own)) = passes.as_mut().zip(metric.passes) {
            passes.insert(metric.name.to_owned(), own);
        }
        analysis.judged_series += metric.judged;
        candidates.extend(metric.found);
    }
    analysis.short_series = all - analysis.judged_series;
    analysis.findings = findings::group(nights, families, candidates, all);
    analysis
}

/// The series of one name, which are judged apart from all others.
struct Metric<'a> {
    name: &'a str,
    cells: Vec<(&'a str, &'a Series, Option<Cow<'a, Threshold>>)>,
    passes: Option<HashMap<(usize, bool), Pass>>,
    /// How many were long enough.
    judged: usize,
    found: Vec<Candidate>,
}

impl Metric<'_> {
    /// The suite has `all` series.
    fn judge(&mut self, nights: &Nights, families: &Families, standing: &Standing, all: usize) {
        let subjects = self.cells.iter().filter_map(|(key, series, threshold)| {
            Subject::new(nights, key, self.name, series, threshold.as_deref())
        });
        let mut subjects: Vec<_> = subjects.collect();
        let mut alike = IndexMap::<_, Vec<_>>::new();
        for (kind, member) in subjects.iter_mut().flat_map(|subject| subject.members()) {
            alike.entry(kind).or_default().push(member);
        }
        for (kind, mut members) in alike {
            let kept = self.passes.as_mut().map(|it| it.entry(kind).or_default());
            pools::judge(nights, families, &mut members, all, kept.unwrap_or(&mut Pass::default()));
        }
        for subject in &subjects {
            self.judged += usize::from(subject.examine(nights, standing, &mut self.found));
        }
    }
}
