//! Pieces of shell text.

use eval_model::Labels;
use eval_model::shell::join;

pub(crate) const SH: &str = "/bin/sh";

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
