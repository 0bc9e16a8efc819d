//! `owlet alert`.

use std::path::PathBuf;

use alerter::{Action, Known, Message, Plan};
use anyhow::Context;
use eval_model::suite::Suite;
use eval_model::{Record, RunRef, Timestamp};
use github_client::Client;
use planner::Config;

use crate::exit::{Exit, Steps};
use crate::past::Judged;
use crate::{output, past, settings, surroundings};

pub(crate) const NO_TOKEN: &str = "GITHUB_TOKEN and GITHUB_REPOSITORY are not both set";

/// Open, update or close a suite's regression issue
///
/// Reads GITHUB_TOKEN, GITHUB_REPOSITORY and GITHUB_API_URL. Without the first two it skips.
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  owlet alert --results .owlet/records/nightly.json --results-dir .owlet/history/results --dry-run"
)]
pub(crate) struct Args {
    /// The record of the run
    #[arg(long, value_name = "FILE")]
    results: PathBuf,
    /// The stored records, which add lasting regressions, first bad runs and commit ranges
    #[arg(long, value_name = "DIR")]
    results_dir: Option<PathBuf>,
    /// The workflow run to link to, in place of the record's
    #[arg(long, value_name = "URL", env = "RUN_URL")]
    run_url: Option<String>,
    /// The configuration file [default: config/owlet.yaml]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Print what would be sent, and send nothing
    #[arg(long)]
    dry_run: bool,
}

pub(crate) async fn run(args: Args) -> anyhow::Result<Exit> {
    let mut record = surroundings::read_record(&args.results)?;
    record.run_url = args.run_url.filter(|url| !url.is_empty()).or(record.run_url);
    // Neither a broken configuration nor a broken history may cost the alert.
    let mut steps = Steps::default();
    let config = steps.keep(Config::load(args.config.as_deref()).map_err(Into::into));
    let suite = config.map_or_else(
        || Suite::named(&record.suite),
        |config| settings::suite_of_records(&config, &record.suite),
    );
    let read = |folder: PathBuf| Judged::with(past::read_folder(&folder, &suite)?, &suite, &record);
    let past = args.results_dir.and_then(|folder| steps.keep(read(folder)));
    tell(&suite, &record, past.as_ref(), args.dry_run).await?;
    Ok(steps.exit())
}

/// Brings the suite's issue up to date. `past` is none if the history is absent or unreadable.
pub(crate) async fn alert(
    suite: &Suite,
    record: &Record,
    past: Option<&Judged>,
) -> anyhow::Result<()> {
    tell(suite, record, past, false).await
}

/// Tells the suite's issue, once, that `last` is still its newest scheduled run.
pub(crate) async fn silent(suite: &Suite, last: &RunRef, now: Timestamp) -> anyhow::Result<()> {
    if !suite.issue {
        return skipped(suite, "the suite keeps no issue");
    }
    update(suite, now, false, |known| alerter::plan_silence(known, suite, last, now)).await
}

async fn tell(
    suite: &Suite,
    record: &Record,
    past: Option<&Judged>,
    dry_run: bool,
) -> anyhow::Result<()> {
    let trial = record.trial_reasons();
    if !trial.is_empty() {
        return skipped(suite, &format!("the run is a trial ({})", trial.join("; ")));
    }
    // Only the configuration can opt an advisory suite in, and then it calls the suite advisory
    // too.
    if !suite.issue || (record.advisory && !suite.advisory) {
        return skipped(suite, "the suite keeps no issue (set `issue: true` to give it one)");
    }
    let (now, past) = (surroundings::now()?, past.map(|past| (&past.history, &past.state)));
    update(suite, now.min(record.generated_at), dry_run, |known| {
        alerter::plan(known, suite, record, past, now)
    })
    .await
}

async fn update(
    suite: &Suite,
    time: Timestamp,
    dry_run: bool,
    plan: impl Fn(Option<&Known>) -> Plan,
) -> anyhow::Result<()> {
    let failed = || format!("cannot update the issue of the suite {}", suite.name);
    let client = Client::from_env().with_context(failed)?;
    let known = match &client {
        Some(client) => alerter::find(client, &suite.name, time).await.with_context(failed)?,
        None if dry_run => {
            tell!("{NO_TOKEN}, so this assumes that the suite has no issue yet");
            None
        }
        None => return skipped(suite, NO_TOKEN),
    };
    match (plan(known.as_ref()), client) {
        (Plan::Leave(why), _) => {
            tell!("No alert for {}: {why}", suite.name)
        }
        (Plan::Outdated(newer), _) => caution!(
            "no alert for {}: this run is older than the one of {newer} that its issue tells of",
            suite.name
        ),
        (Plan::Send(message), Some(client)) if !dry_run => {
            let sent = alerter::send(&client, known.as_ref(), &message, &suite.owners)
                .await
                .with_context(failed)?;
            sent.warnings.iter().for_each(output::warning);
            tell!("{} issue #{} {}", verbs(message.action).1, sent.number, sent.url);
        }
        (Plan::Send(message), _) => show(&message, known.as_ref(), &suite.owners),
    }
    Ok(())
}

fn show(message: &Message, known: Option<&Known>, owners: &[String]) {
    let issue = match known.filter(|_| message.action != Action::Open) {
        Some(known) => format!("issue #{}", known.number),
        None if owners.is_empty() => "an issue".to_owned(),
        None => format!("an issue for {}", owners.join(", ")),
    };
    say!("Would {} {issue}: {}\n\n{}", verbs(message.action).0, message.title, message.body);
    if let Some(comment) = &message.comment {
        say!("Would comment:\n\n{comment}");
    }
}

fn verbs(action: Action) -> (&'static str, &'static str) {
    match action {
        Action::Open => ("open", "Opened"),
        Action::Update => ("update", "Updated"),
        Action::Reopen => ("reopen", "Reopened"),
        Action::Close => ("close", "Closed"),
    }
}

fn skipped(suite: &Suite, why: &str) -> anyhow::Result<()> {
    tell!("Alert for {} skipped: {why}", suite.name);
    Ok(())
}
