//! `owlet run`.

use crate::exit::Exit;

/// Run a matrix and judge its results
#[derive(clap::Args)]
pub(crate) struct Args {}

pub(crate) async fn run(_args: Args) -> anyhow::Result<Exit> {
    anyhow::bail!("this command is not built yet")
}
