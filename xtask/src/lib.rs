//! Owlet's command line. This library only serves its two binaries, and is no public API.
#![doc(hidden)]

#[macro_use]
mod output;

mod checkout;
mod chores;
mod ci;
mod cli;
mod commands;
mod conclude;
mod exit;
mod news;
mod origin;
mod pairs;
mod past;
mod progress;
mod run_flags;
mod scaffold;
mod settings;
mod summary;
mod surroundings;
mod webhooks;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Parser;
use evaluator::owned;

use crate::exit::Exit;

/// Runs `owlet` with this process's arguments.
pub fn main() -> ExitCode {
    finish(start::<cli::Cli>().command.run())
}

/// Runs `cargo xtask` with this process's arguments.
pub fn xtask_main() -> ExitCode {
    finish(start::<chores::Xtask>().run())
}

/// Reads the arguments, and takes the webhooks of the configuration that they name.
fn start<Arguments: Parser>() -> Arguments {
    let matches = Arguments::command().get_matches();
    let mut commands = std::iter::successors(Some(&matches), |it| Some(it.subcommand()?.1));
    let config = commands.find_map(|it| it.try_get_one::<PathBuf>("config").ok()?);
    webhooks::take_from_environment(config.map_or(Path::new(planner::CONFIG_PATH), |path| path));
    Arguments::from_arg_matches(&matches).unwrap_or_else(|error| error.exit())
}

fn finish(command: impl Future<Output = anyhow::Result<Exit>>) -> ExitCode {
    output::conceal(&surroundings::secrets());
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let result = runtime.map_err(anyhow::Error::from).and_then(|runtime| runtime.block_on(command));
    // Any command that reads the history or builds the site may have made these.
    let out_dir = Path::new(past::DEFAULT_OUT_DIR);
    for name in ["history", "history.git", "site", "bisect"]
        .into_iter()
        .filter(|name| out_dir.join(name).exists())
    {
        owned::hide(out_dir, name);
    }
    exit::reported(result).into()
}
