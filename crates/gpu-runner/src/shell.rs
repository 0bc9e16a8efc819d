//! Shell text: the command that reproduces a job.

use eval_model::Labels;
use eval_model::plan::Job;
use eval_model::shell::{join, quote_path};

use crate::container;
use crate::launch::Launch;

pub(crate) const SH: &str = "/bin/sh";

/// The shell line that runs a job by hand, from the folder that Owlet was started in.
pub fn reproduce(job: &Job) -> String {
    let command = match (&job.container, &job.cwd) {
        (Some(container), _) => container::by_hand(container, &Launch::of_job(job)),
        (None, Some(cwd)) => {
            format!("(cd {} && {})", quote_path(cwd), with_env(&job.env, &job.command))
        }
        (None, None) => with_env(&job.env, &job.command),
    };
    format!("mkdir -p {} && {command}", quote_path(&job.out_dir))
}

pub(crate) fn assignments(env: &Labels) -> impl Iterator<Item = String> {
    env.iter().map(|(name, value)| format!("{name}={value}"))
}

/// `env` takes any name, which the shell's own assignments do not.
pub(crate) fn with_env(env: &Labels, command: &[String]) -> String {
    if env.is_empty() {
        join(command)
    } else {
        format!("env {} {}", join(assignments(env)), join(command))
    }
}
