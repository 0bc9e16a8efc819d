//! An evaluation's events on the terminal.

mod follow;

use eval_model::numbers::{count, duration};
use eval_model::plan::{Ending, Job};
use eval_model::words;
use evaluator::Event;

use crate::output;

pub(crate) fn print(event: Event<'_>) {
    match event {
        Event::Secrets(secrets) => output::conceal(secrets),
        Event::Detour(why) | Event::Warning(why) => output::warning(why),
        Event::Waiting => output::progress(
            "Waiting for another run here, whose jobs write to the same result files",
        ),
        Event::Stage { kind, name } => tell!("{kind}: {name}"),
        Event::Started { job, attempt, done } => {
            let words =
                if attempt == 1 { "started".to_owned() } else { format!("attempt {attempt}") };
            of_job(job, done, &words);
            follow::start(job);
        }
        Event::Ended { job, attempt, rows, done } => {
            follow::stop(job);
            let verdicts = words::verdicts(rows.iter().collect());
            let words = match &attempt.ending {
                Ending::Skipped(reason) => format!("skipped ({reason})"),
                _ => format!("{verdicts} in {}", duration(attempt.elapsed.as_secs_f64())),
            };
            of_job(job, done, &words)
        }
        Event::Confirming { jobs, round, rounds } => {
            tell!("confirming {}, round {round} of {rounds}", count(jobs, "job"))
        }
        Event::Building(name) => tell!("Building {name}"),
        Event::Paired { round, jobs } => {
            tell!("Round {round}: ran {} on both sides", count(jobs, "job"))
        }
        Event::OutOfTime(jobs) => tell!("The time is spent, with {} undecided", count(jobs, "job")),
        Event::OperatorReports { tier, folder } => {
            reports::tiers::structure_verdict(tier).inspect(|verdict| tell!("{verdict}"));
            tell!("operator reports of {}: {}", tier.entry, folder.display())
        }
    }
}

/// For two commits that run in turn.
pub(crate) fn print_rounds(event: Event<'_>) {
    match event {
        Event::Paired { .. } | Event::OutOfTime(_) => print(event),
        _ => print_builds(event),
    }
}

/// For a search, which tells of each commit itself.
pub(crate) fn print_builds(event: Event<'_>) {
    if matches!(event, Event::Secrets(_) | Event::Waiting | Event::Warning(_) | Event::Building(_))
    {
        print(event);
    }
}

fn of_job(job: &Job, (ended, all): (usize, usize), words: &str) {
    let width = all.to_string().len();
    tell!("[{ended:>width$}/{all}] {}: {words}", job.id());
}
