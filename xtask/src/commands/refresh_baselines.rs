//! `owlet refresh-baselines`.

use crate::exit::Exit;

/// Bless a fresh run, or saved records, as the baselines
#[derive(clap::Args)]
pub(crate) struct Args {}

pub(crate) async fn run(_args: Args) -> anyhow::Result<Exit> {
    anyhow::bail!("this command is not built yet")
}
