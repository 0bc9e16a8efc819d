//! What an evaluation tells as it goes.

use std::path::Path;

use eval_model::Row;
use eval_model::plan::{Attempt, Job};
use secrets::Secrets;
use workloads::operators::Tier;

pub type Listener<'a> = &'a dyn Fn(Event<'_>);

/// Its texts are not masked; [`Event::Secrets`] comes before any that could hold one.
#[derive(Debug)]
pub enum Event<'a> {
    Secrets(&'a Secrets),
    /// The jobs work elsewhere than they were asked to, for this reason.
    Detour(String),
    /// Another run in this root has jobs that write to the same result files.
    Waiting,
    /// A `setup` stage or a `preflight` check starts.
    Stage {
        kind: &'a str,
        name: &'a str,
    },
    /// `done` counts the jobs that have ended, of all.
    Started {
        job: &'a Job,
        attempt: u32,
        done: (usize, usize),
    },
    Ended {
        job: &'a Job,
        attempt: &'a Attempt,
        rows: &'a [Row],
        done: (usize, usize),
    },
    /// These many jobs are run again, to confirm what looks like a step.
    Confirming {
        jobs: usize,
        round: u32,
        rounds: u32,
    },
    /// This side of paired runs is built.
    Building(&'a str),
    /// These many jobs have run once more on both sides.
    Paired {
        round: usize,
        jobs: usize,
    },
    /// The time for paired runs is spent, with these many jobs undecided.
    OutOfTime(usize),
    OperatorReports {
        tier: &'a Tier,
        folder: &'a Path,
    },
    /// Something went wrong that changes no verdict.
    Warning(String),
}
