//! Gathers what a site shows, from the history branch or from a folder of records.

use std::path::{Path, PathBuf};

use dashboard_gen::{CiHealth, Digest, Docs, RunFile, Site, SuiteHistory};
use eval_core::pipeline::liveness;
use eval_model::suite::{Retention, Suite};
use eval_model::{History, Record};
use planner::Config;

use crate::past::{DEFAULT_OUT_DIR, RemoteArgs};
use crate::{clock, output, settings};

#[derive(clap::Args)]
pub(crate) struct SourceArgs {
    /// Read the records in this folder, and other suites' in its subfolders, in place of the history branch
    #[arg(long, value_name = "DIR", conflicts_with_all = ["remote", "branch"])]
    results_dir: Option<PathBuf>,
    /// Show the records in this folder as the advisory suite "canary"
    #[arg(long, value_name = "DIR", requires = "results_dir")]
    canary_results_dir: Option<PathBuf>,
    /// How many of each suite's newest runs are read; 0 for all. Lasting changes and first bad runs are
    /// found among these only [default: 180, or a longer retention]
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    max_builds: Option<isize>,
    /// The configuration file [default: config/owlet.yaml]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    #[command(flatten)]
    history: RemoteArgs,
}

impl SourceArgs {
    pub(crate) async fn read(&self) -> anyhow::Result<Site> {
        let config = Config::load(self.config.as_deref())?;
        let max_runs = self.max_builds.map(|most| usize::try_from(most).unwrap_or_default());
        let site = match &self.results_dir {
            Some(folder) => self.of_folder(&config, folder, max_runs)?,
            None => match self.history.existing(Some(&config), Path::new(DEFAULT_OUT_DIR)).await? {
                Some(store) => {
                    store.fetch().await?;
                    of_branch(Some(&config), &store.folder, max_runs)?
                }
                None => site(Some(&config), unrun_suites(Some(&config)))?,
            },
        };
        for aside in site.set_aside() {
            output::warning(format_args!("{} was set aside: {}", aside.file, aside.reason));
        }
        for suite in &site.suites {
            if let Some(run) = liveness::from_the_future(suite.history.runs(), site.now) {
                let (name, date) = (&suite.settings.name, run.run.date());
                output::warning(format_args!(
                    "a run of {name} is dated {date} and hides newer ones; remove its record"
                ));
            }
        }
        Ok(site)
    }

    fn of_folder(&self, config: &Config, folder: &Path, max_runs: Option<usize>) -> anyhow::Result<Site> {
        let results = &crate::past::results_in(folder)?;
        let mut suites = stored_suites(Some(config), results, max_runs)?;
        if let Some(folder) = &self.canary_results_dir {
            suites.retain(|suite| suite.settings.name != history::CANARY);
            let settings = Suite { advisory: true, ..settings_of(Some(config), history::CANARY) };
            let read = history::read_own_folder(folder, &settings, shown_runs(&settings, max_runs), Digest::of)?;
            suites.push(with_settings(settings, read));
        }
        if suites.is_empty() {
            output::warning(format_args!("{} holds no records, so the site is empty", folder.display()));
        }
        let ci_health =
            if results.ends_with("results") { CiHealth::read(&results.join(".."))? } else { CiHealth::default() };
        Ok(Site { ci_health, ..site(Some(config), suites)? })
    }
}

/// The configured suites in their order, and then any other that the branch holds.
pub(super) fn of_branch(config: Option<&Config>, branch_dir: &Path, max_runs: Option<usize>) -> anyhow::Result<Site> {
    let results = branch_dir.join("results");
    let mut suites = if results.exists() { stored_suites(config, &results, max_runs)? } else { Vec::new() };
    let configured = config.map(Config::suite_names).unwrap_or_default();
    let unrun: Vec<_> =
        configured.iter().filter(|name| suites.iter().all(|suite| suite.settings.name != **name)).collect();
    suites.extend(unrun.into_iter().map(|name| unrun_suite(config, name)));
    suites.sort_by_key(|suite| configured.iter().position(|name| *name == suite.settings.name).unwrap_or(usize::MAX));
    Ok(Site { ci_health: CiHealth::read(branch_dir)?, ..site(config, suites)? })
}

/// The part of the site that a record belongs to, which is added if there is none.
pub(super) fn suite_of<'a>(site: &'a mut Site, config: Option<&Config>, record: &Record) -> &'a mut SuiteHistory {
    let known = site.suites.iter().position(|suite| suite.settings.name == record.suite);
    let at = known.unwrap_or_else(|| {
        site.suites.push(unrun_suite(config, &record.suite));
        site.suites.len() - 1
    });
    &mut site.suites[at]
}

fn site(config: Option<&Config>, suites: Vec<SuiteHistory>) -> anyhow::Result<Site> {
    let variable = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
    let repository = variable("GITHUB_SERVER_URL").zip(variable("GITHUB_REPOSITORY"));
    Ok(Site {
        title: config.and_then(|config| config.title.clone()),
        repo_url: repository.map(|(server, repository)| format!("{server}/{repository}")),
        docs: config.and_then(|config| config.docs.clone()).map_or(Docs::Project(".".into()), Docs::Folder),
        suites,
        ..Site::empty(clock::now()?)
    })
}

fn stored_suites(
    config: Option<&Config>,
    results: &Path,
    max_runs: Option<usize>,
) -> anyhow::Result<Vec<SuiteHistory>> {
    let configured = config.map(Config::suite_names).unwrap_or_default();
    let read = |name: String| {
        let settings = settings_of(config, &name);
        let read = history::read_with(results, &settings, shown_runs(&settings, max_runs), Digest::of)?;
        let mut suite = with_settings(settings, read);
        if !configured.contains(&name) {
            suite.settings.advisory =
                name == history::CANARY || suite.history.latest().is_some_and(|record| record.advisory);
        }
        Ok(suite)
    };
    history::suites(results)?.into_iter().map(read).collect()
}

fn shown_runs(settings: &Suite, max_runs: Option<usize>) -> usize {
    max_runs.unwrap_or(settings.retention.runs.max(Retention::default().runs))
}

fn with_settings(settings: Suite, (history, stored): (History, Vec<history::Stored<Digest>>)) -> SuiteHistory {
    let runs = stored.into_iter().map(|run| RunFile { path: run.path, digest: run.digest }).collect();
    SuiteHistory { settings, history, runs }
}

fn unrun_suites(config: Option<&Config>) -> Vec<SuiteHistory> {
    config.into_iter().flat_map(Config::suite_names).map(|name| unrun_suite(config, &name)).collect()
}

fn unrun_suite(config: Option<&Config>, name: &str) -> SuiteHistory {
    let settings = settings_of(config, name);
    SuiteHistory { history: History::with_aliases(settings.aliases.clone()), settings, runs: Vec::new() }
}

fn settings_of(config: Option<&Config>, name: &str) -> Suite {
    config.map_or_else(|| Suite::named(name), |config| settings::suite_of_records(config, name))
}
