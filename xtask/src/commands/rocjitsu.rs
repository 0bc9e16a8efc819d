//! `owlet rocjitsu`.

use crate::exit::Exit;

/// Check GEMMs for races under the rocjitsu emulator
#[derive(clap::Args)]
pub(crate) struct Args {}

pub(crate) async fn run(_args: Args) -> anyhow::Result<Exit> {
    anyhow::bail!("this command is not built yet")
}
