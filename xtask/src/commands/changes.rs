//! `owlet changes`.

use crate::exit::Exit;

/// Find lasting steps and drift in a history
#[derive(clap::Args)]
pub(crate) struct Args {}

pub(crate) async fn run(_args: Args) -> anyhow::Result<Exit> {
    anyhow::bail!("this command is not built yet")
}
