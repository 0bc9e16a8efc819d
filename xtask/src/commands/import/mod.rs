//! `owlet import`.

mod record;

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::Context;
use eval_model::numbers::count;
use eval_model::open::Open;
use eval_model::suite::Suite;
use eval_model::{History, Record, names};
use evaluator::{conceal, files};
use harvester::import::{self, PastRun};
use planner::{Config, Overrides};
use process::Interrupt;
use publisher::{Branch, Keeping};

use crate::exit::{self, Exit};
use crate::past::{DEFAULT_OUT_DIR, Judged, RemoteArgs};
use crate::{settings, surroundings};

/// Turn mlir-aie's and aorta's stored runs into records
///
/// It reads mlir-aie's runs/<id>.json, and the folders of aorta's sanitizer nightly. A run that is
/// already there is left as it is, so the command can be repeated.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  owlet import gh-pages/kernel-checks --remote origin
  owlet import dashboard/runs --baselines verdict_baselines.json --results-dir results")]
pub(crate) struct Args {
    /// Runs, or folders that hold them at any depth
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
    /// The suite that gets the runs [default: kernels-<npu>, the component check's name, or
    /// sanitizers]
    #[arg(long, value_name = "NAME")]
    suite: Option<String>,
    /// The entry that gets the measurements [default: timing, the component check's name, or
    /// sanitizers]
    #[arg(long, value_name = "NAME")]
    entry: Option<String>,
    /// What the sanitizer reports had to say [default: the suite's baselines]
    #[arg(long, value_name = "FILE")]
    baselines: Option<PathBuf>,
    /// The configuration file [default: config/owlet.yaml]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
}

pub(crate) async fn run(args: Args) -> anyhow::Result<Exit> {
    if let Some(entry) = &args.entry {
        names::check_entry(entry).map_err(anyhow::Error::msg)?;
    }
    let config = Config::load(args.config.as_deref())?;
    let sources =
        args.paths.iter().map(|path| import::find(path)).collect::<Result<Vec<_>, _>>()?.concat();
    let scratch = tempfile::tempdir().context("cannot create a temporary folder")?;
    let interrupt = Interrupt::listen()?;

    let (stored, drafts, branch) = match &args.results_dir {
        Some(folder) => (folder.clone(), folder.clone(), None),
        None => {
            let store = args.history.open(Some(&config), &args.out_dir).await?;
            store.fetch().await?;
            (store.folder.join("results"), scratch.path().to_owned(), Some(store.branch))
        }
    };
    let mut importer =
        Importer { args: &args, config, stored, drafts, branch, suites: BTreeMap::new() };

    let mut status = Exit::Success;
    for source in &sources {
        anyhow::ensure!(
            !interrupt.is_raised(),
            "interrupted; run the command again to import the rest"
        );
        // One damaged run must not keep the others out.
        match import::read(source) {
            Ok(run) => importer.take(run, source).await?,
            Err(error) => status = exit::reported(Err(error.into())),
        }
    }
    for (name, Target { added, present, .. }) in &importer.suites {
        say!("{name}: imported {}, {present} already there", count(*added, "run"));
    }
    Ok(status)
}

struct Importer<'a> {
    args: &'a Args,
    config: Config,
    /// The results folder with the runs that are already there.
    stored: PathBuf,
    /// Where new records are written.
    drafts: PathBuf,
    branch: Option<Branch>,
    suites: BTreeMap<String, Target>,
}

struct Target {
    suite: Suite,
    /// The suite that the first run would have had without `--suite`.
    origin: String,
    ids: HashSet<String>,
    /// What was open before the import, which must outlive the runs that it pushes out.
    open: Open,
    added: usize,
    present: usize,
}

impl Importer<'_> {
    async fn take(&mut self, mut run: PastRun, source: &Path) -> anyhow::Result<()> {
        let name = self.args.suite.clone().unwrap_or_else(|| names::slug(&run.suite));
        let mut target = match self.suites.remove(&name) {
            Some(target) => target,
            None => self.target(&name, &run)?,
        };
        // The targets of one workflow run share its id, so the second would be taken for a repeat.
        anyhow::ensure!(
            target.origin == run.suite,
            "{} is a run of {}, but the suite {name} already got those of {}; import each with its own --suite",
            source.display(),
            run.suite,
            target.origin
        );
        if let Some((entry, (measured, _))) = self.args.entry.as_ref().zip(run.entries.last_mut()) {
            measured.clone_from(entry);
        }
        if target.ids.insert(names::slug(&run.id)) {
            let added = self.store(record::of(run, &target.suite), &target).await?;
            target.added += usize::from(added);
        } else {
            target.present += 1;
        }
        self.suites.insert(name, target);
        Ok(())
    }

    fn target(&self, name: &str, first: &PastRun) -> anyhow::Result<Target> {
        anyhow::ensure!(
            names::is_safe(name),
            "a suite's name holds only letters, digits, `.`, `_` and `-`: {name:?}"
        );
        let mut suite = settings::suite_of_records(&self.config, name);
        // Today's bounds say nothing about past timings, but a positive control must be known as
        // one.
        if first.gate.is_some() {
            suite.baselines = match &self.args.baselines {
                Some(path) => planner::read_baselines(path)?,
                None if self.config.suite_names().contains(&suite.name) => {
                    self.config.suite(Some(name), &Overrides::default())?.baselines
                }
                None => Default::default(),
            };
            suite.baselines.retain(|_, baseline| baseline.sanitizer.is_some());
            suite.baselines.values_mut().for_each(|baseline| baseline.metrics.clear());
        }
        let history = if self.stored.exists() {
            history::read(&self.stored, &suite)?
        } else {
            History::default()
        };
        let Judged { history, state } = Judged::of(history, &suite)?;
        let ids = history.runs().iter().map(|run| run.run.id.clone()).collect();
        Ok(Target {
            suite,
            origin: first.suite.clone(),
            ids,
            open: state.open,
            added: 0,
            present: 0,
        })
    }

    /// False if the suite's retention has no room for a run so old.
    async fn store(
        &self,
        mut record: Record,
        Target { suite, open, .. }: &Target,
    ) -> anyhow::Result<bool> {
        let subfolder = if suite.name == names::DEFAULT_SUITE { "" } else { &suite.name };
        let file =
            self.drafts.join(subfolder).join(format!("{}-{}.json", record.date(), record.run_id));
        keep_reports(&mut record, &file)?;
        files::write_record(&file, &record)?;
        let Some(branch) = &self.branch else { return Ok(true) };
        let published = branch
            .publish(
                &file,
                Keeping { retention: suite.retention, open: Some(open) },
                surroundings::now()?,
            )
            .await?;
        published.left_out.iter().for_each(|why| caution!("a report was not published: {why}"));
        let added = published.stored != publisher::Stored::TooOld;
        if added {
            tell!("Published {}", published.path);
        } else {
            let id = &record.run_id;
            caution!("run {id} is too old for the `retention` of {}; raise it", suite.name);
        }
        Ok(added)
    }
}

/// Copies each row's files beside the record, as `<cell>/<file name>`.
fn keep_reports(record: &mut Record, record_file: &Path) -> anyhow::Result<()> {
    let folder = record_file.with_file_name(record.files_dir());
    for row in &mut record.rows {
        for file in &mut row.files {
            let name = Path::new(file).file_name().unwrap_or_default().to_string_lossy();
            let kept = format!("{}/{name}", names::slug(row.cell.as_deref().unwrap_or_default()));
            files::write_whole(
                &folder.join(&kept),
                conceal::content(Path::new(file), &surroundings::secrets())?,
            )?;
            *file = kept;
        }
    }
    Ok(())
}
