//! The commands, and which module runs each.

use clap::CommandFactory;

use crate::commands::*;
use crate::exit::Exit;

/// A nightly evaluation pipeline for GPU and NPU libraries
#[derive(clap::Parser)]
#[command(name = "owlet", version, max_term_width = 100, after_help = AFTER_HELP)]
pub(crate) struct Cli {
    #[command(subcommand)]
    pub(crate) command: Command,
}

const AFTER_HELP: &str = "\
Exit status: 0 all passed; 1 a cell failed, or nothing ran; 2 Owlet could not do its job.

Examples:
  owlet init       write a first configuration
  owlet nightly    run it, and build the dashboard in .owlet/site";

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    Nightly(nightly::Args),
    Run(run::Args),
    Check(check::Args),
    RefreshBaselines(refresh_baselines::Args),
    Publish(publish::Args),
    Alert(alert::Args),
    Report(report::Args),
    Compare(compare::Args),
    Changes(changes::Args),
    Acknowledge(acknowledge::Args),
    Ab(ab::Args),
    Bisect(bisect::Args),
    Dashboard(dashboard::Args),
    Preview(preview::Args),
    Merge(merge::Args),
    Import(import::Args),
    Export(export::Args),
    Forget(forget::Args),
    Rocjitsu(Box<rocjitsu::Args>),
    Registry(registry::Args),
    CiHealth(ci_health::Args),
    Init(init::Args),
    Validate(validate::Args),
    Schema(schema::Args),
    Completions(completions::Args),
    #[command(hide = true)]
    CpuGemm(cpu_gemm::Args),
}

impl Command {
    pub(crate) async fn run(self) -> anyhow::Result<Exit> {
        match self {
            Self::Nightly(args) => nightly::run(args).await,
            Self::Run(args) => run::run(args).await,
            Self::Check(args) => check::run(args).await,
            Self::RefreshBaselines(args) => refresh_baselines::run(args).await,
            Self::Publish(args) => publish::run(args).await,
            Self::Alert(args) => alert::run(args).await,
            Self::Report(args) => report::run(args).await,
            Self::Compare(args) => compare::run(args).await,
            Self::Changes(args) => changes::run(args).await,
            Self::Acknowledge(args) => acknowledge::run(args).await,
            Self::Ab(args) => ab::run(args).await,
            Self::Bisect(args) => bisect::run(args).await,
            Self::Dashboard(args) => dashboard::run(args).await,
            Self::Preview(args) => preview::run(args).await,
            Self::Merge(args) => merge::run(args).await,
            Self::Import(args) => import::run(args).await,
            Self::Export(args) => export::run(args).await,
            Self::Forget(args) => forget::run(args).await,
            Self::Rocjitsu(args) => rocjitsu::run(*args).await,
            Self::Registry(args) => registry::run(args).await,
            Self::CiHealth(args) => ci_health::run(args).await,
            Self::Init(args) => init::run(args).await,
            Self::Validate(args) => validate::run(args).await,
            Self::Schema(args) => schema::run(args).await,
            Self::Completions(args) => Ok(completions::run(&args, Cli::command())),
            Self::CpuGemm(args) => cpu_gemm::run(args).await,
        }
    }
}
