//! `owlet acknowledge`.

use crate::exit::Exit;

/// Accept a lasting regression at its present level
#[derive(clap::Args)]
pub(crate) struct Args {}

pub(crate) async fn run(_args: Args) -> anyhow::Result<Exit> {
    anyhow::bail!("this command is not built yet")
}
