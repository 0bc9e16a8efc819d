//! `owlet import`.

mod names;
mod old_steps;
mod record;
mod target;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use eval_model::numbers::count;
use harvester::import::{Naming, Past, Sources};
use planner::Config;
use process::Interrupt;
use publisher::{Batch, Keeping, Part, Reading, Stored};

use self::target::Target;
use crate::exit::{self, Exit};
use crate::past::{DEFAULT_OUT_DIR, Judged, RemoteArgs, Store};
use crate::surroundings;

const PROGRESS_EVERY: Duration = Duration::from_secs(2);

/// Turn the runs that another tool has stored into records
///
/// It reads github-action-benchmark's data.js, asv's results folder, the CSV of `owlet export`,
/// mlir-aie's runs/<id>.json and history/<metric>.json, and the folders of aorta's sanitizer
/// nightly. All go into one commit. A run that is already there is left as it is, so the command
/// can be repeated. A lasting regression that began over 30 days ago is written to the suite's
/// acknowledgements.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  owlet import gh-pages/dev/bench/data.js --remote origin
  owlet import .asv/results --only gpu-node --suite nightly --remote origin
  owlet import dashboard/runs --baselines verdict_baselines.json --results-dir results")]
pub(crate) struct Args {
    /// Files of runs, or folders that hold them at any depth
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    history: RemoteArgs,
    /// The folder of `nightly`, which holds the history when there is no remote
    #[arg(long, value_name = "DIR", default_value = DEFAULT_OUT_DIR)]
    out_dir: PathBuf,
    /// Write the records to this folder, for `dashboard` and `changes`, in place of the history
    #[arg(long, value_name = "DIR", conflicts_with_all = ["remote", "branch", "out_dir"])]
    results_dir: Option<PathBuf>,
    /// The suite that gets the runs [default: the one that the source names; for a data.js with one
    /// group, or asv with one machine, the default suite]
    #[arg(long, value_name = "NAME")]
    suite: Option<String>,
    /// The entry that gets the measurements [default: the one that has cells of these names, or the
    /// one that the source names]
    #[arg(long, value_name = "NAME")]
    entry: Option<String>,
    /// Only this group of a data.js, machine of asv, or suite of a CSV file
    #[arg(long, value_name = "NAME")]
    only: Option<String>,
    /// What the sanitizer reports had to say [default: the suite's baselines]
    #[arg(long, value_name = "FILE")]
    baselines: Option<PathBuf>,
    /// The configuration file [default: config/owlet.yaml]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
}

pub(crate) async fn run(args: Args) -> anyhow::Result<Exit> {
    if let Some(entry) = &args.entry {
        eval_model::names::check_entry(entry).map_err(anyhow::Error::msg)?;
    }
    let (config, interrupt) = (Config::load(args.config.as_deref())?, Interrupt::listen()?);
    let sources = Sources::find(&args.paths)?;
    let (results, reading, store) = match &args.results_dir {
        Some(folder) => (folder.clone(), Reading::default(), None),
        None => {
            let branch = args.history.open(Some(&config), &args.out_dir).await?.branch;
            let (store, scratch) = Store::apart(branch)?;
            let is_judged =
                |path: &str| path.starts_with("results/") || path.starts_with("findings/");
            let reading = store.fetch_part(Part::Chosen(&is_judged)).await?;
            (store.results(), reading, Some((store, scratch)))
        }
    };
    let mut importer = Importer {
        args: &args,
        config: &config,
        results: &results,
        targets: BTreeMap::new(),
        passed_over: BTreeSet::new(),
    };
    let status = importer.take_all(&sources, &interrupt)?;
    let Importer { targets, passed_over, .. } = importer;
    if let Some(only) = args.only.as_ref().filter(|_| targets.is_empty() && !passed_over.is_empty())
    {
        anyhow::bail!(
            "there is no {only:?} to import; choose one of: {}",
            Vec::from_iter(passed_over).join(", ")
        );
    }

    let mut judged = Vec::new();
    for target in targets.values() {
        tell!("Judging the history of {}", target.suite.name);
        let past = Judged::of(history::read(&results, &target.suite)?, &target.suite)?;
        // Before the commit, so that no night can find the runs without them.
        old_steps::acknowledge(target, &past)?;
        judged.push(past);
    }
    let mut too_old = BTreeSet::new();
    if let Some((store, _)) = &store {
        anyhow::ensure!(!interrupt.is_raised(), INTERRUPTED);
        too_old = publish(store, &reading, targets.values().zip(&judged)).await?;
    }
    for (name, target) in &targets {
        let pruned = target.files.iter().filter(|file| too_old.contains(*file)).count();
        say!(
            "{name}: imported {}, {} already there",
            count(target.files.len() - pruned, "run"),
            target.present
        );
        if pruned > 0 {
            caution!(
                "the `retention` of {name} has no room for {}; raise it, and import again",
                count(pruned, "older run")
            );
        }
        target.advise();
    }
    Ok(status)
}

const INTERRUPTED: &str = "interrupted; run the command again to import the rest";

/// Returns the files that retention had no room for.
async fn publish<'a>(
    store: &Store,
    reading: &'a Reading,
    suites: impl Iterator<Item = (&'a Target, &'a Judged)>,
) -> anyhow::Result<BTreeSet<PathBuf>> {
    let batch = |(target, past): (&'a Target, &'a Judged)| {
        let (retention, judgement) = (target.suite.retention, Some(past.judgement(reading)));
        Batch { files: &target.files, keeping: Keeping { retention, judgement, amends: false } }
    };
    let batches: Vec<_> = suites.map(batch).collect();
    let files: Vec<_> = batches.iter().flat_map(|batch| batch.files).collect();
    if !files.is_empty() {
        let (name, remote) = (store.branch.name(), store.branch.remote());
        tell!("Publishing {} on the branch {name} of {remote}", count(files.len(), "run"));
    }
    let published = store.branch.publish_all(&batches, surroundings::now()?).await?;
    published
        .iter()
        .flat_map(|it| &it.left_out)
        .for_each(|why| caution!("a report was not published: {why}"));
    let too_old = files.into_iter().zip(published).filter(|(_, it)| it.stored == Stored::TooOld);
    Ok(too_old.map(|(file, _)| file.clone()).collect())
}

struct Importer<'a> {
    args: &'a Args,
    config: &'a Config,
    /// It has the runs that are already there, and gets the new ones.
    results: &'a Path,
    targets: BTreeMap<String, Target>,
    /// What `--only` left out.
    passed_over: BTreeSet<String>,
}

impl Importer<'_> {
    fn take_all(&mut self, sources: &Sources, interrupt: &Interrupt) -> anyhow::Result<Exit> {
        let (mut status, mut runs, mut told) = (Exit::Success, 0, Instant::now());
        tell!("Reading {}", count(sources.count(), "file"));
        let mut taken = Ok(());
        sources.read(|past, source| {
            match past {
                _ if interrupt.is_raised() => taken = Err(anyhow::anyhow!(INTERRUPTED)),
                Ok(past) => (taken, runs) = (self.take(past, source), runs + 1),
                // One damaged run must not keep the others out.
                Err(error) => status = exit::reported(Err(error.into())),
            }
            if told.elapsed() > PROGRESS_EVERY {
                told = Instant::now();
                tell!("Read {} so far, now in {}", count(runs, "run"), source.display());
            }
            taken.is_ok()
        });
        taken?;
        tell!("Read {}", count(runs, "run"));
        Ok(status)
    }

    fn take(&mut self, past: Past, source: &Path) -> anyhow::Result<()> {
        let (origin, is_alone) = match &past {
            Past::Run(run) => (&run.suite, run.naming == Naming::Unknown { is_alone: true }),
            Past::Judged(record) => (&record.suite, false),
        };
        if self.args.only.as_ref().is_some_and(|only| only != origin) {
            self.passed_over.insert(origin.clone());
            return Ok(());
        }
        let name = match &self.args.suite {
            Some(name) => name.clone(),
            None if is_alone => {
                self.config.default_suite().unwrap_or(eval_model::names::DEFAULT_SUITE.to_owned())
            }
            None => names::of_suite(origin),
        };
        if !self.targets.contains_key(&name) {
            let target = Target::open(&name, self.config, self.results)?;
            self.targets.insert(name.clone(), target);
        }
        let target = self.targets.get_mut(&name).expect("it has just been added");
        target.claim(&past, source)?;
        match past {
            Past::Run(run) => {
                if run.gate.is_some() {
                    target.expect_verdicts(self.config, self.args.baselines.as_deref())?;
                }
                target.add_run(run, self.args.entry.as_deref())
            }
            Past::Judged(record) => target.add_record(record, self.args.entry.as_deref()),
        }
    }
}
