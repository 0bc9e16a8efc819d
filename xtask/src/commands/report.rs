//! `owlet report`.

use crate::exit::Exit;

/// Write records as Markdown, JUnit or a pull-request comment
#[derive(clap::Args)]
pub(crate) struct Args {}

pub(crate) async fn run(_args: Args) -> anyhow::Result<Exit> {
    anyhow::bail!("this command is not built yet")
}
