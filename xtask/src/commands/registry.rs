//! `owlet registry`.

use crate::exit::Exit;

/// Check or list an operator registry
#[derive(clap::Args)]
pub(crate) struct Args {}

pub(crate) async fn run(_args: Args) -> anyhow::Result<Exit> {
    anyhow::bail!("this command is not built yet")
}
