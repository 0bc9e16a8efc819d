//! `owlet dashboard`.

use crate::exit::Exit;

/// Build the static site
#[derive(clap::Args)]
pub(crate) struct Args {}

pub(crate) async fn run(_args: Args) -> anyhow::Result<Exit> {
    anyhow::bail!("this command is not built yet")
}
