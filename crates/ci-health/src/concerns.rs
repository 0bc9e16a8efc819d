//! When a workflow needs a look.

use eval_core::liveness::is_late;
use eval_model::Timestamp;
use eval_model::ci_health::{Concern, ConcernKind, Gate, Outcome, Run, Scheduled, Workflow};

use crate::figures::{failed, passed};
use crate::outcome::Judged;
use crate::time::{WINDOW_DAYS, days_before, seconds_between};

const STUCK_HOURS: f64 = 6.0;
const STEADY_PASS_RATE: f64 = 0.9;
const FLAKY_RATE: f64 = 0.1;

/// Worst first. `stuck` is what [`stuck`] found.
pub(crate) fn of_gate(gate: &Gate, stuck: Vec<Concern>, now: Timestamp) -> Vec<Concern> {
    if gate.runs == 0 && gate.error.is_some() {
        return in_order([unread(gate.error.as_deref())], stuck);
    }
    let runs = &gate.main_runs;
    let window_start = days_before(now, WINDOW_DAYS.into());
    let silent =
        gate.workflow.every.filter(|every| runs.is_empty() && is_late(window_start, *every, now));
    let judged = gate.main.passed + gate.main.failed;
    let flaky = gate.flaky;
    let found = [
        latest_verdict(runs),
        late(&gate.workflow, runs, now),
        silent.map(|_| {
            let message = format!("no run on the default branch in {WINDOW_DAYS} days");
            concern(ConcernKind::Late, message)
        }),
        gate.main.rate.filter(|rate| *rate < STEADY_PASS_RATE).map(|_| {
            let message =
                format!("{} of {judged} runs on the default branch failed", gate.main.failed);
            concern(ConcernKind::Unsteady, message)
        }),
        flaky.rate.filter(|rate| *rate >= FLAKY_RATE).map(|_| {
            let message = format!("{} of {} commits needed a re-run", flaky.flaky, flaky.commits);
            concern(ConcernKind::Unsteady, message)
        }),
        (gate.runs == 0 && silent.is_none())
            .then(|| concern(ConcernKind::Unknown, format!("no run in {WINDOW_DAYS} days"))),
        unread(gate.error.as_deref()),
    ];
    in_order(found, stuck)
}

pub(crate) fn of_scheduled(
    scheduled: &Scheduled,
    stuck: Vec<Concern>,
    now: Timestamp,
) -> Vec<Concern> {
    let Scheduled { workflow, runs, error, .. } = scheduled;
    let never = (runs.is_empty() && error.is_none())
        .then(|| concern(ConcernKind::Late, "it has never run on a schedule"));
    let found = [latest_verdict(runs), late(workflow, runs, now), never, unread(error.as_deref())];
    in_order(found, stuck)
}

/// Whether a run is unfinished and old enough for [`stuck`] to find something.
pub(crate) fn may_be_stuck(run: &Run, now: Timestamp) -> bool {
    run.outcome.is_none() && hours_since(began(run), now) > STUCK_HOURS
}

pub(crate) fn stuck(run: &Run, jobs: &[Judged], now: Timestamp) -> Option<Concern> {
    // `waiting` is for a person's approval, not for a runner.
    let is_queued = |status: &str| matches!(status, "queued" | "pending" | "requested");
    let queued = jobs.iter().filter(|(job, _)| is_queued(&job.status));
    let queued = queued
        .map(|(job, _)| (job.created_at.unwrap_or(began(run)), format!("the job {}", job.name)));
    let whole = (jobs.is_empty() && run.status.as_deref().is_some_and(is_queued))
        .then(|| (began(run), "a run".to_owned()));
    let (since, what) = queued.chain(whole).min()?;
    let hours = hours_since(since, now);
    (hours > STUCK_HOURS)
        .then(|| concern(ConcernKind::Stuck, format!("{what} has been queued for {hours:.0} h")))
}

/// What the newest runs say, passing over those that were cancelled or skipped.
fn latest_verdict(runs: &[Run]) -> Option<Concern> {
    let finished = || runs.iter().filter(|run| run.outcome.is_some());
    let streak = finished().filter(|run| passed(run) || failed(run)).take_while(|run| failed(run));
    let streak: Vec<&Run> = streak.collect();
    if let [latest, ..] = streak[..] {
        let how = if latest.outcome == Some(Outcome::TimedOut) { "timed out" } else { "failed" };
        let jobs = if latest.failed_jobs.is_empty() {
            String::new()
        } else {
            format!(" in {}", latest.failed_jobs.join(", "))
        };
        let before =
            if streak.len() > 1 { format!(" ({} in a row)", streak.len()) } else { String::new() };
        return Some(concern(ConcernKind::Failing, format!("its latest run {how}{jobs}{before}")));
    }
    let mut outcomes = finished().filter_map(|run| run.outcome).peekable();
    outcomes.peek()?;
    match outcomes.find(|outcome| !matches!(outcome, Outcome::Cancelled | Outcome::Skipped)) {
        Some(Outcome::NoRunner) => {
            Some(concern(ConcernKind::Stuck, "its latest run found no runner"))
        }
        Some(Outcome::RunnerLost) => {
            Some(concern(ConcernKind::Unknown, "its latest run lost its runner"))
        }
        Some(_) => None,
        None => Some(concern(ConcernKind::Unknown, "each of its runs was cancelled or skipped")),
    }
}

fn late(workflow: &Workflow, runs: &[Run], now: Timestamp) -> Option<Concern> {
    let (every, last) = (workflow.every?, runs.first()?.created_at);
    let hours = hours_since(last, now);
    let message = format!("its last run began {hours:.0} h ago; one is due every {every} h");
    is_late(last, every, now).then(|| concern(ConcernKind::Late, message))
}

fn unread(error: Option<&str>) -> Option<Concern> {
    error.map(|error| concern(ConcernKind::Unknown, format!("figures are missing: {error}")))
}

fn in_order(found: impl IntoIterator<Item = Option<Concern>>, stuck: Vec<Concern>) -> Vec<Concern> {
    // Runs are newest first, and the oldest has waited longest.
    let mut concerns: Vec<Concern> =
        found.into_iter().flatten().chain(stuck.into_iter().next_back()).collect();
    concerns.sort_by_key(|concern| concern.kind);
    concerns
}

fn concern(kind: ConcernKind, message: impl Into<String>) -> Concern {
    Concern { kind, message: message.into() }
}

fn began(run: &Run) -> Timestamp {
    run.run_started_at.unwrap_or(run.created_at)
}

fn hours_since(time: Timestamp, now: Timestamp) -> f64 {
    seconds_between(time, now) / 3600.0
}
