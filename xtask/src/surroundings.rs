//! What this process knows of itself: the time, its secrets, and how it was started.

use std::io::{self, IsTerminal};
use std::path::Path;

use anyhow::Context;
use eval_model::{Record, Timestamp, shell};
use evaluator::{Clock, Environment};
use process::Interrupt;
use secrets::Secrets;

use crate::{ci, webhooks};

/// The system's, or the time in `OWLET_NOW`, which lets a test or a backfill play any night.
pub(crate) fn clock() -> anyhow::Result<Clock> {
    let Ok(text) = std::env::var("OWLET_NOW") else { return Ok(Clock::System) };
    let remedy = || format!("OWLET_NOW is {text:?}; write it like 2026-01-31T06:00:00Z");
    Ok(Clock::Fixed(text.parse().with_context(remedy)?))
}

pub(crate) fn now() -> anyhow::Result<Timestamp> {
    Ok(clock()?.now())
}

/// The secrets in this process's environment and arguments.
pub(crate) fn secrets() -> Secrets {
    let mut secrets = Secrets::default();
    for (name, value) in std::env::vars_os() {
        let (name, value) = (name.to_string_lossy(), value.to_string_lossy());
        secrets.learn_variable(&name, &value);
        // A proxy's address may hold a password and yet lack a scheme.
        if name.to_lowercase().ends_with("_proxy") && !value.contains("://") {
            secrets.learn_urls(&format!("http://{value}"));
        }
    }
    // Under a name that is a secret's, whatever their variables are called.
    webhooks::urls().for_each(|url| secrets.learn_variable("WEBHOOK", url));
    secrets.learn_command(&arguments(), |_| false);
    secrets
}

pub(crate) fn environment(interrupt: Interrupt) -> Environment {
    Environment { secrets: secrets(), interrupt, ..Environment::default() }
}

/// Reads a record, with this process's secrets masked.
pub(crate) fn read_record(path: &Path) -> anyhow::Result<Record> {
    evaluator::files::read_record(path, &secrets())
}

/// Whether a person started it, and no scheduler.
pub(crate) fn is_at_a_terminal() -> bool {
    io::stdin().is_terminal() || io::stdout().is_terminal() || io::stderr().is_terminal()
}

pub(crate) fn arguments() -> Vec<String> {
    std::env::args_os().map(|word| word.to_string_lossy().into_owned()).collect()
}

/// The shell words that start Owlet the way that this process was started.
pub(crate) fn program() -> String {
    let started_as = arguments().into_iter().next().unwrap_or_default();
    match started_as.rsplit('/').next() {
        Some("xtask") => "cargo xtask".to_owned(),
        // A path on a CI runner means nothing to whoever reads the failure.
        _ if ci::is_active() || started_as.is_empty() => "owlet".to_owned(),
        _ => shell::quote(&started_as),
    }
}

/// A shell line that starts one of our commands.
pub(crate) fn owlet<S: AsRef<str>>(
    command: &str,
    arguments: impl IntoIterator<Item = S>,
) -> String {
    format!("{} {command} {}", program(), shell::join(arguments)).trim_end().to_owned()
}
