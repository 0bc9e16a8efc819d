//! What investigations have shown, and which finding or failure each explains.

use std::collections::{HashMap, HashSet};

use eval_model::investigation::{self, Investigation, Symptom};
use eval_model::open::{Failure, Regression};
use eval_model::{
    Analysis, FailingSince, Finding, History, IndexMap, MoveKind, RunSummary, ShiftState,
};

use crate::detect::standing::RECOVERY_NIGHTS;

/// For this many runs, paired runs alone keep a regression open. By then the detector has seen it,
/// or the stored findings hold it.
const RUNS_ON_PROOF: usize = 14;
const NEAR_NIGHTS: i64 = 3;

/// A cell's key, and its metric unless it is a failure.
type Series<'a> = (&'a str, Option<&'a str>);

/// One symptom's part in an investigation.
#[derive(Clone, Copy)]
pub(super) struct Known<'a> {
    pub(super) found: &'a Investigation,
    pub(super) symptom: &'a Symptom,
}

/// The latest word on each onset of each series, oldest first.
pub(super) struct Investigations<'a> {
    history: &'a History,
    by_series: IndexMap<Series<'a>, Vec<Known<'a>>>,
}

impl<'a> Investigations<'a> {
    pub(super) fn of(history: &'a History) -> Self {
        let recorded = history.runs().iter().flat_map(|run| &run.investigations);
        let mut by_series = IndexMap::<_, Vec<Known>>::new();
        for found in history.carried.investigations.iter().chain(recorded) {
            for symptom in &found.symptoms {
                let series = (history.current_key(&symptom.key), symptom.metric.as_deref());
                let all = by_series.entry(series).or_default();
                match all.iter_mut().find(|known| known.found.first_bad.id == found.first_bad.id) {
                    Some(known) if known.found.as_of > found.as_of => {}
                    Some(known) => *known = Known { found, symptom },
                    None => all.push(Known { found, symptom }),
                }
            }
        }
        Self { history, by_series }
    }

    pub(super) fn of_series(
        &self,
        key: &str,
        metric: Option<&str>,
    ) -> impl DoubleEndedIterator<Item = Known<'a>> {
        let by_series: &IndexMap<Series<'_>, _> = &self.by_series;
        let all = by_series.get(&(self.history.current_key(key), metric)).cloned();
        all.unwrap_or_default().into_iter()
    }

    /// The regressions that were open, and those that paired runs have proven since.
    pub(super) fn regressions(&self) -> Vec<Regression> {
        let (runs, carried) = (self.history.runs(), &self.history.carried.regressions);
        let recent = &runs[runs.len().saturating_sub(RUNS_ON_PROOF)..];
        let stored: HashSet<_> = carried
            .iter()
            .map(|it| (self.history.current_key(&it.key), &it.metric, &it.runs[1].0))
            .collect();
        let proof = |key: &str, Known { found, symptom }: Known| {
            let began = recent.iter().find(|run| run.run.id == found.first_bad.id)?;
            let is_stored = stored.contains(&(key, symptom.metric.as_ref()?, &found.first_bad.id));
            (found.blames_the_code() && !is_stored).then_some(())?;
            regression(found, symptom, began).filter(|it| !self.has_recovered(it))
        };
        let proven = self
            .by_series
            .iter()
            .flat_map(|(&(key, _), all)| all.iter().filter_map(move |&it| proof(key, it)));
        carried.iter().cloned().chain(proven).collect()
    }

    /// Whether the series has been back since, so that a later rise is another regression.
    fn has_recovered(&self, known: &Regression) -> bool {
        let cell = self.history.cells().get(self.history.current_key(&known.key));
        let Some(series) = cell.and_then(|cell| cell.series.get(&known.metric)) else {
            return false;
        };
        let runs = self.history.runs().iter().enumerate();
        let since = runs.filter(|(_, it)| it.scheduled && it.run.generated_at >= known.runs[1].1);
        let is_back =
            |value: f64| (value - known.before) / (known.after - known.before) < 1.0 / 3.0;
        let back: Vec<_> = since.filter_map(|(run, _)| series.number(run)).map(is_back).collect();
        back.windows(RECOVERY_NIGHTS).any(|nights| nights.iter().all(|back| *back))
    }

    /// For each finding and series, what explains its regression. Later nights may move a finding's
    /// blame a little, so each investigation goes to the nearest finding, if that is near.
    pub(super) fn of_shifts(
        &self,
        findings: &[Finding],
    ) -> HashMap<(usize, usize), Vec<Known<'a>>> {
        let mut places = HashMap::<_, Vec<_>>::new();
        for (at, finding) in findings.iter().enumerate() {
            let shifts = finding.shifts.iter().enumerate();
            for (place, shift) in shifts.filter(|(_, shift)| shift.kind == MoveKind::Regression) {
                places.entry((&shift.key, &shift.metric)).or_default().push((at, place));
            }
        }
        let mut explained = HashMap::<_, Vec<Known>>::new();
        for ((key, metric), places) in places {
            for known in self.of_series(key, Some(metric)) {
                let [good, bad] = [&known.found.last_good, &known.found.first_bad]
                    .map(|run| run.generated_at.as_second());
                let later_by = |&(at, _): &(usize, usize)| {
                    findings[at].first_bad.generated_at.as_second() - bad
                };
                let reach = (bad - good) * NEAR_NIGHTS;
                // That no commit was at fault on one night says nothing of a later one.
                let near = -reach..=if known.found.blames_the_code() { reach } else { 0 };
                let nearest = places.iter().min_by_key(|it| later_by(it).abs());
                if let Some(&place) = nearest.filter(|it| near.contains(&later_by(it))) {
                    explained.entry(place).or_default().push(known);
                }
            }
        }
        for all in
            explained.values_mut().filter(|all| all.iter().any(|it| it.found.blames_the_code()))
        {
            all.retain(|it| it.found.blames_the_code());
        }
        explained
    }

    pub(super) fn of_failure(&self, since: &FailingSince) -> Option<Known<'a>> {
        let good = since.last_good.as_ref();
        // Once its first runs are pruned, a streak seems to begin later.
        let is_its = |it: &Known| good.is_none_or(|good| it.found.last_good.id == good.id);
        self.of_series(&since.key, None).rfind(is_its)
    }

    /// Tells each finding and failure its cause, and gives those of what is open.
    pub(super) fn explain(
        &self,
        analysis: &mut Analysis,
        standing: &mut [Failure],
    ) -> Vec<Investigation> {
        if self.by_series.is_empty() {
            return Vec::new();
        }
        let mut open = Vec::new();
        let mut explained = self.of_shifts(&analysis.findings);
        for (at, finding) in analysis.findings.iter_mut().enumerate() {
            let mut own = Vec::new();
            for (place, shift) in finding.shifts.iter().enumerate() {
                let known = explained.remove(&(at, place)).unwrap_or_default();
                open.extend(known.iter().filter(|_| shift.state == ShiftState::Open));
                own.extend(known);
            }
            finding.investigations = gathered(own);
            let culprit = finding.investigations.iter().find_map(Investigation::culprit);
            finding.culprit = culprit.map(str::to_owned);
        }
        let standing = standing.iter_mut().map(|earlier| &mut earlier.since);
        for since in analysis.failing.iter_mut().chain(standing) {
            let Some(known) = self.of_failure(since) else { continue };
            since.culprit = known.found.culprit().map(str::to_owned);
            since.investigation = Some(known.found.about(vec![known.symptom.clone()]).into());
            open.push(known);
        }
        gathered(open)
    }
}

fn regression(found: &Investigation, symptom: &Symptom, began: &RunSummary) -> Option<Regression> {
    let (step, shown) = (symptom.step?, symptom.evidence?);
    // The pairs know the size better than one night does, unless a commit explains only a part.
    let size = shown.percent.map_or(shown.after - shown.before, |size| step.before * size / 100.0);
    let after = if symptom.part().is_some() { step.after } else { step.before + size };
    let conditions = began.conditions.clone();
    Some(Regression {
        finding: String::new(),
        key: symptom.key.clone(),
        metric: symptom.metric.clone()?,
        unit: symptom.unit.clone(),
        shape: eval_model::Shape::Step,
        before: step.before,
        after,
        noise: step.noise,
        evidence: (after - step.before).abs() / step.noise.max(size.abs() / 100.0),
        conditions: [conditions.device, conditions.power_mode, conditions.measurement],
        runs: [&found.last_good, &found.first_bad]
            .map(|run| (run.id.clone(), run.generated_at, run.commit.clone())),
        coincides: Vec::new(),
    })
}

fn gathered(all: Vec<Known<'_>>) -> Vec<Investigation> {
    investigation::gathered(all.into_iter().map(|known| (known.found, known.symptom)))
}
