//! `summary.json`, in the shape of FlagTensor's smoke and acceptance runs.

use std::collections::HashSet;
use std::path::PathBuf;

use serde_json::{Map, Value, json};
use workloads::operators::{Operator, Phase, PhaseResult, Standing, Tier};

use super::words::{benchmark_csv_path, log_path, status};

/// Where a tier's reports lie.
#[derive(Debug, Clone, Default)]
pub struct Places {
    pub results_dir: PathBuf,
    /// The logs and CSV files that are there, relative to it. Others are given as null.
    pub files: HashSet<PathBuf>,
}

impl Places {
    fn of(&self, file: PathBuf) -> Value {
        json!(self.files.contains(&file).then(|| self.results_dir.join(file).display().to_string()))
    }
}

/// `summary.json`. Blocked operators are not among `ops`, as in FlagTensor, but under `blocked`.
pub fn summary_json(tier: &Tier, places: &Places) -> String {
    let is_blocked = |result: &PhaseResult| result.standing == Standing::Blocked;
    let by_name = |phase| -> Map<_, _> {
        let ran = tier.results(phase).filter(|(_, result)| !is_blocked(result));
        ran.map(|(operator, result)| {
            (operator.name.clone(), entry(tier, operator, phase, result, places))
        })
        .collect()
    };
    let ops = tier.operators.iter().filter(|operator| !operator.phases.values().any(is_blocked));
    let blocked = tier.operators.iter().filter_map(|operator| {
        let result = operator.phases.values().find(|result| is_blocked(result))?;
        Some((operator.name.clone(), json!(result.reason)))
    });
    let summary = json!({
        "ops": ops.map(|operator| &operator.name).collect::<Vec<_>>(),
        "results_dir": places.results_dir.display().to_string(),
        "correctness": by_name(Phase::Correctness),
        "performance": by_name(Phase::Performance),
        "libtuner_compare": {},
        "structure": by_name(Phase::Structure),
        "blocked": blocked.collect::<Map<_, _>>(),
        "mode": tier.mode,
        "speedups": tier.speedups(),
    });
    format!("{summary:#}\n")
}

fn entry(
    tier: &Tier,
    operator: &Operator,
    phase: Phase,
    result: &PhaseResult,
    places: &Places,
) -> Value {
    let mut entry = json!({
        "status": status(phase, result.standing),
        "exit_code": if result.standing == Standing::Missing { Some(1) } else { result.exit_code },
        "log_path": places.of(log_path(&operator.name, phase)),
        "test_path": result.test,
    });
    if phase == Phase::Performance {
        entry["benchmark_csv"] = places.of(benchmark_csv_path(&operator.name));
    }
    if phase == Phase::Performance && result.standing != Standing::Missing {
        let figures = tier.mode.as_ref().and_then(|mode| operator.statistics(mode));
        entry["avg_speedup"] = json!(figures.map(|figures| figures.mean));
        entry["max_speedup"] = json!(figures.map(|figures| figures.max));
        entry["row_count"] = json!(figures.map_or(0, |figures| figures.count));
        let of_mode = |mode: &String| (mode.clone(), json!(operator.statistics(mode)));
        entry["by_mode"] = operator.speedups.keys().map(of_mode).collect();
    }
    if let Some(reason) = &result.reason {
        entry["reason"] = json!(reason);
    }
    entry
}
