//! This repository's own chores, which only `cargo xtask` offers.

mod bench;
mod dist;
mod workspace;

use crate::cli::Command;
use crate::exit::Exit;

/// Owlet, built from this checkout, and the repository's chores
#[derive(clap::Parser)]
#[command(name = "owlet", bin_name = "cargo xtask", version, max_term_width = 100)]
pub(crate) enum Xtask {
    #[command(flatten)]
    Owlet(Box<Command>),
    Bench(bench::Args),
    Dist(dist::Args),
}

impl Xtask {
    pub(crate) async fn run(self) -> anyhow::Result<Exit> {
        match self {
            Self::Owlet(command) => command.run().await,
            Self::Bench(args) => bench::run(args).await,
            Self::Dist(args) => dist::run(args).await,
        }
    }
}
