//! `owlet cpu-gemm`.

use crate::exit::Exit;

/// The built-in workload
#[derive(clap::Args)]
pub(crate) struct Args {}

pub(crate) async fn run(_args: Args) -> anyhow::Result<Exit> {
    anyhow::bail!("this command is not built yet")
}
