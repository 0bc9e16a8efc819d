//! `owlet schema`.

use crate::exit::Exit;

/// Print the JSON Schema of a configuration file
#[derive(clap::Args)]
pub(crate) struct Args {}

pub(crate) async fn run(_args: Args) -> anyhow::Result<Exit> {
    anyhow::bail!("this command is not built yet")
}
