//! The command that reproduces a job.

use eval_model::plan::Job;
use eval_model::shell::quote_path;

use crate::container;
use crate::launch::Launch;
use crate::shell::with_env;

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
