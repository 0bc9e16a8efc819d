//! `owlet alert`.

use std::path::{Path, PathBuf};

use alerter::{Action, Known, Message, Plan, Told};
use anyhow::Context;
use eval_model::suite::Suite;
use eval_model::{History, Record, RunRef, Timestamp};
use github_client::Client;
use planner::Config;
use publisher::Branch;

use crate::exit::{Exit, Steps};
use crate::news::{self, Issue, Occasion};
use crate::past::{DEFAULT_OUT_DIR, Judged, RemoteArgs, Store};
use crate::{output, past, settings, surroundings, webhooks};

pub(crate) const NO_TOKEN: &str = "GITHUB_TOKEN and GITHUB_REPOSITORY are not both set";
const NO_ISSUE: &str = "the suite keeps no issue (set `issue: true` to give it one)";

/// Open, update or close a suite's regression issue, and post its news
///
/// Reads GITHUB_TOKEN, GITHUB_REPOSITORY and GITHUB_API_URL. Without the first two it skips the
/// issue. Posts and the feed need the history branch, which remembers what was sent.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  owlet alert --results .owlet/records/nightly.json --dry-run")]
pub(crate) struct Args {
    /// The record of the run
    #[arg(long, value_name = "FILE")]
    results: PathBuf,
    /// A folder of records to read in place of the history branch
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
    #[command(flatten)]
    history: RemoteArgs,
}

pub(crate) async fn run(args: Args) -> anyhow::Result<Exit> {
    let mut record = surroundings::read_record(&args.results)?;
    record.run_url = args.run_url.clone().filter(|url| !url.is_empty()).or(record.run_url);
    // Neither a broken configuration nor a broken history may cost the alert.
    let mut steps = Steps::default();
    let config = steps.keep(Config::load(args.config.as_deref()).map_err(Into::into));
    let suite = config.as_ref().map_or_else(
        || Suite::named(&record.suite),
        |config| settings::suite_of_records(config, &record.suite),
    );
    let own = args.history_of(&record, &suite, config.as_ref()).await;
    let (branch, stored) = match args.results_dir {
        Some(_) => own.inspect_err(|error| caution!("{error:#}")).ok(),
        None => steps.keep(own),
    }
    .flatten()
    .unzip();
    let history = match (&args.results_dir, stored.flatten(), &config) {
        (Some(folder), ..) => steps.keep(past::read_folder(folder, &suite)),
        (None, None, Some(config)) => {
            let shared = args.history.read_of_clone(config, &suite).await;
            shared.inspect_err(|error| caution!("{error:#}")).ok().flatten()
        }
        (None, stored, _) => stored,
    };
    let past = history.and_then(|history| steps.keep(Judged::with(history, &suite, &record)));
    tell(&suite, &record, past.as_ref(), branch.as_ref(), args.dry_run).await?;
    Ok(steps.exit())
}

impl Args {
    /// The branch that knows what was sent of this run, and its runs unless a folder gives those. A
    /// history on this machine knows only if it holds the run, which may have gone to a remote.
    async fn history_of(
        &self,
        record: &Record,
        suite: &Suite,
        config: Option<&Config>,
    ) -> anyhow::Result<Option<(Branch, Option<History>)>> {
        let records = self.results.parent().filter(|folder| folder.ends_with("records"));
        let out_dir = records.and_then(Path::parent).filter(|it| !it.as_os_str().is_empty());
        let out_dir = out_dir.unwrap_or(Path::new(DEFAULT_OUT_DIR));
        let Some(store) = self.history.existing(config, out_dir).await? else { return Ok(None) };
        let is_named = self.history.remote(config).is_some();
        if is_named && self.results_dir.is_some() {
            return Ok(Some((store.branch, None)));
        }
        let (store, _scratch) = Store::apart(store.branch)?;
        let history = store.read(suite).await?;
        Ok((is_named || history.position(record).is_some())
            .then_some((store.branch, Some(history))))
    }
}

/// Tells the suite's issue, webhooks and feed of a run. `past` is none if the history is absent or
/// unreadable.
pub(crate) async fn alert(
    suite: &Suite,
    record: &Record,
    past: Option<&Judged>,
    branch: Option<&Branch>,
) -> anyhow::Result<()> {
    tell(suite, record, past, branch, false).await
}

/// Tells them, once, that `last` is still the suite's newest scheduled run.
pub(crate) async fn silent(
    suite: &Suite,
    last: &RunRef,
    now: Timestamp,
    branch: &Branch,
) -> anyhow::Result<()> {
    let plan = &|told: Option<&Told>| alerter::plan_silence(told, suite, last, now);
    let occasion = Occasion { suite: &suite.name, run_id: None, plan, is_dry_run: false };
    announce(suite, &occasion, now, Some(branch)).await
}

async fn tell(
    suite: &Suite,
    record: &Record,
    past: Option<&Judged>,
    branch: Option<&Branch>,
    is_dry_run: bool,
) -> anyhow::Result<()> {
    let trial = record.trial_reasons();
    if !trial.is_empty() {
        return skipped(suite, &format!("the run is a trial ({})", trial.join("; ")));
    }
    // Only the configuration can opt an advisory suite in, and then it calls the suite advisory
    // too.
    if record.advisory && !suite.advisory {
        return skipped(suite, NO_ISSUE);
    }
    if past.is_none() {
        tell!("No history of {} was read, so this knows of no lasting regression", suite.name);
    }
    let (now, past) = (surroundings::now()?, past.map(|past| (&past.history, &past.state)));
    let plan = &|told: Option<&Told>| alerter::plan(told, suite, record, past, now);
    let occasion = Occasion { suite: &suite.name, run_id: Some(&record.run_id), plan, is_dry_run };
    announce(suite, &occasion, now.min(record.generated_at), branch).await
}

/// The issue goes first, so that the posts can link it. They go out whatever becomes of it.
async fn announce(
    suite: &Suite,
    occasion: &Occasion<'_>,
    time: Timestamp,
    branch: Option<&Branch>,
) -> anyhow::Result<()> {
    let mut issue = Issue::default();
    let updated = update_issue(suite, occasion, time, &mut issue).await;
    if suite.issue || !suite.advisory || !webhooks::of(&suite.name).is_empty() {
        news::spread(occasion, &issue, branch).await;
    }
    updated.with_context(|| format!("cannot update the issue of the suite {}", suite.name))
}

async fn update_issue(
    suite: &Suite,
    occasion: &Occasion<'_>,
    time: Timestamp,
    issue: &mut Issue,
) -> anyhow::Result<()> {
    if !suite.issue {
        return without_issue(suite, NO_ISSUE);
    }
    let client = Client::from_env()?;
    let known = match &client {
        Some(client) => alerter::find(client, &suite.name, time).await?,
        None if occasion.is_dry_run => {
            tell!("{NO_TOKEN}, so this assumes that the suite has no issue yet");
            None
        }
        None => return without_issue(suite, NO_TOKEN),
    };
    issue.before = known.as_ref().map(|known| known.told.clone());
    match ((occasion.plan)(issue.before.as_ref()), client) {
        (Plan::Leave(why), _) => {
            issue.url = known.map(|known| known.url);
            tell!("No alert for {}: {why}", suite.name)
        }
        (Plan::Outdated(newer), _) => caution!(
            "no alert for {}: this run is older than the one of {newer} that its issue tells of",
            suite.name
        ),
        (Plan::Send(message), Some(client)) if !occasion.is_dry_run => {
            let sent = alerter::send(&client, known.as_ref(), &message, &suite.owners).await?;
            sent.warnings.iter().for_each(output::warning);
            tell!("{} issue #{} {}", verbs(sent.action).1, sent.number, sent.url);
            issue.url = Some(sent.url);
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

fn without_issue(suite: &Suite, why: &str) -> anyhow::Result<()> {
    if webhooks::of(&suite.name).is_empty() {
        return skipped(suite, why);
    }
    tell!("No issue for {}: {why}", suite.name);
    Ok(())
}

fn skipped(suite: &Suite, why: &str) -> anyhow::Result<()> {
    tell!("Alert for {} skipped: {why}", suite.name);
    Ok(())
}
