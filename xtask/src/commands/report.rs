//! `owlet report`.

use std::fs::OpenOptions;
use std::io::Write;
use std::num::NonZeroU64;
use std::path::{Path, PathBuf};

use anyhow::Context;
use eval_core::state::{self, SuiteState};
use eval_model::paired::Paired;
use eval_model::{Record, limits};
use evaluator::files;
use github_client::Client;
use planner::Config;
use reports::Run;
use reports::markdown::{Document, Limit};

use crate::commands::alert::NO_TOKEN;
use crate::exit::{self, Exit};
use crate::past::{Judged, RemoteArgs};
use crate::{ci, output, settings, surroundings};

/// Write records as Markdown, JUnit or a pull-request comment
///
/// The Markdown goes to standard output. In GitHub Actions it is also the job summary, and failures
/// become annotations. With --results-dir or --remote, each run is compared with the scheduled runs
/// before it.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  owlet report .owlet/records/*.json --junit junit.xml\n  owlet report .owlet/records/*.json --remote origin --pr 12"
)]
pub(crate) struct Args {
    /// The records, of one suite or of several
    #[arg(required = true, value_name = "RECORD")]
    records: Vec<PathBuf>,
    /// Keep the report in one comment on this pull request; reads GITHUB_TOKEN and
    /// GITHUB_REPOSITORY
    #[arg(long, value_name = "N")]
    pr: Option<NonZeroU64>,
    /// Add this output of `ab --json`, whose paired runs then judge speed
    #[arg(long, value_name = "FILE")]
    paired: Option<PathBuf>,
    /// Also write JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Compare each run with the scheduled runs in this folder
    #[arg(long, value_name = "DIR", conflicts_with_all = ["remote", "branch"])]
    results_dir: Option<PathBuf>,
    #[command(flatten)]
    remote: RemoteArgs,
    /// The configuration file, for thresholds and aliases [default: config/owlet.yaml]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
}

pub(crate) async fn run(args: Args) -> anyhow::Result<Exit> {
    let records = args
        .records
        .iter()
        .map(|path| surroundings::read_record(path))
        .collect::<anyhow::Result<Vec<_>>>()?;
    // Each destination is served, whatever became of the others.
    let mut exit = Exit::Success;
    let mut note = |result: anyhow::Result<()>| {
        exit = exit.max(exit::reported(result.map(|()| Exit::Success)))
    };
    let mut states =
        judge(&args, &records).await.map_err(|error| note(Err(error))).unwrap_or_default();
    let paired = args.paired.as_deref().map(read_paired);
    if paired.as_ref().is_some_and(|paired| paired.runs > 0) {
        for state in &mut states {
            (state.changed.moves, state.changed.usual) = Default::default();
        }
    }
    let runs = records.iter().enumerate().map(|(index, record)| (record, states.get(index)));
    let of_runs = report(&runs.collect::<Vec<_>>());
    // "Nothing is worse" must not stand above a red run.
    let is_red = records.iter().any(|record| record.status().is_red());
    let report = match &paired {
        Some(paired) if is_red && !paired.blames_the_head() => {
            of_runs.followed_by(reports::paired(paired))
        }
        Some(paired) => reports::paired(paired).followed_by(of_runs),
        None => of_runs,
    };

    output::line(report.render(Limit::SUMMARY.less(1)).trim_end());
    note(add_to_summary(&report));
    records.iter().for_each(annotate);
    if let Some(path) = &args.junit {
        note(
            reports::junit(&records)
                .map_err(Into::into)
                .and_then(|xml| files::write_whole(path, xml)),
        );
    }
    if let Some(number) = args.pr {
        note(
            comment(number.get(), &report)
                .await
                .with_context(|| format!("cannot comment on pull request #{number}")),
        );
    }
    Ok(exit)
}

/// A job that died has left no file, and the comment must still say so.
fn read_paired(path: &Path) -> Paired {
    let read = || {
        anyhow::Ok(serde_json::from_str(&decode::text::read(path, limits::PUBLISHED_FILE_BYTES)?)?)
    };
    read().unwrap_or_else(|error| {
        let why = format!("{} holds no result of `ab --json`: {error:#}", path.display());
        caution!("{why}");
        Paired { unmeasured: vec![why], ..Paired::default() }
    })
}

/// In GitHub Actions, writes a run's job summary and annotations. This never fails the run.
pub(crate) fn announce(record: &Record, state: Option<&SuiteState>) {
    if ci::summary_file().is_some()
        && let Err(error) = add_to_summary(&report(&[(record, state)]))
    {
        caution!("{error:#}");
    }
    annotate(record);
}

fn report(runs: &[(&Record, Option<&SuiteState>)]) -> Document {
    let excused = |(record, state): &(&Record, Option<&SuiteState>)| {
        state.map_or_else(|| state::excused(record), |state| state.excused.clone())
    };
    let excused: Vec<_> = runs.iter().map(excused).collect();
    let runs = runs.iter().zip(&excused).map(|(&(record, state), excused)| Run {
        record,
        comparison: state.map(|state| &state.changed),
        excused,
    });
    reports::runs(&runs.collect::<Vec<_>>())
}

fn annotate(record: &Record) {
    if ci::takes_annotations() {
        output::data(&reports::annotations(record));
    }
}

/// Appends to the job summary, if there is one. Its limit counts what the step has written already.
pub(crate) fn add_to_summary(report: &Document) -> anyhow::Result<()> {
    let Some(path) = ci::summary_file() else { return Ok(()) };
    let append = || {
        let mut file = OpenOptions::new().append(true).create(true).open(&path)?;
        let used = usize::try_from(file.metadata()?.len()).unwrap_or(usize::MAX);
        let gap = if used == 0 { "" } else { "\n" };
        let text = report.render(Limit::SUMMARY.less(used).less(gap.len()));
        if text.is_empty() { Ok(()) } else { write!(file, "{gap}{text}") }
    };
    append().with_context(|| {
        format!("cannot write the job summary {} (GITHUB_STEP_SUMMARY)", path.display())
    })
}

/// The suite as of each record; nothing if neither a flag nor the configuration names a history.
async fn judge(args: &Args, records: &[Record]) -> anyhow::Result<Vec<SuiteState>> {
    let mut states = Vec::new();
    let config = Config::load(args.config.as_deref())?;
    if args.results_dir.is_none()
        && args.remote.remote(Some(&config)).is_none()
        && args.remote.branch().is_none()
    {
        return Ok(states);
    }
    for record in records {
        let suite = settings::suite_of_records(&config, &record.suite);
        let history = match &args.results_dir {
            Some(folder) => crate::past::read_folder(folder, &suite)?,
            None => args.remote.read(Some(&config), &suite).await?,
        };
        let Judged { history, mut state } = Judged::until(history, &suite, record)?;
        if args.pr.is_some() {
            eval_core::compare::drop_usual_moves(&mut state.changed, &history, &suite.thresholds);
        }
        states.push(state);
    }
    Ok(states)
}

pub(super) async fn comment(number: u64, report: &Document) -> anyhow::Result<()> {
    match Client::from_env()? {
        Some(client) => {
            let url = alerter::comment_on_pull_request(&client, number, report).await?;
            tell!("Commented on pull request #{number} {url}");
        }
        None => {
            tell!("Comment on pull request #{number} skipped: {NO_TOKEN}")
        }
    }
    Ok(())
}
