//! The totals of a race check, from what its job said about itself.

use eval_core::pipeline::numbers::{count, duration};
use eval_model::{JobReport, Record, names};
use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::markdown::{Document, Table, code, text};
use crate::parts::tally;

/// What a report shows of `details.rocjitsu`.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Summary {
    target: Option<String>,
    revision: Option<String>,
    device_id: Option<String>,
    seed: Option<String>,
    requested: usize,
    passed: usize,
    failed: usize,
    unsupported: usize,
    complete: Option<bool>,
    workers: Option<usize>,
    timeout_seconds: Option<f64>,
    case_seconds: Option<Seconds>,
    slowest_cases: Vec<Slow>,
    kernels: Option<Vec<IgnoredAny>>,
    kernels_change: Option<KernelsChange>,
}

#[derive(Deserialize)]
struct KernelsChange {
    since: String,
    gained: Vec<String>,
    lost: Vec<String>,
}

#[derive(Deserialize)]
struct Seconds {
    min: f64,
    median: f64,
    max: f64,
}

#[derive(Deserialize)]
struct Slow {
    case: String,
    seconds: f64,
}

pub(crate) fn add_sections(document: &mut Document, record: &Record) {
    for job in &record.jobs {
        let Some(details) = job.details.get("rocjitsu") else { continue };
        document.text(format!("### Race check {}", code(&job_name(job))));
        match Summary::deserialize(details) {
            Ok(summary) => {
                document.text(
                    summary
                        .facts()
                        .iter()
                        .map(|fact| format!("- {fact}"))
                        .collect::<Vec<_>>()
                        .join("\n"),
                );
                document.table(summary.slowest());
                summary
                    .kernels_change
                    .iter()
                    .for_each(|change| document.table(change.table().folded()));
            }
            Err(error) => {
                document.text(format!("Its totals cannot be read: {}.", text(&error.to_string())))
            }
        }
    }
}

fn job_name(job: &JobReport) -> String {
    format!("{} {}", job.entry, names::params_prefix(&job.params))
        .trim_end_matches([' ', '/'])
        .to_owned()
}

impl KernelsChange {
    fn table(&self) -> Table {
        let row = |kernel: &str, how| [format!("{how} since {}", text(&self.since)), code(kernel)];
        let lost = self.lost.iter().map(|kernel| row(kernel, "lost"));
        let rows = lost.chain(self.gained.iter().map(|kernel| row(kernel, "gained")));
        Table::new("Kernels gained and lost", ["Change", "Kernel"], rows)
    }
}

impl Summary {
    fn facts(&self) -> Vec<String> {
        let outcomes = tally(&[
            (self.failed, "failed"),
            (self.passed, "passed"),
            (self.unsupported, "unsupported"),
        ]);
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
            self.target.as_deref().map(|target| format!("Target: {}", code(target))),
            self.device_id.as_deref().map(|id| format!("Device id: {}", code(id))),
            self.seed.as_deref().map(|seed| format!("Seed: {}", text(seed))),
            self.revision
                .as_deref()
                .map(|revision| format!("Emulator revision: {}", code(revision))),
            self.workers.map(|workers| format!("Workers: {workers}")),
            self.timeout_seconds.map(|seconds| format!("Timeout per command: {seconds} s")),
            times,
            self.kernels.as_ref().map(|kernels| format!("Distinct kernels: {}", kernels.len())),
        ];
        facts.into_iter().flatten().collect()
    }

    fn slowest(&self) -> Table {
        let rows = self.slowest_cases.iter().map(|slow| [code(&slow.case), duration(slow.seconds)]);
        Table::new("Slowest cases", ["Case", "Time"], rows)
    }
}
