//! The commands that reproduce a failure, spelt as this run was started.

use eval_core::pipeline::assemble::Rerun;
use eval_model::plan::Job;
use eval_model::{Labels, shell};

/// How to start Owlet again on the same suite.
#[derive(Default)]
pub(crate) struct Invocation {
    /// Such as `--suite nightly`.
    pub(crate) suite_flags: Vec<String>,
    /// Such as `--executor slurm` and each `--set`.
    pub(crate) run_flags: Vec<String>,
}

impl Invocation {
    fn run(&self, only: &str, more: &[String]) -> String {
        // A parameter that holds a secret is matched without it.
        let only = ["--only".to_owned(), glob::Pattern::escape(only).replace(secrets::MASK, "*")];
        owlet("run", self.suite_flags.iter().chain(&self.run_flags).chain(&only).chain(more))
    }
}

impl Rerun for Invocation {
    fn job(&self, job: &Job) -> String {
        let first_seed = job.details.get("rotating").and_then(|range| range.get("first_seed"));
        let replay = first_seed.map(|seed| vec!["--set".to_owned(), format!("first_seed={seed}")]);
        self.run(
            &job.id(),
            &replay.filter(|replay| !self.run_flags.contains(&replay[1])).unwrap_or_default(),
        )
    }

    fn narrowed(&self, job: &Job, env: Labels) -> String {
        let mut job = job.clone();
        job.env.extend(env);
        gpu_runner::reproduce(&job)
    }

    fn entry(&self, entry: &str) -> String {
        self.run(entry, &[])
    }

    fn validate(&self) -> String {
        owlet("validate", &self.suite_flags)
    }
}

/// A shell line that starts one of our commands the way that this process was started.
pub(crate) fn owlet<S: AsRef<str>>(
    command: &str,
    arguments: impl IntoIterator<Item = S>,
) -> String {
    let started_as = std::env::args_os().next().unwrap_or_default().to_string_lossy().into_owned();
    let program = match started_as.rsplit('/').next() {
        Some("xtask") => "cargo xtask".to_owned(),
        // A path on a CI runner means nothing to whoever reads the failure.
        _ if in_workflow() || started_as.is_empty() => "owlet".to_owned(),
        _ => shell::quote(&started_as),
    };
    format!("{program} {command} {}", shell::join(arguments)).trim_end().to_owned()
}

pub(crate) fn in_workflow() -> bool {
    std::env::var_os("GITHUB_ACTIONS").is_some()
}
