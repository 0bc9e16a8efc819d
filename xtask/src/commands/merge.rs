//! `owlet merge`.

use crate::exit::Exit;

/// Join the records of a run's shards
#[derive(clap::Args)]
pub(crate) struct Args {}

pub(crate) async fn run(_args: Args) -> anyhow::Result<Exit> {
    anyhow::bail!("this command is not built yet")
}
