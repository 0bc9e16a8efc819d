//! `owlet run`.

use std::path::PathBuf;

use eval_model::History;

use crate::checkout::DEFAULT_RECORD;
use crate::conclude::conclude;
use crate::exit::Exit;
use crate::past::{Judged, RemoteArgs, make_newest};
use crate::run_flags::RunFlags;

/// Run a matrix and judge its results
///
/// Nothing is published. Where there is a history, it is read to say what changed.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  owlet run --suite nightly --only 'gemm*'
  owlet run --matrix matrix.yaml --baselines baselines.yaml --out results.json")]
pub(crate) struct Args {
    /// Where to write the record; kept files go to files/ beside it
    #[arg(long, value_name = "FILE", default_value = DEFAULT_RECORD)]
    out: PathBuf,
    /// Where jobs get their output folders and logs
    #[arg(long, value_name = "DIR", default_value = ".nightly-eval")]
    work_dir: PathBuf,
    #[command(flatten)]
    history: RemoteArgs,
    #[command(flatten)]
    run: RunFlags,
}

pub(crate) async fn run(args: Args) -> anyhow::Result<Exit> {
    let chosen = args.run.choose();
    let has_own_history = !args.run.stands_alone() || args.history.remote(None).is_some();
    let past = if has_own_history {
        args.history.read(chosen.config.as_ref(), &chosen.suite).await
    } else {
        Ok(History::default())
    };
    let past = past.inspect_err(|error| caution!("{error:#}; nothing will be compared")).ok();

    if args.run.dry_run {
        return args.run.list(&chosen, &past.unwrap_or_default(), &args.work_dir);
    }
    let origin = args.run.kind.origin_of_suite(chosen.config.as_ref(), &chosen.suite).await?;
    let mut record =
        args.run.run(&chosen, &origin, past.as_ref(), &args.work_dir, &args.out).await?;
    let past =
        past.filter(|past| !past.runs().is_empty()).inspect(|past| make_newest(&mut record, past));
    let past = past.map(|past| Judged::with(past, &chosen.suite, &record)).transpose()?;
    Ok(conclude(&record, &args.out, &chosen.suite, past.as_ref()))
}
