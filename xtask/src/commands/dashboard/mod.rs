//! `owlet dashboard`.

mod source;
mod tags;

use std::path::{Path, PathBuf};

use planner::Config;
pub(crate) use source::{Gathered, Known, SourceArgs};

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
    let state = args.source.read().await?.build(&args.out_dir).await?;
    say!("Dashboard: {} ({})", args.out_dir.join("index.html").display(), state.to_lowercase());
    Ok(Exit::Success)
}

/// Builds the site of an exported branch, with the record in `unpublished` on top. Returns its
/// front page.
pub(crate) async fn build(
    config: Option<&Config>,
    branch_dir: &Path,
    known: Known,
    unpublished: Option<&Path>,
    out_dir: &Path,
) -> anyhow::Result<PathBuf> {
    let name = known.settings.name.clone();
    let mut site = Gathered::of_branch(config, branch_dir, Some(known))?;
    if let Some(file) = unpublished {
        let record = surroundings::read_record(file)?;
        site.suite_of(config, &record.suite).push(record, file.to_owned());
    }
    site.suite_of(config, &name);
    site.build(out_dir).await?;
    Ok(out_dir.join("index.html"))
}
