//! A run's `registry` entries by operator: what passed, and the speedups of each mode apart.

use std::collections::{BTreeMap, HashMap};

use eval_model::details::{Detail, ExitCode};
use eval_model::numbers::median;
use eval_model::{IndexMap, JobReport, Labels, Record, Row, Verdict};
use serde::{Deserialize, Serialize};

/// How the skip reason of a blocked operator starts.
pub const BLOCKED: &str = "blocked: ";

/// What a job does with its operator.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    /// Its files exist. This needs no GPU, and says nothing about the operator.
    Structure,
    /// Its tests.
    Correctness,
    /// Its benchmark.
    Performance,
}

impl Phase {
    pub const ALL: [Self; 3] = [Self::Structure, Self::Correctness, Self::Performance];

    pub fn name(self) -> &'static str {
        match self {
            Self::Structure => "structure",
            Self::Correctness => "correctness",
            Self::Performance => "performance",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|phase| phase.name() == name)
    }
}

/// What a job's report says about its operator. Its name, phase and mode are the job's parameters.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct OperatorJob {
    pub category: String,
    /// The file that the job runs.
    pub test: String,
    /// Whether that file was absent when the run was planned.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub missing: bool,
}

impl Detail for OperatorJob {
    const KEY: &'static str = "operator";
}

/// Of a cell with a speedup: what was timed. These are also the parts of its name.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Timed {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub op: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mode: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dtype: Option<String>,
    pub shape: String,
}

impl Detail for Timed {
    const KEY: &'static str = "speedup";
}

/// The parameters of a registry's job. Only a benchmark has a mode, so no key holds two modes'
/// values.
pub fn params(operator: &str, phase: Phase, mode: &str) -> Labels {
    let mode = (phase == Phase::Performance).then_some(("mode", mode));
    let pairs = [("op", operator), ("phase", phase.name())].into_iter().chain(mode);
    pairs.map(|(name, value)| (name.to_owned(), value.to_owned())).collect()
}

/// The operator and the phase that [`params`] put there.
pub fn operator_and_phase(params: &Labels) -> Option<(&str, Phase)> {
    Some((params.get("op")?, Phase::named(params.get("phase")?)?))
}

/// The usual figures of some speedups.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Statistics {
    pub count: usize,
    pub mean: f64,
    pub median: f64,
    pub min: f64,
    pub max: f64,
    /// None if a value is not above zero.
    pub geomean: Option<f64>,
}

impl Statistics {
    /// None without values.
    pub fn of(values: impl IntoIterator<Item = f64>) -> Option<Self> {
        let mut values: Vec<f64> = values.into_iter().collect();
        let count = values.len();
        let mean_of = |measure: fn(f64) -> f64| {
            values.iter().map(|&value| measure(value)).sum::<f64>() / count as f64
        };
        let (mean, mean_log) = (mean_of(|value| value), mean_of(f64::ln));
        let min = values.iter().copied().reduce(f64::min)?;
        let max = values.iter().copied().reduce(f64::max)?;
        Some(Self {
            count,
            mean,
            median: median(&mut values)?,
            min,
            max,
            geomean: (min > 0.0).then(|| mean_log.exp()),
        })
    }
}

/// How one phase of one operator ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Standing {
    Passed,
    Failed,
    /// It failed, and its test file does not exist.
    Missing,
    /// It did not run, or not to its end.
    Skipped,
    /// The registry keeps it from running.
    Blocked,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct PhaseResult {
    pub standing: Standing,
    /// Why it did not pass: the first reason.
    pub reason: Option<String>,
    /// None if the job never started.
    pub exit_code: Option<i64>,
    pub test: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Operator {
    pub name: String,
    /// None if none of its jobs started.
    pub category: Option<String>,
    pub phases: BTreeMap<Phase, PhaseResult>,
    /// Each row's speedup, by the mode that really ran. A harness may fall back to another.
    pub speedups: BTreeMap<String, Vec<f64>>,
}

impl Operator {
    /// Over its rows in that mode, with dtypes pooled.
    pub fn statistics(&self, mode: &str) -> Option<Statistics> {
        Statistics::of(self.speedups.get(mode)?.iter().copied())
    }
}

/// One `registry` entry of a run.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Tier {
    pub entry: String,
    /// The mode that its benchmarks were asked for.
    pub mode: Option<String>,
    /// In the registry's order.
    pub operators: Vec<Operator>,
}

/// The speedups of one mode.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct ModeSpeedups {
    pub mode: String,
    /// Over each operator's mean, failed operators included, as FlagTensor computes them.
    pub over_operators: Statistics,
    pub over_rows: Statistics,
}

/// How many operators passed a phase. Blocked ones are not counted.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub struct PassRate {
    pub passed: usize,
    pub total: usize,
}

impl Tier {
    /// The operators that have this phase, with its result.
    pub fn results(&self, phase: Phase) -> impl Iterator<Item = (&Operator, &PhaseResult)> {
        self.operators
            .iter()
            .filter_map(move |operator| Some((operator, operator.phases.get(&phase)?)))
    }

    /// None if no operator was to run this phase.
    pub fn pass_rate(&self, phase: Phase) -> Option<PassRate> {
        let standings = || self.results(phase).map(|(_, result)| result.standing);
        let total = standings().filter(|&standing| standing != Standing::Blocked).count();
        let passed = standings().filter(|&standing| standing == Standing::Passed).count();
        (total > 0).then_some(PassRate { passed, total })
    }

    /// One set of figures for each mode that has rows.
    pub fn speedups(&self) -> Vec<ModeSpeedups> {
        let modes: std::collections::BTreeSet<_> =
            self.operators.iter().flat_map(|op| op.speedups.keys()).collect();
        let figures = |mode: &String| {
            let means =
                self.operators.iter().filter_map(|operator| Some(operator.statistics(mode)?.mean));
            let rows = self
                .operators
                .iter()
                .filter_map(|operator| operator.speedups.get(mode))
                .flatten()
                .copied();
            Some(ModeSpeedups {
                mode: mode.clone(),
                over_operators: Statistics::of(means)?,
                over_rows: Statistics::of(rows)?,
            })
        };
        modes.into_iter().filter_map(figures).collect()
    }
}

/// The `registry` entries of a run of which any job started, in the matrix's order.
pub fn tiers(record: &Record) -> Vec<Tier> {
    let registry_jobs = || record.jobs.iter().filter(|report| OperatorJob::is_in(&report.details));
    let reports: HashMap<_, _> =
        registry_jobs().map(|report| ((&report.entry, &report.params), report)).collect();
    let mut entries: IndexMap<&String, IndexMap<&Labels, Vec<&Row>>> =
        registry_jobs().map(|report| (&report.entry, IndexMap::new())).collect();
    for row in &record.rows {
        if let Some(jobs) = entries.get_mut(&row.entry) {
            jobs.entry(&row.params).or_default().push(row);
        }
    }
    let tier = |(entry, jobs): (&String, IndexMap<&Labels, Vec<&Row>>)| {
        let mut operators: IndexMap<&str, Operator> = IndexMap::new();
        for (&params, rows) in &jobs {
            let Some((name, phase)) = operator_and_phase(params) else { continue };
            let operator = operators
                .entry(name)
                .or_insert_with(|| Operator { name: name.to_owned(), ..Operator::default() });
            add_job(operator, phase, rows, reports.get(&(entry, params)).copied());
        }
        let mode = jobs.keys().find_map(|params| params.get("mode")).cloned();
        Tier { entry: entry.clone(), mode, operators: operators.into_values().collect() }
    };
    entries.into_iter().map(tier).collect()
}

fn add_job(operator: &mut Operator, phase: Phase, rows: &[&Row], report: Option<&JobReport>) {
    let about = report.and_then(|report| OperatorJob::read(&report.details));
    let failed = rows.iter().find(|row| row.verdict == Verdict::Fail);
    let all_skipped = rows.iter().all(|row| row.verdict == Verdict::Skip);
    let skipped = rows.iter().find(|row| row.cell.is_none() || all_skipped);
    let reason = failed.or(skipped).and_then(|row| row.reasons.first()).cloned();
    let standing = match (failed, skipped) {
        (Some(_), _) if about.as_ref().is_some_and(|about| about.missing) => Standing::Missing,
        (Some(_), _) => Standing::Failed,
        (None, Some(_)) if reason.as_ref().is_some_and(|reason| reason.starts_with(BLOCKED)) => {
            Standing::Blocked
        }
        (None, Some(_)) => Standing::Skipped,
        (None, None) => Standing::Passed,
    };
    let stated_code = report.and_then(|report| Some(ExitCode::read(&report.details)?.0));
    // FlagTensor's readers take 0 for a pass, so a job that failed in another way gets 1.
    let exit_code = report.map(|_| stated_code.unwrap_or(i64::from(standing != Standing::Passed)));
    operator.category =
        about.as_ref().map(|about| about.category.clone()).or(operator.category.take());
    operator.phases.insert(
        phase,
        PhaseResult { standing, reason, exit_code, test: about.map(|about| about.test) },
    );
    for row in rows {
        let Some((asked, speedup)) = row.params.get("mode").zip(speedup(row)) else { continue };
        let ran = Timed::read(&row.details).and_then(|timed| timed.mode);
        operator.speedups.entry(ran.unwrap_or_else(|| asked.clone())).or_default().push(speedup);
    }
}

pub(super) fn speedup(row: &Row) -> Option<f64> {
    row.metrics.get("speedup")?.value.as_f64()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn statistics_hold_both_means() {
        let found = Statistics::of([8.0, 0.5, 2.0, 2.0]).unwrap();
        assert_eq!(
            (found.count, found.mean, found.median, found.min, found.max),
            (4, 3.125, 2.0, 0.5, 8.0)
        );
        assert!((found.geomean.unwrap() - 2.0).abs() < 1e-12);
        assert_eq!(Statistics::of([0.0, 1.0]).unwrap().geomean, None);
        assert_eq!(Statistics::of([]), None);
    }
}
