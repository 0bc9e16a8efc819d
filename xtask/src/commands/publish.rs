//! `owlet publish`.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::Context;
use eval_model::Trigger;
use eval_model::numbers::count;
use process::Interrupt;
use publisher::{Branch, Keeping, Remote, Stored};

use crate::exit::Exit;
use crate::past::{self, Judged, Store};
use crate::{ci, settings, surroundings};

/// Add a record to the history branch
///
/// Its kept files go with it, from files/<suite>/<run id> beside the record. Publishing a record
/// twice changes nothing.
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  owlet publish --results .owlet/records/nightly.json --remote origin"
)]
pub(crate) struct Args {
    /// The record
    #[arg(long, value_name = "FILE")]
    results: PathBuf,
    /// A URL, a path, or the name of a remote of this checkout [default: the configuration's]
    #[arg(long, value_name = "URL")]
    remote: Option<String>,
    /// The history branch, which is created if needed [default: the configuration's, or
    /// ci-results]
    #[arg(long, value_name = "NAME")]
    branch: Option<String>,
    /// How many of the suite's newest runs stay [default: the suite's retention, or all]
    #[arg(long, value_name = "N")]
    keep: Option<NonZeroUsize>,
    /// The configuration file [default: config/owlet.yaml]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
}

pub(crate) async fn run(args: Args) -> anyhow::Result<Exit> {
    let config = planner::Config::load(args.config.as_deref())?;
    let remote = args.remote.as_ref().or(config.remote.as_ref());
    let remote = remote
        .context("no remote is given; add --remote origin, or set `remote` in the configuration")?;
    let record = publisher::record_in(&args.results)?;
    let suite = settings::suite_of_records(&config, &record.suite);
    let mut retention = suite.retention;
    retention.runs = args.keep.map(NonZeroUsize::get).or(retention.runs);
    let remote = Remote::open(remote, crate::checkout::caller(), &Interrupt::listen()?).await?;
    let branch = remote.branch(args.branch.as_ref().unwrap_or(&config.branch))?;
    let mut keeping = Keeping { retention, ..Keeping::default() };
    let (reading, past);
    let unpublished = || format!("{} is not published, and stays on disk", args.results.display());
    // What is open must be stored before the runs that show it go.
    if branch
        .wants_judgement(&record, retention, surroundings::now()?)
        .await
        .with_context(unpublished)?
    {
        let (store, _scratch) = Store::apart(branch.clone())?;
        reading = store.fetch().await?;
        past = Judged::with(past::read_folder(&store.results(), &suite)?, &suite, &record)?;
        keeping.judgement = Some(past.judgement(&reading));
    }
    let trigger = record.trigger;
    drop(record);
    publish(&branch, &args.results, keeping).await?;
    tell_if_manual(trigger);
    Ok(Exit::Success)
}

/// In a workflow, the event decides that.
pub(crate) fn tell_if_manual(trigger: Trigger) {
    if trigger == Trigger::Manual && !ci::has_event() {
        tell!(
            "It is a manual run, so no slowdown is read from it; --trigger scheduled makes a night"
        );
    }
}

/// Publishes the record in `file`, and says what came of it.
pub(crate) async fn publish(
    branch: &Branch,
    file: &Path,
    keeping: Keeping<'_>,
) -> anyhow::Result<()> {
    let published = match branch.publish(file, keeping, surroundings::now()?).await {
        Err(error @ (publisher::Error::Trial { .. } | publisher::Error::Record { .. })) => {
            return Err(error.into());
        }
        other => other
            .with_context(|| format!("{} is not published, and stays on disk", file.display()))?,
    };
    for why in &published.left_out {
        caution!("a kept file was not published: {why}");
    }
    let place =
        format!("{} on the branch {} of {}", published.path, branch.name(), branch.remote());
    match (published.stored, published.pruned) {
        (Stored::Added, 0) => tell!("Published {place}"),
        (Stored::Added, pruned) => {
            tell!("Published {place}, and pruned {}", count(pruned, "old run"))
        }
        (Stored::Already, _) => tell!("Already published as {place}"),
        (Stored::TooOld, _) => caution!(
            "{} was not added, because retention would prune it at once; raise --keep or the suite's `retention`",
            file.display()
        ),
    }
    Ok(())
}
