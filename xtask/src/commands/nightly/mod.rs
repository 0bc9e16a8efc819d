//! `owlet nightly`: the whole pipeline. A step that fails never stops the steps after it.

mod folder;
mod handed_over;
mod investigate;
mod records;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Context;
use dashboard_gen::Digest;
use eval_model::suite::Suite;
use eval_model::{FailureKind, History, Record, Row, Trigger};
use evaluator::Origin;
use process::Interrupt;
use publisher::{Judgement, Keeping, Reading};

use self::investigate::Inquiry;
use self::records::Records;
use super::dashboard::{self, Known};
use super::{alert, publish};
use crate::conclude::conclude;
use crate::exit::{Exit, Steps};
use crate::past::{self, DEFAULT_OUT_DIR, Judged, RemoteArgs, Store};
use crate::run_flags::{Chosen, RunFlags};
use crate::{checkout, ci, output, summary, surroundings};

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
    let mut night = Night::new(&args).await?;
    if args.run.dry_run {
        return night.list_jobs().await;
    }
    let _claim = folder::claim(night.out_dir, &night.chosen.suite.name)?;
    let mut steps = Steps::default();

    let store = steps.keep(night.open_store().await);
    let read = match &store {
        Some(Some(store)) => steps.keep(read(store, &night.chosen.suite).await),
        Some(None) => Some(Default::default()),
        None => None,
    };
    let (history, read) = read.unzip();
    let (reading, files) = read.unwrap_or_default();
    let counts = night.keep_own_work_out(history.as_ref()).await;
    let suite = &night.chosen.suite;
    let mut record = match &args.from {
        Some(_) => night.left_by_the_gpu_job(history.as_ref())?,
        None => night.evaluate(history.as_ref()).await?,
    };
    let mut past = history.map(|history| Judged::with(history, suite, &record)).transpose()?;
    steps.judged(conclude(&record, &night.records.latest(), suite, past.as_ref()));
    if night.publishes() && night.was_interrupted(&record) {
        return Ok(steps.exit());
    }

    // The record is safe before the search for its causes starts.
    let store = store.flatten();
    let publish = async |steps: &mut Steps, record: &Record, past: Option<&Judged>| {
        let judgement = past.map(|past| past.judgement(&reading));
        night.publishes()
            && steps.keep(night.publish(store.as_ref(), record, judgement).await).unwrap_or(false)
    };
    let mut is_stored = publish(&mut steps, &record, past.as_ref()).await;
    if let Some(judged) = past.take_if(|_| args.from.is_none() && suite.investigate.is_some()) {
        let interrupt = Interrupt::listen()?;
        let past = past.insert(night.investigate(&mut record, judged, &interrupt).await?);
        if interrupt.is_raised() {
            night.tell_how_to_go_on("The search was stopped. To publish what it found, and alert");
            steps.judged(Exit::Broken);
            return Ok(steps.exit());
        }
        if !record.investigations.is_empty() {
            is_stored = publish(&mut steps, &record, Some(past)).await;
        }
    }
    if !night.publishes() {
        return Ok(steps.exit());
    }
    steps.keep(counts);
    if is_stored {
        publish::tell_if_manual(record.trigger);
    }
    let branch = store.as_ref().map(|store| &store.branch);
    steps.keep(alert::alert(suite, &record, past.as_ref(), branch).await);
    // With no history to show, the old site stays.
    if let Some((store, past)) = store.zip(past) {
        drop(record);
        let known = Known { settings: suite.clone(), past, files };
        steps.keep(night.build_site(&store, known, is_stored).await);
    }
    Ok(steps.exit())
}

/// The suite's recent runs, with what publishing and the site need to know of them.
async fn read(
    store: &Store,
    suite: &Suite,
) -> anyhow::Result<(History, (Reading, Vec<history::Stored<Digest>>))> {
    let reading = store.fetch().await?;
    let (history, files) = past::read_folder_with(&store.results(), suite, Digest::of)?;
    Ok((history, (reading, files)))
}

struct Night<'a> {
    args: &'a Args,
    out_dir: &'a Path,
    chosen: Chosen,
    origin: Origin,
    records: Records,
}

impl<'a> Night<'a> {
    async fn new(args: &'a Args) -> anyhow::Result<Self> {
        let out_dir =
            args.out_dir.as_deref().or(args.from.as_deref()).unwrap_or(Path::new(DEFAULT_OUT_DIR));
        let chosen = args.run.choose();
        let (kind, config) = (&args.run.kind, chosen.config.as_ref());
        let is_local = args.history.remote(config).is_none();
        // In a workflow, the job that publishes need not have checked out the suite's branch.
        let mut origin = match (args.from.is_some() && ci::has_event()) || args.run.dry_run {
            true => kind.origin().await?,
            false => kind.origin_of_night(is_local, config, &chosen.suite).await?,
        };
        if chosen.departs_from_configuration() {
            origin
                .trial
                .push("its matrix or baselines are not those of the configured suite".into());
        }
        let records = Records::of(args.from.as_deref().unwrap_or(out_dir), &chosen.suite.name);
        Ok(Self { args, out_dir, chosen, origin, records })
    }

    /// Makes a trial of a run that others could not repeat, if it may reach their history. That is
    /// an error for a scheduled one, whose nights would otherwise stop unseen.
    async fn keep_own_work_out(&mut self, past: Option<&History>) -> anyhow::Result<()> {
        let (args, config) = (self.args, self.chosen.config.as_ref());
        let may_be_shared = args.history.remote(config).is_some()
            || (args.no_publish && checkout::has_remote().await);
        if !may_be_shared || args.from.is_some() {
            return Ok(());
        }
        let last = past.and_then(|past| past.runs().iter().rfind(|run| run.is_decisive));
        let why = args.run.kind.own_work(&self.origin, config, &self.chosen.suite, last).await;
        let Some(why) = why else { return Ok(()) };
        self.origin.trial.push(why.clone());
        anyhow::ensure!(
            self.origin.trigger != Trigger::Scheduled,
            "this night does not count, because {why}; run it in a clean checkout of what is pushed, \
             or if its checkout is meant to differ, have the scheduler add --trigger scheduled"
        );
        Ok(())
    }

    fn publishes(&self) -> bool {
        !self.args.no_publish && !self.args.run.dry_run && !self.chosen.is_unknown
    }

    fn work_dir(&self) -> PathBuf {
        folder::work_dir(self.out_dir, &self.chosen.suite.name)
    }

    async fn list_jobs(&self) -> anyhow::Result<Exit> {
        let past = match self.open_store().await? {
            Some(store) => store.read(&self.chosen.suite).await?,
            None => History::default(),
        };
        self.args.run.list(&self.chosen, &past, &self.work_dir())
    }

    /// A local history is created only to be published to.
    async fn open_store(&self) -> anyhow::Result<Option<Store>> {
        let (history, config) = (&self.args.history, self.chosen.config.as_ref());
        if !self.publishes() {
            return history.existing(config, self.out_dir).await;
        }
        if history.remote(config).is_none() && ci::is_active() {
            output::warning(
                "with no --remote the history stays on this runner; pass --remote origin to keep it",
            );
        }
        history.open(config, self.out_dir).await.map(Some)
    }

    async fn evaluate(&self, past: Option<&History>) -> anyhow::Result<Record> {
        self.records.make_room()?;
        let file = self.records.latest();
        let mut record =
            self.args.run.run(&self.chosen, &self.origin, past, &self.work_dir(), &file).await?;
        past.map(|past| handed_over::put_last(&mut record, &self.records, past)).transpose()?;
        Ok(record)
    }

    fn left_by_the_gpu_job(&self, past: Option<&History>) -> anyhow::Result<Record> {
        if let Some(fault) = &self.chosen.fault {
            caution!("{fault:#}");
        }
        let (suite, kind) = (&self.chosen.suite, &self.args.run.kind);
        handed_over::record(&self.records, suite, (&self.origin, kind), past)
    }

    /// Whoever pressed Ctrl-C wants Owlet to stop, so this only says how to go on.
    fn was_interrupted(&self, record: &Record) -> bool {
        let is_stop = |row: &Row| row.failure == Some(FailureKind::Interrupted);
        let interrupted = self.args.from.is_none() && record.rows.iter().any(is_stop);
        if interrupted {
            self.tell_how_to_go_on("Nothing was published. To publish this run as it is");
        }
        interrupted
    }

    fn tell_how_to_go_on(&self, purpose: &str) {
        tell!("{purpose}, add --from {}", self.out_dir.display());
    }

    /// Adds what it finds to the record, and to its file. No verdict changes.
    async fn investigate(
        &self,
        record: &mut Record,
        past: Judged,
        interrupt: &Interrupt,
    ) -> anyhow::Result<Judged> {
        let suite = &self.chosen.suite;
        let inquiry = Inquiry {
            suite,
            placement: self.args.run.placement.placement(),
            origin: &self.origin,
            work_dir: &folder::investigation_dir(self.out_dir, &suite.name),
            interrupt,
        };
        record.investigations = inquiry.run(record, &past).await;
        if record.investigations.is_empty() {
            return Ok(past);
        }
        evaluator::conceal::record(
            record,
            &evaluator::conceal::with_suite(surroundings::secrets(), suite),
        );
        summary::causes(&record.investigations);
        // That costs the evidence, but must not cost the alert.
        if let Err(error) = evaluator::files::write_record(&self.records.latest(), record) {
            caution!("{error:#}");
        }
        let mut history = past.history;
        history.note(&record.investigations);
        Judged::of(history, suite)
    }

    /// Publishes the record, and any that an earlier night could not. Says whether it is now on the
    /// branch.
    async fn publish(
        &self,
        store: Option<&Store>,
        record: &Record,
        judgement: Option<Judgement<'_>>,
    ) -> anyhow::Result<bool> {
        let trial = record.trial_reasons();
        if !trial.is_empty() {
            tell!("Not published, because it is a trial: {}", trial.join("; "));
            return Ok(false);
        }
        let (latest, held) = (self.records.latest(), self.records.hold(record)?);
        let store = store
            .with_context(|| format!("{} is not published, and stays on disk", latest.display()))?;
        // Where the suite's settings or what is open are not known, nothing is pruned.
        let amends = !record.investigations.is_empty();
        let keeping = match judgement.filter(|_| self.chosen.fault.is_none()) {
            Some(_) => Keeping { retention: self.chosen.suite.retention, judgement, amends },
            None => Keeping { amends, ..Keeping::EVERYTHING },
        };
        publish::publish(&store.branch, &latest, keeping).await?;
        fs::remove_file(held)?;
        for earlier in self.records.held() {
            // It may be stored already, without its evidence.
            publish::publish(
                &store.branch,
                &earlier,
                Keeping { amends: true, ..Keeping::EVERYTHING },
            )
            .await?;
            fs::remove_file(earlier)?;
        }
        Ok(true)
    }

    async fn build_site(&self, store: &Store, known: Known, is_stored: bool) -> anyhow::Result<()> {
        store.fetch().await?;
        let (unpublished, site) =
            ((!is_stored).then(|| self.records.latest()), self.out_dir.join("site"));
        let page = dashboard::build(
            self.chosen.config.as_ref(),
            &store.folder,
            known,
            unpublished.as_deref(),
            &site,
        )
        .await?;
        say!("Dashboard: {}", page.display());
        Ok(())
    }
}
