//! The totals of a race check, from what its job said about itself.

use eval_core::pipeline::numbers::{count, duration};
use eval_model::{JobReport, Record, names};
use serde::Deserialize;

use crate::markdown::{Document, Table, code, text};
use crate::parts::tally;

/// What a report shows of `details.rocjitsu`.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Summary {
    architecture: Option<String>,
    rocjitsu_revision: Option<String>,
    seed: Option<serde_json::Number>,
    requested: usize,
    passed: usize,
    failed: usize,
    unsupported: usize,
    complete: Option<bool>,
    workers: Option<usize>,
    timeout_seconds: Option<f64>,
    case_seconds: Option<Seconds>,
    slowest_cases: Vec<Slow>,
    distinct_kernels: Option<usize>,
}

#[derive(Deserialize)]
struct Seconds {
    min: f64,
    median: f64,
    max: f64,
}

#[derive(Deserialize)]
struct Slow {
    case: serde_json::Value,
    seconds: f64,
}

pub(crate) fn add_sections(document: &mut Document, record: &Record) {
    for job in &record.jobs {
        let Some(details) = job.details.get("rocjitsu") else { continue };
        document.text(format!("### Race check {}", code(&job_name(job))));
        match Summary::deserialize(details) {
            Ok(summary) => {
                document.text(summary.facts().iter().map(|fact| format!("- {fact}")).collect::<Vec<_>>().join("\n"));
                document.table(summary.slowest());
            }
            Err(error) => document.text(format!("Its totals cannot be read: {}.", text(&error.to_string()))),
        }
    }
}

fn job_name(job: &JobReport) -> String {
    format!("{} {}", job.entry, names::params_prefix(&job.params)).trim_end_matches([' ', '/']).to_owned()
}

impl Summary {
    fn facts(&self) -> Vec<String> {
        let outcomes = tally(&[(self.failed, "failed"), (self.passed, "passed"), (self.unsupported, "unsupported")]);
        let incomplete = if self.complete == Some(false) { " (**incomplete**)" } else { "" };
        let outcomes = outcomes.as_deref().unwrap_or("none finished");
        let times = self.case_seconds.as_ref().map(|Seconds { min, median, max }| {
            format!(
                "Time per case: minimum {}, median {}, maximum {}",
                duration(*min),
                duration(*median),
                duration(*max)
            )
        });
        let facts = [
            Some(format!("{} requested: {outcomes}{incomplete}", count(self.requested, "case"))),
            self.architecture.as_deref().map(|target| format!("Target: {}", code(target))),
            self.seed.as_ref().map(|seed| format!("Seed: {seed}")),
            self.rocjitsu_revision.as_deref().map(|revision| format!("Emulator revision: {}", code(revision))),
            self.workers.map(|workers| format!("Workers: {workers}")),
            self.timeout_seconds.map(|seconds| format!("Timeout per command: {seconds} s")),
            times,
            self.distinct_kernels.map(|kernels| format!("Distinct kernels: {kernels}")),
        ];
        facts.into_iter().flatten().collect()
    }

    fn slowest(&self) -> Table {
        let name = |slow: &Slow| slow.case.as_str().map_or_else(|| slow.case.to_string(), str::to_owned);
        let rows = self.slowest_cases.iter().map(|slow| [code(&name(slow)), duration(slow.seconds)]);
        Table::new("Slowest cases", ["Case", "Time"], rows)
    }
}
