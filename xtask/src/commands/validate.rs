//! `owlet validate`.

use eval_model::numbers::count;

use crate::exit::Exit;
use crate::output::{self, Tone};
use crate::settings::{MatrixArgs, SuiteArgs};

/// Report every fault in the configuration
#[derive(clap::Args)]
#[command(after_help = "\
Without --suite or --matrix, every suite is checked. Nothing is run. Any fault gives exit status 2.

Examples:
  owlet validate
  owlet validate --matrix matrix.yaml --baselines baselines.yaml")]
pub(crate) struct Args {
    #[command(flatten)]
    suite: SuiteArgs,
    #[command(flatten)]
    matrix: MatrixArgs,
}

pub(crate) async fn run(args: Args) -> anyhow::Result<Exit> {
    let found = planner::validate(
        args.suite.config.as_deref(),
        args.suite.suite.as_deref(),
        &args.matrix.overrides(),
    );
    if !found.faults.is_empty() {
        found.faults.iter().for_each(output::progress);
        anyhow::bail!("the configuration has {}", count(found.faults.len(), "fault"));
    }
    for suite in found.suites {
        let (jobs, baselines) = (count(suite.jobs, "job"), count(suite.baselines, "baseline"));
        output::marked(Tone::Good, "valid", format_args!("{}: {jobs}, {baselines}", suite.name));
    }
    Ok(Exit::Success)
}
