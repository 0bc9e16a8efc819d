//! `owlet completions`.

use clap_complete::Shell;

use crate::exit::Exit;
use crate::output;

/// Print the completion script for a shell
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  owlet completions bash > ~/.local/share/bash-completion/completions/owlet"
)]
pub(crate) struct Args {
    /// The shell
    shell: Shell,
}

pub(crate) fn run(args: &Args, owlet: clap::Command) -> Exit {
    output::data(&script(args.shell, owlet));
    Exit::Success
}

pub(crate) fn script(shell: Shell, mut owlet: clap::Command) -> String {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut owlet, "owlet", &mut script);
    String::from_utf8_lossy(&script).into_owned()
}
