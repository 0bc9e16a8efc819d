//! The commands that reproduce a failure.

use eval_model::details::Detail;
use eval_model::plan::{Attempt, Job};
use eval_model::{Labels, shell};
use workloads::rotating::Seeds;

#[derive(Debug, Clone)]
pub enum Rerun {
    /// Start Owlet again on the same suite.
    Suite {
        /// As shell words, such as `cargo xtask`.
        program: String,
        /// Such as `--suite nightly`.
        suite_flags: Vec<String>,
        /// Such as `--executor slurm` and each `--set`.
        run_flags: Vec<String>,
    },
    /// Nothing was run, and this one line shows any failure again.
    Line(String),
}

impl Rerun {
    /// Runs and judges this job again.
    pub(crate) fn job(&self, job: &Job) -> String {
        let run = self.run(&job.id(), Seeds::read(&job.details).map(Seeds::replay));
        match (self, &job.selected[..]) {
            (Self::Suite { .. }, [key]) => format!("{run} {}", shell::join(["--cell", key])),
            _ => run,
        }
    }

    /// Runs the job's own command, if it has one, with variables that select one of its cells.
    pub(crate) fn narrowed(&self, job: &Job, attempt: &Attempt, env: Labels) -> String {
        if job.command.is_empty() {
            return self.job(job);
        }
        let mut job = job.clone();
        job.env.extend(env);
        job.container = attempt.container.clone().or(job.container);
        gpu_runner::reproduce(&job)
    }

    /// Runs and judges a whole entry again.
    pub(crate) fn entry(&self, entry: &str) -> String {
        self.run(entry, None)
    }

    /// Shows a fault of the configuration.
    pub(crate) fn validate(&self) -> String {
        match self {
            Self::Suite { program, suite_flags, .. } => {
                format!("{program} validate {}", shell::join(suite_flags)).trim_end().to_owned()
            }
            Self::Line(line) => line.clone(),
        }
    }

    fn run(&self, only: &str, set: Option<String>) -> String {
        let (program, suite_flags, run_flags) = match self {
            Self::Suite { program, suite_flags, run_flags } => (program, suite_flags, run_flags),
            Self::Line(line) => return line.clone(),
        };
        let only = ["--only".to_owned(), glob_of(only)];
        let set = set.filter(|set| !run_flags.contains(set)).map(|set| ["--set".to_owned(), set]);
        let flags = suite_flags.iter().chain(run_flags).chain(&only).chain(set.iter().flatten());
        format!("{program} run {}", shell::join(flags))
    }
}

/// What selects the job with this id. A parameter that holds a secret is matched without it.
pub fn glob_of(job: &str) -> String {
    glob::Pattern::escape(job).replace(secrets::MASK, "*")
}
