//! What a run says about the code. GitHub's conclusion is not enough: it calls a timeout cancelled,
//! and a lost runner failed.

use eval_model::Timestamp;
use eval_model::ci_health::{Job, Outcome, Run, Tally};

use crate::api;
use crate::figures::{rounded, tallies};
use crate::time::seconds_between;

/// A job with its outcome, which is none until it has finished.
pub(crate) type Judged = (api::Job, Option<Outcome>);

pub(crate) fn of_conclusion(conclusion: Option<&str>) -> Option<Outcome> {
    Some(match conclusion? {
        "success" => Outcome::Passed,
        "failure" | "startup_failure" => Outcome::Failed,
        "timed_out" => Outcome::TimedOut,
        "cancelled" => Outcome::Cancelled,
        _ => Outcome::Skipped,
    })
}

/// For a job that failed or was cancelled.
pub(crate) fn explained(job: &api::Job, stated: Outcome, annotations: &str) -> Outcome {
    let never_ran = job.steps.as_ref().is_some_and(Vec::is_empty) && runner(job).is_none();
    let cancellations = ["was canceled by", "higher priority waiting request"];
    if cancellations.iter().any(|sign| annotations.contains(sign)) {
        Outcome::Cancelled
    } else if never_ran {
        Outcome::NoRunner
    } else if annotations.contains("exceeded the maximum execution time") {
        Outcome::TimedOut
    } else if annotations.contains("lost communication with the server") {
        Outcome::RunnerLost
    } else {
        stated
    }
}

/// A run as its conclusion alone describes it.
pub(crate) fn plain_run(run: &api::Run) -> Run {
    let is_over = run.status.as_deref().is_none_or(|status| status == "completed");
    Run {
        id: run.id,
        url: run.html_url.clone().unwrap_or_default(),
        status: run.status.clone(),
        conclusion: run.conclusion.clone(),
        created_at: run.created_at,
        run_started_at: run.run_started_at,
        updated_at: run.updated_at,
        head_sha: run.head_sha.clone(),
        title: run.display_title.clone().or_else(|| run.name.clone()).unwrap_or_default(),
        attempt: run.run_attempt.unwrap_or(1),
        outcome: of_conclusion(run.conclusion.as_deref()).filter(|_| is_over),
        ..Run::default()
    }
}

/// Adds what the jobs of a finished run tell.
pub(crate) fn with_jobs(mut run: Run, jobs: &[Judged]) -> Run {
    // A run may pass though a job that is allowed to fail did.
    let worst = jobs.iter().filter_map(|(_, outcome)| *outcome).max();
    if worst > Some(Outcome::Passed) && run.outcome != Some(Outcome::Passed) {
        run.outcome = worst;
    }
    let failed = jobs.iter().filter(|(_, outcome)| outcome.is_some_and(Outcome::is_failure));
    run.failed_jobs = failed.map(|(job, _)| job.name.clone()).collect();
    let by_runner = jobs.iter().filter_map(|(job, outcome)| tally(runner(job)?, (*outcome)?));
    run.runners = Some(tallies(by_runner));

    // A re-run of failed jobs lists the others too, with the times of the attempt before.
    let is_own = |job: &api::Job| run.attempt == 1 || job.started_at >= run.run_started_at;
    let ran = || {
        jobs.iter().filter(|(job, outcome)| {
            is_own(job) && !matches!(outcome, Some(Outcome::Skipped | Outcome::NoRunner))
        })
    };
    let minutes = |(from, to): (Timestamp, Timestamp)| rounded(seconds_between(from, to) / 60.0, 1);
    let waits = ran().filter_map(|(job, _)| job.created_at.zip(job.started_at));
    let waited = waits.map(minutes).reduce(f64::max);
    let first_start = ran().filter_map(|(job, _)| job.started_at).min();
    let took = first_start.zip(ran().filter_map(|(job, _)| job.completed_at).max()).map(minutes);
    Run { waited, took, ..run }
}

pub(crate) fn stored_job((job, outcome): &Judged) -> Job {
    Job {
        name: job.name.clone(),
        url: job.html_url.clone(),
        status: job.status.clone(),
        conclusion: job.conclusion.clone(),
        created_at: job.created_at,
        started_at: job.started_at,
        outcome: *outcome,
    }
}

fn runner(job: &api::Job) -> Option<&str> {
    // Each hosted runner has a number of its own, and serves one job.
    let name = job.runner_name.as_deref().filter(|name| !name.is_empty())?;
    Some(if name.starts_with("GitHub Actions ") { "GitHub Actions" } else { name })
}

/// A lost job says nothing of the code, but counts against its runner.
fn tally(runner: &str, outcome: Outcome) -> Option<Tally> {
    let (passed, failed) = (outcome == Outcome::Passed, outcome >= Outcome::RunnerLost);
    (passed || failed).then(|| Tally {
        name: runner.to_owned(),
        passed: passed.into(),
        failed: failed.into(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn minute(minute: i64) -> Option<Timestamp> {
        Timestamp::from_second(minute * 60).ok()
    }

    fn job([created, started, completed]: [i64; 3], outcome: Outcome) -> Judged {
        let (created_at, started_at, completed_at) =
            (minute(created), minute(started), minute(completed));
        (api::Job { created_at, started_at, completed_at, ..api::Job::default() }, Some(outcome))
    }

    #[test]
    fn a_rerun_is_timed_by_its_own_jobs() {
        let run = Run {
            attempt: 2,
            run_started_at: minute(600),
            outcome: Some(Outcome::Passed),
            ..Run::default()
        };
        let run = with_jobs(
            run,
            &[job([600, 1, 30], Outcome::Passed), job([600, 604, 624], Outcome::Passed)],
        );
        assert_eq!((run.waited, run.took), (Some(4.0), Some(20.0)));
    }

    #[test]
    fn the_worst_job_decides_a_run_that_did_not_pass() {
        let judged = |stated, jobs: &[Outcome]| {
            let jobs: Vec<_> = jobs.iter().map(|outcome| job([0, 0, 1], *outcome)).collect();
            with_jobs(Run { attempt: 1, outcome: Some(stated), ..Run::default() }, &jobs)
                .outcome
                .unwrap()
        };
        assert_eq!(
            judged(Outcome::Cancelled, &[Outcome::Passed, Outcome::TimedOut]),
            Outcome::TimedOut
        );
        assert_eq!(
            judged(Outcome::Failed, &[Outcome::Passed, Outcome::RunnerLost]),
            Outcome::RunnerLost
        );
        assert_eq!(
            judged(Outcome::Failed, &[Outcome::RunnerLost, Outcome::Failed]),
            Outcome::Failed
        );
        assert_eq!(judged(Outcome::Failed, &[]), Outcome::Failed);
        assert_eq!(judged(Outcome::Passed, &[Outcome::Failed]), Outcome::Passed);
    }
}
