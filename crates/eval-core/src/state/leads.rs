//! What is worth investigating tonight.

use std::collections::{HashMap, HashSet};

use eval_model::investigation::{Cause, Investigation, Range, Step, Symptom, manner};
use eval_model::{Analysis, History, IndexMap, Record, Row, RunRef, Shape, ShiftState, Thresholds};

use super::investigations::{Investigations, Known};
use crate::detect::far_off::{self, FarOff};

/// Each leaves its evidence in the record.
const MOST_SYMPTOMS: usize = 1000;

/// Of moves under quieter series than this, the larger is the worse.
const LEAST_NOISE: f64 = 0.03;

/// One for each job and range, worst first: failures, the newest first, and then the largest
/// moves. `analysis` is that of `history`. One that names a culprit asks only whether that commit
/// has been reverted.
pub fn leads(
    history: &History,
    analysis: &Analysis,
    thresholds: &Thresholds,
) -> Vec<Investigation> {
    let Some(tonight) = history.latest() else { return Vec::new() };
    let rows = tonight.rows.iter().filter(|row| !row.rotating).map(|row| (row.key(), row));
    let finder = Finder {
        history,
        tonight,
        rows: rows.collect(),
        investigations: Investigations::of(history),
    };
    let mut moves = finder.of_findings(analysis);
    moves.extend(finder.of_values(thresholds));
    let size = |lead: &Investigation| {
        let Step { before, after, noise } = lead.symptoms[0].step.unwrap_or_default();
        (after - before).abs() / noise.max(LEAST_NOISE * before.abs())
    };
    moves.sort_by(|a, b| size(b).total_cmp(&size(a)));

    let (mut by_job, mut seen) = (IndexMap::<_, Investigation>::new(), HashSet::new());
    let (solved, failures): (Vec<_>, Vec<_>) =
        finder.of_failures(analysis).into_iter().partition(|lead| lead.cause == Cause::Commit);
    for mut lead in failures.into_iter().chain(moves).chain(solved).take(MOST_SYMPTOMS) {
        let Symptom { key, metric, .. } = &lead.symptoms[0];
        let Some(row) = finder.rows.get(key) else { continue };
        if !seen.insert((key.clone(), metric.clone(), lead.first_bad.id.clone())) {
            continue;
        }
        let job =
            (&row.entry, &row.params, lead.cause, lead.range.clone(), lead.first_bad.id.clone());
        let symptoms = std::mem::take(&mut lead.symptoms);
        by_job.entry(job).or_insert(lead).symptoms.extend(symptoms);
    }
    by_job.into_values().collect()
}

struct Finder<'a> {
    history: &'a History,
    tonight: &'a Record,
    /// Without those whose inputs change each night.
    rows: HashMap<String, &'a Row>,
    investigations: Investigations<'a>,
}

impl Finder<'_> {
    fn of_failures(&self, analysis: &Analysis) -> Vec<Investigation> {
        let mut failing: Vec<_> = analysis.failing.iter().collect();
        failing.sort_by_key(|since| since.nights);
        let lead = |since: &eval_model::FailingSince| {
            let manner = Some(manner(self.rows.get(&since.key)?));
            let symptom = Symptom { key: since.key.clone(), manner, ..Symptom::default() };
            match self.investigations.of_failure(since) {
                Some(known) if known.found.unfinished || known.found.cause == Cause::Commit => {
                    Some(self.resumed(known, symptom))
                }
                // What kept the first night from an answer, such as a build's download, may have passed.
                Some(Known { found, .. })
                    if found.cause == Cause::Unknown
                        && since.nights == 2
                        && found.as_of < self.tonight.generated_at =>
                {
                    let tonight = &self.history.runs().last()?.run;
                    self.fresh([&found.last_good, &found.first_bad, tonight], symptom)
                }
                // What was no commit's fault then may be that of one which came since.
                Some(Known { found, .. })
                    if matches!(found.cause, Cause::Machine | Cause::Unrepeated) =>
                {
                    let tonight = &self.history.runs().last()?.run;
                    // Its second night shows that it was no mishap.
                    let recurs = found.cause == Cause::Unrepeated && since.nights == 2;
                    (recurs || tonight.commit.as_ref() != Some(&found.range.bad)).then_some(())?;
                    self.fresh([&found.last_good, &found.first_bad, tonight], symptom)
                }
                Some(_) => None,
                None => self.fresh(
                    [since.last_good.as_ref()?, &since.first_bad, &since.first_bad],
                    symptom,
                ),
            }
        };
        failing.into_iter().filter_map(lead).collect()
    }

    fn of_findings(&self, analysis: &Analysis) -> Vec<Investigation> {
        let (mut leads, explained) =
            (Vec::new(), self.investigations.of_shifts(&analysis.findings));
        // No one night holds a drift.
        let steps = analysis.findings.iter().enumerate().filter(|(_, it)| it.shape == Shape::Step);
        for (at, finding) in steps {
            let shifts = finding.shifts.iter().enumerate();
            for (place, shift) in shifts.filter(|(_, shift)| shift.state == ShiftState::Open) {
                let step = Step { before: shift.before, after: shift.after, noise: shift.noise };
                let symptom = moved(&shift.key, &shift.metric, &shift.unit, step);
                leads.extend(match explained.get(&(at, place)) {
                    Some(all) => all
                        .iter()
                        .find(|it| it.found.unfinished)
                        .map(|&it| self.resumed(it, symptom)),
                    None => self.fresh(
                        [&finding.last_good, &finding.first_bad, &finding.first_bad],
                        symptom,
                    ),
                });
            }
        }
        leads
    }

    fn of_values(&self, thresholds: &Thresholds) -> Vec<Investigation> {
        let runs = self.history.runs();
        let tonight = &runs[runs.len() - 1].run;
        let lead = |it: FarOff| {
            let [good, first_bad] = [it.last_good, it.first_bad].map(|run| &runs[run].run);
            // What was no commit's fault last night may be that of one which came since.
            let settles = |known: Known| {
                let Investigation { as_of, unfinished, range, .. } = known.found;
                let is_same_code = !unfinished && Some(&range.bad) == tonight.commit.as_ref();
                *as_of > good.generated_at
                    && known.found.first_bad.generated_at > good.generated_at
                    && (known.found.blames_the_code() || is_same_code)
            };
            let is_settled = self.investigations.of_series(it.key, Some(it.metric)).any(settles);
            let symptom = moved(it.key, it.metric, it.unit, it.step);
            self.fresh([good, first_bad, tonight], symptom).filter(|_| !is_settled)
        };
        let proven = |key: &str, metric: &str| {
            let all = self.investigations.of_series(key, Some(metric));
            all.filter(|it| it.found.blames_the_code())
                .map(|it| it.found.first_bad.generated_at)
                .max()
        };
        far_off::in_newest(self.history, thresholds, proven).into_iter().filter_map(lead).collect()
    }

    /// `tested` is a run that has the symptom.
    fn fresh(
        &self,
        [good, first_bad, tested]: [&RunRef; 3],
        symptom: Symptom,
    ) -> Option<Investigation> {
        Some(Investigation {
            range: Range {
                good: vec![good.commit.clone()?],
                bad: tested.commit.clone()?,
                ..Range::default()
            },
            last_good: good.clone(),
            first_bad: first_bad.clone(),
            as_of: self.tonight.generated_at,
            symptoms: vec![symptom],
            ..Investigation::default()
        })
    }

    /// `now` is the symptom under today's name.
    fn resumed(&self, Known { found, symptom }: Known, now: Symptom) -> Investigation {
        let symptom = Symptom { key: now.key, manner: now.manner, ..symptom.clone() };
        Investigation { as_of: self.tonight.generated_at, note: None, ..found.about(vec![symptom]) }
    }
}

fn moved(key: &str, metric: &str, unit: &Option<String>, step: Step) -> Symptom {
    let (key, metric) = (key.to_owned(), Some(metric.to_owned()));
    Symptom { key, metric, unit: unit.clone(), step: Some(step), ..Symptom::default() }
}
