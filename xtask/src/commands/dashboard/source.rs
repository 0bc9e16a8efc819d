//! Gathers what a site shows, from the history branch or from a folder of records.

use std::path::{Path, PathBuf};

use alerter::Journal;
use dashboard_gen::{CiHealth, Digest, Docs, RunFile, Site, SuiteHistory};
use eval_core::state::SuiteState;
use eval_model::limits::WINDOW_RUNS;
use eval_model::news::News;
use eval_model::suite::Suite;
use eval_model::{History, Record};
use planner::Config;
use publisher::Part;
use tempfile::TempDir;

use crate::past::{DEFAULT_OUT_DIR, Judged, RemoteArgs, Store};
use crate::{ci, settings, surroundings};

const SHOWN_RUNS: usize = 180;

#[derive(clap::Args)]
pub(crate) struct SourceArgs {
    /// Read the records in this folder, and other suites' in its subfolders, in place of the
    /// history branch
    #[arg(long, value_name = "DIR", conflicts_with_all = ["remote", "branch"])]
    results_dir: Option<PathBuf>,
    /// Show the records in this folder as the advisory suite "canary"
    #[arg(long, value_name = "DIR", requires = "results_dir")]
    canary_results_dir: Option<PathBuf>,
    /// How many of each suite's newest runs are shown; 0 for all. Fewer do not change its state
    /// [default: 180; with --results-dir, a longer retention]
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    max_builds: Option<isize>,
    /// The configuration file [default: config/owlet.yaml]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    #[command(flatten)]
    history: RemoteArgs,
}

/// A site whose suites are read, and can still take a run that is not stored.
pub(crate) struct Gathered {
    pub(crate) site: Site,
    pub(crate) suites: Vec<Stored>,
    /// How many runs of a suite are shown; none to go by its retention.
    shown: Option<usize>,
    /// The copy of the branch, if there is one.
    branch_dir: Option<PathBuf>,
    /// Holds that copy, if it has more than the recent runs.
    scratch: Option<TempDir>,
}

/// One suite's runs, each with its file.
pub(crate) struct Stored {
    settings: Suite,
    pub(crate) history: History,
    runs: Vec<RunFile>,
    /// What was made of this history before it was read again.
    state: Option<SuiteState>,
}

/// A suite that has been read and judged already, which the site then need not do again.
pub(crate) struct Known {
    pub(crate) settings: Suite,
    pub(crate) past: Judged,
    /// Of the runs that were stored when it was read.
    pub(crate) files: Vec<history::Stored<Digest>>,
}

impl SourceArgs {
    pub(crate) async fn read(&self) -> anyhow::Result<Gathered> {
        let config = Config::load(self.config.as_deref())?;
        let shown = self.max_builds.map(|most| usize::try_from(most).ok().filter(|&most| most > 0));
        let shown = shown.map(|most| most.unwrap_or(usize::MAX));
        let gathered = match &self.results_dir {
            Some(folder) => self.of_folder(&config, folder)?,
            None => match self.history.existing(Some(&config), Path::new(DEFAULT_OUT_DIR)).await? {
                Some(store) if shown.is_some_and(|shown| shown > WINDOW_RUNS) => {
                    let (store, scratch) = Store::apart(store.branch)?;
                    store.fetch_part(Part::Recent(shown.unwrap_or_default())).await?;
                    let gathered = Gathered::of_branch(Some(&config), &store.folder, None)?;
                    Gathered { scratch: Some(scratch), ..gathered }
                }
                Some(store) => {
                    store.fetch().await?;
                    Gathered::of_branch(Some(&config), &store.folder, None)?
                }
                None => Gathered::new(Some(&config), with_unrun(Some(&config), Vec::new()), None)?,
            },
        };
        let set_aside = gathered.suites.iter().flat_map(|suite| &suite.history.set_aside);
        for aside in set_aside.chain(&gathered.site.ci_health.set_aside) {
            caution!("{} was set aside: {}", aside.file, aside.reason);
        }
        Ok(Gathered { shown: shown.or(gathered.shown), ..gathered })
    }

    fn of_folder(&self, config: &Config, folder: &Path) -> anyhow::Result<Gathered> {
        let results = &crate::past::results_in(folder)?;
        let mut suites = stored_suites(Some(config), results, None)?;
        if let Some(folder) = &self.canary_results_dir {
            suites.retain(|suite| suite.settings.name != history::CANARY);
            let settings = Suite { advisory: true, ..settings_of(Some(config), history::CANARY) };
            let read = history::read_own_folder(folder, &settings, Digest::of)?;
            suites.push(Stored::new(settings, read));
        }
        if suites.is_empty() {
            caution!("{} holds no records, so the site is empty", folder.display());
        }
        Gathered::new(Some(config), suites, history::branch_root(results).as_deref())
    }
}

impl Gathered {
    fn new(
        config: Option<&Config>,
        suites: Vec<Stored>,
        branch_dir: Option<&Path>,
    ) -> anyhow::Result<Self> {
        let news = |suite: &Stored| Some(stored_news(branch_dir?, &suite.settings.name));
        let site = Site {
            news: suites.iter().filter_map(news).flatten().collect(),
            title: config.and_then(|config| config.title.clone()),
            repo_url: ci::repo_url(),
            docs: config
                .and_then(|config| config.docs.clone())
                .map_or(Docs::Project(".".into()), Docs::Folder),
            ci_health: branch_dir.map(CiHealth::read).transpose()?.unwrap_or_default(),
            ..Site::empty(surroundings::now()?)
        };
        Ok(Self {
            site,
            suites,
            shown: None,
            branch_dir: branch_dir.map(Path::to_owned),
            scratch: None,
        })
    }

    pub(super) fn of_branch(
        config: Option<&Config>,
        branch_dir: &Path,
        known: Option<Known>,
    ) -> anyhow::Result<Self> {
        let stored = stored_suites(config, &branch_dir.join("results"), known)?;
        Ok(Self {
            shown: Some(SHOWN_RUNS),
            ..Self::new(config, with_unrun(config, stored), Some(branch_dir))?
        })
    }

    /// The suite with this name, which is added if there is none.
    pub(super) fn suite_of(&mut self, config: Option<&Config>, name: &str) -> &mut Stored {
        let known = self.suites.iter().position(|suite| suite.settings.name == name);
        let at = known.unwrap_or_else(|| {
            self.suites.push(Stored::unrun(config, name));
            self.suites.len() - 1
        });
        &mut self.suites[at]
    }

    /// Builds the site, and returns its state in words.
    pub(crate) async fn build(mut self, out_dir: &Path) -> anyhow::Result<&'static str> {
        let newest =
            self.suites.iter().flat_map(|suite| suite.history.runs().iter().rev().take(10));
        let tested: Vec<_> = newest.filter_map(|run| run.run.commit.as_deref()).take(200).collect();
        self.site.tags = super::tags::of_checkout(&tested).await;
        for Stored { settings, history, runs, state } in self.suites {
            let shown =
                self.shown.unwrap_or(settings.retention.runs.unwrap_or_default().max(SHOWN_RUNS));
            let Judged { history, state } = match state.filter(|state| state.holds_for(&history)) {
                Some(state) => Judged { history, state },
                None => Judged::of(history, &settings)?,
            };
            if let Some(run) = &state.future_run {
                let (name, date) = (&settings.name, run.date());
                caution!("the newest run of {name} is dated {date}; check its machine's clock");
            }
            let summary =
                self.branch_dir.as_ref().map(|root| history::read_summary(root, &settings.name));
            let suite = SuiteHistory::new(
                settings,
                state,
                history,
                runs,
                shown,
                summary.unwrap_or_default(),
            );
            self.site.suites.push(suite);
        }
        let state = dashboard_gen::build(&self.site, out_dir)?;
        drop(self.scratch);
        // Freeing a long history takes a while, and nothing need wait for that.
        std::thread::spawn(|| drop(self.site));
        Ok(state)
    }
}

impl Stored {
    fn new(settings: Suite, (history, stored): (History, Vec<history::Stored<Digest>>)) -> Self {
        let file = |history::Stored { path, digest, is_valid_json }| RunFile {
            path,
            digest,
            is_valid_json,
        };
        let runs = stored.into_iter().map(file).collect();
        Self { settings, history, runs, state: None }
    }

    /// The suite as it now is in `results`. It is only read again if that has more than the newest
    /// of its runs.
    fn of_known(
        Known { settings, past, mut files }: Known,
        results: &Path,
    ) -> anyhow::Result<Self> {
        let Judged { mut history, state } = past;
        let present = history::files(results, &settings.name)?;
        let added = history.latest().filter(|_| history.runs().len() == files.len() + 1);
        if let Some((record, newest)) =
            added.zip(present.last().filter(|it| history::is_newest_of(it, &history)))
        {
            let (path, digest) = (newest.clone(), Digest::of(record));
            files.push(history::Stored { path, digest, is_valid_json: false });
        }
        let paths: Vec<_> = files.iter().map(|file| file.path.clone()).collect();
        let read = if files.len() == history.runs().len()
            && !present.is_empty()
            && paths.ends_with(&present)
        {
            history.keep_newest(present.len());
            files.drain(..files.len() - present.len());
            (history, files)
        } else {
            drop(history);
            history::read_with(results, &settings, Digest::of)?
        };
        Ok(Self { state: Some(state), ..Self::new(settings, read) })
    }

    fn unrun(config: Option<&Config>, name: &str) -> Self {
        let settings = settings_of(config, name);
        let history = History::with_aliases(settings.aliases.clone());
        Self::new(settings, (history, Vec::new()))
    }

    /// Shows a record that is not stored, from the file `path`, as the newest run.
    pub(crate) fn push(&mut self, record: Record, path: PathBuf) {
        let digest = Digest::of(&record);
        self.history.push(record);
        if self.history.runs().len() > self.runs.len() {
            self.runs.push(RunFile { path, digest, is_valid_json: false });
        }
    }
}

fn stored_suites(
    config: Option<&Config>,
    results: &Path,
    mut known: Option<Known>,
) -> anyhow::Result<Vec<Stored>> {
    let configured = config.map(Config::suite_names).unwrap_or_default();
    let read = |name: String| {
        let settings = settings_of(config, &name);
        let mut suite = match known.take_if(|known| known.settings.name == name) {
            Some(known) => Stored::of_known(Known { settings, ..known }, results)?,
            None => {
                let read = history::read_with(results, &settings, Digest::of)?;
                Stored::new(settings, read)
            }
        };
        if !configured.contains(&name) {
            suite.settings.advisory = name == history::CANARY
                || suite.history.latest().is_some_and(|record| record.advisory);
        }
        Ok(suite)
    };
    history::suites(results)?.into_iter().map(read).collect()
}

/// A file that cannot be read costs only its entries in the feed.
fn stored_news(branch_dir: &Path, suite: &str) -> Vec<News> {
    let file = std::fs::read(branch_dir.join(Journal::path_of(suite))).ok();
    let journal = Journal::read(suite, file.as_deref());
    let journal = journal.inspect_err(|why| caution!("the feed lacks the news of {suite}: {why}"));
    journal.into_iter().flat_map(Journal::into_news).collect()
}

/// The configured suites in their order, and then any other that is stored.
fn with_unrun(config: Option<&Config>, mut suites: Vec<Stored>) -> Vec<Stored> {
    let configured = config.map(Config::suite_names).unwrap_or_default();
    let unrun: Vec<_> = configured
        .iter()
        .filter(|name| suites.iter().all(|suite| suite.settings.name != **name))
        .collect();
    suites.extend(unrun.into_iter().map(|name| Stored::unrun(config, name)));
    suites.sort_by_key(|suite| {
        configured.iter().position(|name| *name == suite.settings.name).unwrap_or(usize::MAX)
    });
    suites
}

fn settings_of(config: Option<&Config>, name: &str) -> Suite {
    config.map_or_else(|| Suite::named(name), |config| settings::suite_of_records(config, name))
}
