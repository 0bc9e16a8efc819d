//! `owlet preview`.

use crate::exit::Exit;

/// Serve the site on this machine
#[derive(clap::Args)]
pub(crate) struct Args {}

pub(crate) async fn run(_args: Args) -> anyhow::Result<Exit> {
    anyhow::bail!("this command is not built yet")
}
