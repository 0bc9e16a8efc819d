//! `owlet compare`.

use crate::exit::Exit;

/// Show what moved between two records
#[derive(clap::Args)]
pub(crate) struct Args {}

pub(crate) async fn run(_args: Args) -> anyhow::Result<Exit> {
    anyhow::bail!("this command is not built yet")
}
