//! `owlet import`.

use crate::exit::Exit;

/// Turn mlir-aie's and aorta's stored runs into records
#[derive(clap::Args)]
pub(crate) struct Args {}

pub(crate) async fn run(_args: Args) -> anyhow::Result<Exit> {
    anyhow::bail!("this command is not built yet")
}
