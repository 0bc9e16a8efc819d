//! `owlet dashboard`.

mod source;

use std::path::{Path, PathBuf};

use eval_core::state::SuiteState;
use planner::Config;
pub(crate) use source::{Gathered, SourceArgs};

use crate::exit::Exit;
use crate::surroundings;

/// Build the static site
///
/// It shows every suite of the history branch, or the records in --results-dir. A site that Owlet
/// built is replaced whole or not at all, and any other folder that holds files is refused. Red
/// results exit 0.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  owlet dashboard
  owlet dashboard --remote origin --out-dir _site
  owlet dashboard --results-dir results --out-dir site")]
pub(crate) struct Args {
    /// The site's folder
    #[arg(long, value_name = "DIR", default_value = ".owlet/site")]
    out_dir: PathBuf,
    #[command(flatten)]
    source: SourceArgs,
}

pub(crate) async fn run(args: Args) -> anyhow::Result<Exit> {
    let state = dashboard_gen::build(&args.source.read().await?.judged()?, &args.out_dir)?;
    say!("Dashboard: {} ({})", args.out_dir.join("index.html").display(), state.to_lowercase());
    Ok(Exit::Success)
}

/// Builds the site of an exported branch, with the record in `unpublished` on top. Returns its
/// front page.
///
/// `branch_dir` may be absent if there is no history yet. `judged` is a suite whose state is known.
pub(crate) fn build(
    config: Option<&Config>,
    branch_dir: &Path,
    judged: (&str, SuiteState),
    unpublished: Option<&Path>,
    out_dir: &Path,
) -> anyhow::Result<PathBuf> {
    let mut site = Gathered::of_branch(config, branch_dir)?;
    if let Some(file) = unpublished {
        let record = surroundings::read_record(file)?;
        site.suite_of(config, &record.suite).push(record, file.to_owned());
    }
    site.suite_of(config, judged.0).state = Some(judged.1);
    dashboard_gen::build(&site.judged()?, out_dir)?;
    Ok(out_dir.join("index.html"))
}
