//! `summary.md` and `cases.md`.

use std::io::{self, Write};

use reports::markdown::{code, in_table, text};
use serde_json::json;
use workloads::races::{CaseSeconds, Slow};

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
    let timeout = timeout_seconds.0;
    writeln!(file, "- Elapsed: {elapsed_seconds:.1} s; workers: {workers}; timeout: {timeout} s")?;
    writeln!(file, "- Distinct kernels: {distinct_kernels}")?;
    for (label, value) in
        [("rocjitsu revision", &summary.rocjitsu_revision), ("Device id", &summary.device_id)]
    {
        writeln!(file, "- {label}: {}", text(value.as_deref().unwrap_or("unknown")))?;
    }
    if let Some(CaseSeconds { min, median, max, .. }) = summary.case_seconds {
        writeln!(file, "- Case seconds: min {min:.1}, median {median:.1}, max {max:.1}")?;
        let spelt = |Slow { case, seconds }: &Slow| format!("{case} ({seconds:.1} s)");
        let slowest: Vec<_> = summary.slowest_cases.iter().map(spelt).collect();
        writeln!(file, "- Slowest: {}", slowest.join(", "))?;
    }
    let is_fine = |outcome| matches!(outcome, Outcome::Passed | Outcome::DryRun);
    let mut unpassed = done.iter().filter(|done| !is_fine(done.result.outcome)).peekable();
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
        let (id, outcome, observed) = (check.id(), result.outcome, observation(result));
        let seconds = result.total_seconds().map(|all| format!("{all:.1}")).unwrap_or_default();
        writeln!(file, "| [{id}]({id}{start}) | {input} | {outcome} | {seconds} | {observed} |")?;
    }
    Ok(())
}

fn observation(result: &CaseResult) -> String {
    // As code, since a race's kernel stands at the end of a long text.
    result.explanation().map(|words| in_table(&code(&words))).unwrap_or_default()
}
