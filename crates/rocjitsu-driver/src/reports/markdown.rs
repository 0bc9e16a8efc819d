//! `summary.md` and `cases.md`.

use std::io::{self, Write};

use reports::markdown::{code, in_table, text};
use serde_json::json;

use super::Summary;
use super::done::Done;
use crate::{CaseResult, Outcome};

pub(super) fn summary(file: &mut impl Write, summary: &Summary, done: &[&Done]) -> io::Result<()> {
    let target = text(&summary.architecture);
    match &summary.seed {
        Some(seed) => writeln!(file, "# Random GEMMs on {target}, seed {seed}\n")?,
        None => writeln!(file, "# The {} workload on {target}\n", summary.workload)?,
    }
    writeln!(file, "- {}", summary.counts())?;
    let Summary { elapsed_seconds, workers, timeout_seconds, distinct_kernels, .. } = summary;
    writeln!(
        file,
        "- Elapsed: {elapsed_seconds:.1} s; workers: {workers}; timeout: {} s",
        timeout_seconds.0
    )?;
    writeln!(file, "- Distinct kernels: {distinct_kernels}")?;
    for (label, value) in
        [("rocjitsu revision", &summary.rocjitsu_revision), ("Device id", &summary.device_id)]
    {
        writeln!(file, "- {label}: {}", text(value.as_deref().unwrap_or("unknown")))?;
    }
    if let Some(seconds) = summary.case_seconds {
        writeln!(
            file,
            "- Case seconds: min {:.1}, median {:.1}, max {:.1}",
            seconds.min, seconds.median, seconds.max
        )?;
        let slowest = summary
            .slowest_cases
            .iter()
            .map(|slow| format!("{} ({:.1} s)", slow.case, slow.seconds));
        writeln!(file, "- Slowest: {}", slowest.collect::<Vec<_>>().join(", "))?;
    }
    let mut unpassed = done
        .iter()
        .filter(|done| !matches!(done.result.outcome, Outcome::Passed | Outcome::DryRun))
        .peekable();
    if unpassed.peek().is_some() {
        writeln!(file, "\n| Case | Outcome | Reason |\n|---|---|---|")?;
    }
    unpassed.try_for_each(|Done { check, result }| {
        writeln!(file, "| {} | {} | {} |", check.id(), result.outcome, observation(result))
    })
}

pub(super) fn cases(file: &mut impl Write, done: &[&Done]) -> io::Result<()> {
    writeln!(file, "| Case | Input | Outcome | Seconds | Observation |\n|---|---|---|---|---|")?;
    for Done { check, result } in done {
        let (start, input) = match check.problem() {
            Some(problem) => {
                let mut problem = json!(problem);
                problem.sort_all_objects();
                ("/input.yaml", in_table(&code(&problem.to_string())))
            }
            None => ("/", check.describe()),
        };
        let (id, seconds) = (
            check.id(),
            result.total_seconds().map(|seconds| format!("{seconds:.1}")).unwrap_or_default(),
        );
        writeln!(
            file,
            "| [{id}]({id}{start}) | {input} | {} | {seconds} | {} |",
            result.outcome,
            observation(result)
        )?;
    }
    Ok(())
}

fn observation(result: &CaseResult) -> String {
    // As code, since a race's kernel stands at the end of a long text.
    result.explanation().map(|words| in_table(&code(&words))).unwrap_or_default()
}
