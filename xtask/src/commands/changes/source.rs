//! Where `changes`, `acknowledge` and `bisect` find a suite's history.

use std::path::{Path, PathBuf};

use anyhow::{anyhow, bail};
use eval_model::suite::Suite;
use eval_model::{History, names};
use planner::Config;

use crate::past::{self, Judged, RemoteArgs};

#[derive(clap::Args)]
#[command(next_help_heading = "Which history")]
pub(crate) struct Source {
    /// A folder of records, in place of the history branch
    #[arg(long, value_name = "DIR", conflicts_with_all = ["remote", "branch"])]
    results_dir: Option<PathBuf>,
    #[command(flatten)]
    stored: RemoteArgs,
}

impl Source {
    /// The suite that is meant: the one asked for, or else a folder's only one, or else the
    /// default.
    pub(crate) fn suite_name(&self, config: &Config, asked: Option<&str>) -> String {
        let only_stored = || Some(self.stored_suites()).filter(|suites| suites.len() == 1)?.pop();
        let name = asked.map(str::to_owned).or_else(only_stored).or_else(|| config.default_suite());
        name.unwrap_or_else(|| names::DEFAULT_SUITE.to_owned())
    }

    fn stored_suites(&self) -> Vec<String> {
        self.results_dir
            .as_deref()
            .and_then(|folder| history::suites(&past::results_in(folder).ok()?).ok())
            .unwrap_or_default()
    }

    /// The flags that name this history again.
    pub(super) fn flags(&self) -> [Option<(&'static str, String)>; 2] {
        // An address may hold a password.
        let remote = self
            .stored
            .remote(None)
            .map(|remote| if remote.contains('@') { "REMOTE" } else { remote });
        let folder =
            self.results_dir.as_ref().map(|folder| ("--results-dir", folder.display().to_string()));
        let branch = self.stored.branch().map(|branch| ("--branch", branch.to_owned()));
        [folder.or(remote.map(|remote| ("--remote", remote.to_owned()))), branch]
    }

    /// A history without a run is an error, so that a wrong path never reads as "nothing changed".
    pub(crate) async fn read(&self, config: &Config, suite: &Suite) -> anyhow::Result<Judged> {
        self.find(config, suite, Ok).await
    }

    /// What `look` finds in the history. If none is named, a clone asks its own machine's and then
    /// its `origin`'s, as the commands in an issue name none.
    pub(crate) async fn find<T>(
        &self,
        config: &Config,
        suite: &Suite,
        look: impl Fn(Judged) -> anyhow::Result<T>,
    ) -> anyhow::Result<T> {
        let look = |history| look(Judged::of(history, suite)?);
        if let Some(folder) = &self.results_dir {
            return look(self.in_folder(folder, suite)?);
        }
        let history = self.stored.read(Some(config), suite).await?;
        let missed = match (!history.runs().is_empty()).then(|| look(history)) {
            Some(Ok(found)) => return Ok(found),
            Some(Err(missed)) => missed,
            None => anyhow!(
                "the history holds no run of the suite {}; name another with --results-dir, --remote or --suite, \
                 or run `owlet nightly` first",
                suite.name
            ),
        };
        let shared = self.stored.read_of_clone(config, suite).await;
        shared.inspect_err(|error| caution!("{error:#}")).ok().flatten().map_or(Err(missed), look)
    }

    fn in_folder(&self, folder: &Path, suite: &Suite) -> anyhow::Result<History> {
        let name = &suite.name;
        let history = past::read_folder(folder, suite)?;
        if history.runs().is_empty() {
            let others: Vec<String> =
                self.stored_suites().into_iter().filter(|other| other != name).collect();
            let remedy = match others.as_slice() {
                [] => "name the folder that holds the <date>.json records".to_owned(),
                _ => format!("choose one with --suite: {}", others.join(", ")),
            };
            bail!("{} holds no run of the suite {name}; {remedy}", folder.display());
        }
        Ok(history)
    }
}
