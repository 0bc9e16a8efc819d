//! `summary.json`. It is rewritten twice for each case, so no update looks at the earlier cases
//! again.

use std::collections::{BTreeMap, BTreeSet};

use gemm_sampler::{Problem, Scalar, Seed};
use serde::Serialize;
use workloads::races::{CaseSeconds, Slow, Totals};

use crate::workloads::Plan;
use crate::{CaseResult, Options, Outcome};

const SLOWEST: usize = 5;

#[derive(Debug, Serialize)]
pub struct Summary {
    pub(super) workload: &'static str,
    pub(super) sampler: Option<String>,
    pub(super) architecture: String,
    pub(super) device_id: Option<String>,
    pub(super) rocjitsu_revision: Option<String>,
    pub(super) seed: Option<Seed>,
    pub(super) requested: usize,
    /// The cases that were started.
    pub(super) sampled: usize,
    pub(super) passed: usize,
    pub(super) failed: usize,
    pub(super) unsupported: usize,
    coverage: Coverage,
    pub(super) workers: usize,
    /// The longest deadline of any command.
    pub(super) timeout_seconds: Scalar,
    dry_run: bool,
    pub(super) complete: bool,
    random_no_solution_rate: Option<f64>,
    pub(super) elapsed_seconds: f64,
    pub(super) case_seconds: Option<CaseSeconds>,
    pub(super) slowest_cases: Vec<Slow>,
    pub(super) distinct_kernels: usize,
    #[serde(skip)]
    sorted_seconds: Vec<f64>,
    #[serde(skip)]
    interrupted: usize,
}

#[derive(Debug, Default, Serialize)]
struct Coverage {
    family: BTreeMap<String, usize>,
    transpose: BTreeMap<String, usize>,
    epilogue: BTreeMap<String, usize>,
}

impl Summary {
    pub(crate) fn new(
        workload: &'static str,
        options: &Options,
        plan: &Plan,
        device_id: Option<String>,
    ) -> Self {
        let timeout =
            options.timeout.or_else(|| plan.checks.iter().map(|check| check.timeout()).max());
        Self {
            workload,
            sampler: plan.sampler.clone(),
            architecture: options.target.clone(),
            device_id,
            rocjitsu_revision: options.revision.clone(),
            seed: plan.sampler.as_ref().map(|_| options.seed.clone()),
            requested: plan.checks.len(),
            sampled: 0,
            passed: 0,
            failed: 0,
            unsupported: 0,
            coverage: Coverage::default(),
            workers: options.workers,
            timeout_seconds: Scalar(timeout.unwrap_or_default().as_secs_f64()),
            dry_run: options.dry_run,
            complete: false,
            random_no_solution_rate: None,
            elapsed_seconds: 0.0,
            case_seconds: None,
            slowest_cases: Vec::new(),
            distinct_kernels: 0,
            sorted_seconds: Vec::new(),
            interrupted: 0,
        }
    }

    /// Whether any case failed or was unsupported.
    pub fn is_bad(&self) -> bool {
        self.failed + self.unsupported > 0
    }

    /// Whether every case that was asked for has ended by itself.
    pub fn is_complete(&self) -> bool {
        self.complete
    }

    /// `100 of 100 cases: 98 passed, 1 failed, 1 unsupported`, with a mark if that is not the whole
    /// story.
    pub fn counts(&self) -> String {
        let Self { sampled, requested, passed, failed, unsupported, .. } = self;
        let ended = format!("{passed} passed, {failed} failed, {unsupported} unsupported");
        let outcomes = match (self.dry_run, self.interrupted) {
            (true, _) => "dry run, none executed".to_owned(),
            (_, 0) => ended,
            (_, stopped) => format!("{ended}, {stopped} interrupted"),
        };
        let mark = if self.complete { "" } else { " (incomplete)" };
        format!("{sampled} of {requested} cases: {outcomes}{mark}")
    }

    /// What the run's record keeps of it.
    pub(super) fn totals(&self, kernels: BTreeSet<String>) -> Totals {
        let Self {
            requested, sampled, passed, failed, unsupported, complete, case_seconds, ..
        } = *self;
        Totals {
            workload: self.workload.to_owned(),
            target: self.architecture.clone(),
            sampler: self.sampler.clone(),
            seed: self.seed.as_ref().map(ToString::to_string),
            revision: self.rocjitsu_revision.clone(),
            device_id: self.device_id.clone(),
            workers: Some(self.workers),
            timeout_seconds: serde_json::json!(self.timeout_seconds).as_number().cloned(),
            requested,
            sampled,
            passed,
            failed,
            unsupported,
            complete,
            elapsed_seconds: Some(self.elapsed_seconds),
            case_seconds,
            slowest_cases: self.slowest_cases.clone(),
            kernels,
            kernels_change: None,
        }
    }

    pub(super) fn started(&mut self, problem: Option<&Problem>) {
        self.sampled += 1;
        if let Some(problem) = problem {
            *self.coverage.family.entry(problem.family.clone()).or_default() += 1;
            *self.coverage.transpose.entry(problem.transposes()).or_default() += 1;
            *self.coverage.epilogue.entry(problem.epilogue()).or_default() += 1;
        }
    }

    pub(super) fn ended(&mut self, case: String, result: &CaseResult, distinct_kernels: usize) {
        self.distinct_kernels = distinct_kernels;
        match result.outcome {
            Outcome::Passed => self.passed += 1,
            Outcome::Failed => self.failed += 1,
            Outcome::Unsupported => self.unsupported += 1,
            Outcome::Interrupted => self.interrupted += 1,
            Outcome::DryRun => {}
        }
        if let Some(seconds) =
            result.total_seconds().filter(|_| result.outcome != Outcome::Interrupted)
        {
            self.add_seconds(Slow { case, seconds });
            self.random_no_solution_rate =
                Some(self.unsupported as f64 / self.sorted_seconds.len() as f64);
        }
    }

    fn add_seconds(&mut self, slow: Slow) {
        let (sorted, seconds) = (&mut self.sorted_seconds, slow.seconds);
        sorted.insert(sorted.partition_point(|&other| other <= seconds), seconds);
        let last = sorted.len() - 1;
        self.case_seconds = Some(CaseSeconds {
            min: sorted[0],
            median: sorted[last / 2].midpoint(sorted[last.div_ceil(2)]),
            max: sorted[last],
            total: self.case_seconds.map_or(0.0, |before| before.total) + seconds,
        });
        self.slowest_cases
            .insert(self.slowest_cases.partition_point(|other| other.seconds >= seconds), slow);
        self.slowest_cases.truncate(SLOWEST);
    }

    pub(super) fn finish(&mut self) {
        self.complete = self.sampled == self.requested && self.interrupted == 0;
    }
}
