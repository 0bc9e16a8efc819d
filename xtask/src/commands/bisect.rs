//! `owlet bisect`.

use crate::exit::Exit;

/// Find the commit that broke or slowed a cell
#[derive(clap::Args)]
pub(crate) struct Args {}

pub(crate) async fn run(_args: Args) -> anyhow::Result<Exit> {
    anyhow::bail!("this command is not built yet")
}
