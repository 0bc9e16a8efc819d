//! `owlet nightly`: the whole pipeline. A step that fails never stops the steps after it.

mod records;

use std::fs;
use std::path::{Path, PathBuf};

use eval_model::{FailureKind, Record, Row};

use self::records::Records;
use super::{alert, dashboard, publish};
use crate::conclude::conclude;
use crate::evaluate::{self, Chosen, Origin, RunFlags};
use crate::exit::{Exit, reported};
use crate::past::{DEFAULT_OUT_DIR, RemoteArgs, Store};
use crate::{files, output};

/// Run a suite, publish its record, update its issue and build the dashboard
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  owlet nightly
  owlet nightly --suite kernels --remote origin
  owlet nightly --no-publish --out-dir night     on the GPU machine, with no write token
  owlet nightly --from night --remote origin     afterwards, anywhere")]
pub(crate) struct Args {
    /// The folder for the record, the jobs' work, the site and a local history [default: that of
    /// --from, else .owlet]
    #[arg(long, value_name = "DIR")]
    out_dir: Option<PathBuf>,
    /// Stop after the run
    #[arg(long)]
    no_publish: bool,
    /// Run nothing, and do the rest for the record that --no-publish left in DIR
    #[arg(long, value_name = "DIR", conflicts_with_all = ["no_publish", "dry_run", "only", "shard", "set"])]
    from: Option<PathBuf>,
    #[command(flatten)]
    history: RemoteArgs,
    #[command(flatten)]
    run: RunFlags,
}

pub(crate) async fn run(args: Args) -> anyhow::Result<Exit> {
    let out_dir = args.out_dir.as_deref().or(args.from.as_deref()).unwrap_or(Path::new(DEFAULT_OUT_DIR));
    let chosen = args.run.choose();
    let (config, suite) = (chosen.config.as_ref(), &chosen.suite);
    let records = Records::of(args.from.as_deref().unwrap_or(out_dir), &suite.name);
    let origin = Origin::discover(&args.run.kind, args.history.remote(config).is_none()).await;
    let goes_on = !args.no_publish && !args.run.dry_run && !chosen.is_unknown;
    if !args.run.dry_run {
        files::check_folder_writable(out_dir)?;
    }

    let store = if goes_on {
        args.history.open(config, out_dir).await.map(Some)
    } else {
        args.history.existing(config, out_dir).await
    };
    let past = match &store {
        Ok(Some(store)) => store.read(suite).await,
        Ok(None) => Ok(eval_model::History::default()),
        Err(error) => Err(anyhow::anyhow!("cannot read the history: {error:#}")),
    };
    let mut exit = reported(past.as_ref().map(|_| Exit::Success).map_err(|error| anyhow::anyhow!("{error:#}")));
    let mut history = past.ok();

    let record = if args.from.is_some() {
        if let Some(fault) = &chosen.fault {
            output::warning(format_args!("{fault:#}"));
        }
        left_by_the_gpu_job(&records, &chosen, &origin)?
    } else {
        if !args.run.dry_run {
            records.clear_earlier_files();
        }
        let work_dir = out_dir.join("work").join(&suite.name);
        match args.run.run(&chosen, &origin, history.as_ref(), &work_dir, &records.latest()).await? {
            Some(record) => record,
            None => return Ok(exit),
        }
    };
    // A record that comes late, after a newer one, is placed when the history is next read.
    let is_newest = |history: &&mut eval_model::History| {
        history.latest().is_none_or(|latest| latest.generated_at <= record.generated_at)
    };
    if let Some(history) = history.as_mut().filter(is_newest) {
        history.push(record.clone());
    }
    exit = exit.max(conclude(&record, &records.latest(), suite, history.as_ref()));

    let interrupted =
        args.from.is_none() && record.rows.iter().any(|row| row.failure == Some(FailureKind::Interrupted));
    if interrupted && goes_on {
        let rest = evaluate::owlet("nightly", ["--suite", &suite.name, "--from", &out_dir.display().to_string()]);
        output::progress(format_args!("Nothing was published. To publish this run as it is: {rest}"));
    }
    if interrupted || !goes_on {
        return Ok(exit);
    }

    let store = store.ok().flatten();
    let stored = store_record(store.as_ref(), &records, &record, &chosen).await;
    let unpublished = (!matches!(stored, Ok(true))).then(|| records.latest());
    exit = exit.max(reported(stored.map(|_| Exit::Success)));
    exit = exit.max(reported(alert::alert(suite, &record, history.as_ref()).await.map(|()| Exit::Success)));
    if let Some(store) = store.filter(|_| history.is_some()) {
        drop(history);
        exit = exit.max(reported(build_site(&store, &chosen, unpublished.as_deref(), &out_dir.join("site")).await));
    }
    Ok(exit)
}

/// A GPU job that died before it could write a record gets one that says so.
fn left_by_the_gpu_job(records: &Records, chosen: &Chosen, origin: &Origin) -> anyhow::Result<Record> {
    let file = records.latest();
    let reason = match file.exists().then(|| files::read_record(&file)) {
        Some(Ok(record)) => return Ok(record),
        Some(Err(error)) => {
            fs::rename(&file, file.with_extension("damaged"))?;
            format!("the run's record is damaged: {error:#}")
        }
        None => "the run left no record: its machine died, or its job was cancelled or never started".to_owned(),
    };
    origin.refuse(&chosen.suite, false, Row::about_run(FailureKind::Machine, reason), &file)
}

/// Publishes the record, and any that an earlier night could not. Says whether it is now on the branch.
async fn store_record(
    store: Option<&Store>,
    records: &Records,
    record: &Record,
    chosen: &Chosen,
) -> anyhow::Result<bool> {
    let trial = record.trial_reasons();
    if !trial.is_empty() {
        output::progress(format_args!("Not published, because it is a trial: {}", trial.join("; ")));
        return Ok(false);
    }
    records.hold(record)?;
    let Some(store) = store else {
        anyhow::bail!("{} is not published, and stays on disk", records.latest().display())
    };
    let mut retention = chosen.suite.retention;
    if chosen.config.is_none() {
        // The suite's own retention is unknown, and the default might prune what it keeps.
        (retention.runs, retention.files) = (usize::MAX, usize::MAX);
    }
    let own_name = format!("@{}.unpublished", record.run_id);
    let (own, earlier): (Vec<_>, Vec<_>) =
        records.held().into_iter().partition(|file| file.to_string_lossy().ends_with(&own_name));
    publish::publish(&store.branch, &records.latest(), &retention).await?;
    own.iter().try_for_each(fs::remove_file)?;
    for file in earlier {
        publish::publish(&store.branch, &file, &retention).await?;
        fs::remove_file(file)?;
    }
    Ok(true)
}

async fn build_site(store: &Store, chosen: &Chosen, unpublished: Option<&Path>, site: &Path) -> anyhow::Result<Exit> {
    store.fetch().await?;
    let page = dashboard::build(chosen.config.as_ref(), &store.folder, unpublished, site)?;
    output::line(format_args!("Dashboard: {}", page.display()));
    Ok(Exit::Success)
}
