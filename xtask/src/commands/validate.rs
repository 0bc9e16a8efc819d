//! `owlet validate`.

use crate::exit::Exit;

/// Report every fault in the configuration
#[derive(clap::Args)]
pub(crate) struct Args {}

pub(crate) async fn run(_args: Args) -> anyhow::Result<Exit> {
    anyhow::bail!("this command is not built yet")
}
