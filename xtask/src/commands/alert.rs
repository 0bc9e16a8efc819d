//! `owlet alert`.

use crate::exit::Exit;

/// Open, update or close a suite's regression issue
#[derive(clap::Args)]
pub(crate) struct Args {}

pub(crate) async fn run(_args: Args) -> anyhow::Result<Exit> {
    anyhow::bail!("this command is not built yet")
}
