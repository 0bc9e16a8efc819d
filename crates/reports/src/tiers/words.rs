//! FlagTensor's words and file names.

use std::path::PathBuf;

use eval_model::names;
use workloads::operators::{Operator, Phase, Standing};

pub(super) const GAP: &str = "N/A";

/// Where an operator's log of that phase goes, beside the summaries.
pub fn log_path(operator: &str, phase: Phase) -> PathBuf {
    let name = if phase == Phase::Performance { "perf" } else { phase.name() };
    PathBuf::from(names::slug(operator)).join(format!("{name}.log"))
}

/// Where the copy of an operator's benchmark CSV goes.
pub fn benchmark_csv_path(operator: &str) -> PathBuf {
    PathBuf::from(names::slug(operator)).join("perf_benchmark.csv")
}

pub(super) fn status_of(operator: &Operator, phase: Phase) -> Option<&'static str> {
    Some(status(phase, operator.phases.get(&phase)?.standing))
}

pub(super) fn status(phase: Phase, standing: Standing) -> &'static str {
    match standing {
        Standing::Passed if phase == Phase::Structure => "STRUCTURE_ONLY",
        Standing::Passed => "PASS",
        Standing::Failed => "FAIL",
        Standing::Missing => "MISSING",
        Standing::Skipped => "SKIPPED",
        Standing::Blocked => "BLOCKED",
    }
}
