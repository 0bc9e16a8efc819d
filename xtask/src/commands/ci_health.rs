//! `owlet ci-health`.

use crate::exit::Exit;

/// Collect figures on the repository's workflows
#[derive(clap::Args)]
pub(crate) struct Args {}

pub(crate) async fn run(_args: Args) -> anyhow::Result<Exit> {
    anyhow::bail!("this command is not built yet")
}
