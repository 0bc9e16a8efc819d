//! When a job has run often enough, and what all the runs show.

use eval_core::compare::is_compared;
use eval_model::paired::{Failures, Paired, Undecided};
use eval_model::{Flip, IndexMap, Metric, NotCompared, Row, Thresholds, Verdict, threshold_of};

use crate::interval::{Interval, mean};
use crate::job::JobRuns;
use crate::looks::{FIRST_LOOK, MARGIN_PERCENT, is_look, risk};
use crate::outcomes::{is_new, is_proven};
use crate::pairs::{Pairs, percent};
use crate::series::{Answer, Series};
use crate::side::Referee;

pub struct Rules<'a> {
    /// The most timed runs of one job on each side. One more comes first, to warm up.
    pub most_runs: usize,
    /// For every metric. Without it, a metric's threshold gives its margin, or else it is 3%.
    pub margin_percent: Option<f64>,
    pub thresholds: &'a Thresholds,
}

pub struct Trial<'a> {
    rules: Rules<'a>,
    jobs: IndexMap<String, JobRuns>,
}

impl Referee for Trial<'_> {
    fn add(&mut self, job: &str, rows: [&[Row]; 2]) {
        let rules = &self.rules;
        let runs = self.jobs.entry(job.to_owned()).or_default();
        runs.add(rows, |(key, name), metric| rules.series(key, name, metric));
    }

    fn wants(&self, job: &str) -> bool {
        let Some(runs) = self.jobs.get(job) else { return true };
        let (timed, risk) = (runs.pairs - 1, self.risk());
        // One run does not tell a failure from a mishap, nor any metric's noise.
        if timed < FIRST_LOOK {
            return !runs.series.is_empty() || runs.failures().next().is_some();
        }
        let is_look = is_look(timed, self.rules.most_runs);
        let is_open =
            |it: &Series| !is_look || it.answer(it.pairs.interval(risk)) == Answer::CannotTell;
        // A cell that no longer passes on both sides gives no more pairs to wait for.
        let is_live = |it: &&Series| it.worse_sign().is_some() && 2 * it.pairs.0.len() >= timed;
        timed < self.rules.most_runs
            && (runs.failures().any(|it| it.head > it.base && !is_proven(&it))
                || runs.series.values().filter(is_live).any(is_open))
    }
}

impl<'a> Trial<'a> {
    pub fn new(rules: Rules<'a>) -> Self {
        Self { rules, jobs: IndexMap::new() }
    }

    fn risk(&self) -> f64 {
        risk(self.jobs.values().map(|runs| runs.series.len()).sum(), self.rules.most_runs)
    }

    /// Whether any cell was checked on both sides.
    pub fn has_compared(&self) -> bool {
        self.jobs
            .values()
            .flat_map(|runs| runs.cells.values())
            .any(|cell| cell.checked == [true; 2])
    }

    pub fn conclude(&self) -> Paired {
        let (mut paired, mut worse, risk) = (Paired::default(), Vec::new(), self.risk());
        for runs in self.jobs.values() {
            paired.runs += 2 * runs.pairs;
            add_cells(&mut paired, runs);
            for ((key, metric), series) in &runs.series {
                let interval = (!series.pairs.0.is_empty()).then(|| series.pairs.interval(risk));
                add_metric(&mut paired, key, metric, series, interval);
                let counted = interval.filter(|_| series.pairs.is_relative());
                worse.extend(series.worse_sign().zip(counted).map(|(sign, it)| sign * it.centre));
            }
        }
        paired.overall_percent = (!worse.is_empty()).then(|| percent(mean(&worse)));
        let size = |percent: Option<f64>| percent.map_or(f64::INFINITY, f64::abs);
        paired
            .comparison
            .moves
            .sort_by(|a, b| a.kind.cmp(&b.kind).then(size(b.percent).total_cmp(&size(a.percent))));
        paired
    }
}

impl Rules<'_> {
    fn series(&self, key: &str, name: &str, metric: &Metric) -> Option<Series> {
        let threshold = threshold_of(self.thresholds, key, name);
        let threshold = threshold.as_deref();
        let gated = threshold.is_some_and(|it| it.gated);
        threshold.is_none_or(is_compared).then(|| Series {
            pairs: Pairs::default(),
            unit: metric.unit.clone(),
            better: threshold
                .map_or(metric.direction(name), |it| it.direction(metric.direction(name))),
            margin_percent: self
                .margin_percent
                .or(threshold.and_then(|it| it.pct))
                .unwrap_or(MARGIN_PERCENT),
            margin_abs: threshold.and_then(|it| it.abs).unwrap_or_default(),
            gated,
        })
    }
}

fn add_metric(
    paired: &mut Paired,
    key: &str,
    metric: &str,
    series: &Series,
    interval: Option<Interval>,
) {
    paired.comparison.compared += usize::from(interval.is_some());
    match interval.map(|interval| (series.answer(interval), interval)) {
        Some((Answer::Moved, interval)) => {
            paired.comparison.moves.push(series.to_move(key, metric, interval))
        }
        Some((Answer::Same, _)) => paired.same += 1,
        _ => {
            let ends = interval.and_then(|interval| series.pairs.in_percent(interval));
            paired.undecided.push(Undecided {
                key: key.to_owned(),
                metric: metric.to_owned(),
                interval: ends,
                resolution_percent: ends
                    .and(interval)
                    .map(|it| percent(it.reach).max(series.margin())),
            });
        }
    }
}

fn add_cells(paired: &mut Paired, runs: &JobRuns) {
    let comparison = &mut paired.comparison;
    paired.unmeasured.extend(runs.unmet.clone());
    let gone =
        runs.gone.keys().filter(|place| !runs.series.contains_key(*place)).map(|(key, metric)| {
            let (runs, reason) =
                (runs.pairs as u64, format!("the head does not report the gated {metric}"));
            Failures { key: key.clone(), base: 0, head: runs, runs, reason }
        });
    paired.new_failures.extend(gone);
    for failures in runs.failures() {
        if runs.is_unknown_on_base(&failures.key) {
            paired.unmeasured.push(format!(
                "{} fails on the head, and the base did not get to run it",
                failures.key
            ));
        } else if is_new(&failures) {
            comparison.flips.push(Flip::new(&failures.key, Verdict::Pass, Verdict::Fail));
            paired.new_failures.push(failures);
        } else {
            paired.other_failures.push(failures);
        }
    }
    for (key, cell) in &runs.cells {
        let unsteady = cell.unsteady_checksums().map(|name| {
            NotCompared::of(Some(key), Some(name), "it differs between runs of the base")
        });
        comparison.not_compared.extend(unsteady);
        comparison
            .not_compared
            .extend(cell.remark().map(|why| NotCompared::of(Some(key), None, why)));
        match (cell.seen, runs.skipped.get(key)) {
            ([true, true], _) => {}
            ([false, false], _) if !runs.is_whole(key) => {}
            (_, Some(why)) => comparison.not_compared.push(NotCompared::of(Some(key), None, why)),
            _ if runs.is_whole(key) || runs.is_unknown_on_base(key) => {}
            ([false, true], _) => comparison.gained.push(key.clone()),
            ([true, false], _) => comparison.lost.push(key.clone()),
            _ => {}
        }
    }
    for ((key, metric), why) in &runs.unpaired {
        comparison.not_compared.push(NotCompared::of(Some(key), Some(metric), why));
    }
}
