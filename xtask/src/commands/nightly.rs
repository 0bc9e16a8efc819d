//! `owlet nightly`.

use crate::exit::Exit;

/// Run a suite, publish its record, update its issue and build the dashboard
#[derive(clap::Args)]
pub(crate) struct Args {}

pub(crate) async fn run(_args: Args) -> anyhow::Result<Exit> {
    anyhow::bail!("this command is not built yet")
}
