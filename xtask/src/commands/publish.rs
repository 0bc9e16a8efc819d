//! `owlet publish`.

use crate::exit::Exit;

/// Add a record to the history branch
#[derive(clap::Args)]
pub(crate) struct Args {}

pub(crate) async fn run(_args: Args) -> anyhow::Result<Exit> {
    anyhow::bail!("this command is not built yet")
}
