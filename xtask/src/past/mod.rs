//! Where the history is kept, and reading it from there.

mod judged;
mod local;
mod named;
mod store;

use std::path::Path;

use eval_model::History;
use eval_model::suite::Suite;
use planner::Config;
use process::Interrupt;
use publisher::Remote;

pub(crate) use self::judged::{Judged, make_newest};
pub(crate) use self::local::DEFAULT_OUT_DIR;
use self::local::Local;
pub(crate) use self::named::stored_run;
pub(crate) use self::store::{Store, is_record_of, read_folder, read_folder_with, results_in};
use crate::checkout;

#[derive(Debug, Clone, Default, clap::Args)]
pub(crate) struct RemoteArgs {
    /// The repository that holds the history: a URL, a path, or a remote's name [default: the
    /// configuration's, else a repository on this machine]
    #[arg(long, value_name = "URL")]
    remote: Option<String>,
    /// The history branch [default: the configuration's, else ci-results]
    #[arg(long, value_name = "NAME")]
    branch: Option<String>,
}

impl RemoteArgs {
    /// None if the history is a repository on this machine.
    pub(crate) fn remote<'a>(&'a self, config: Option<&'a Config>) -> Option<&'a str> {
        self.remote.as_deref().or_else(|| config?.remote.as_deref())
    }

    /// The branch, if the flag names one.
    pub(crate) fn branch(&self) -> Option<&str> {
        self.branch.as_deref()
    }

    /// For a command that cannot do without a remote.
    pub(crate) fn or_origin(&self, config: &Config) -> Self {
        Self {
            remote: Some(self.remote(Some(config)).unwrap_or("origin").to_owned()),
            branch: self.branch.clone(),
        }
    }

    /// Where a clone looks when its own machine has no answer: on `origin`, unless a remote is
    /// named.
    async fn of_clone(&self, config: &Config) -> Option<Self> {
        self.remote(Some(config)).is_none().then_some(())?;
        (checkout::here().await?.remote().await? == "origin").then(|| self.or_origin(config))
    }

    /// The suite's runs there, if there are any.
    pub(crate) async fn read_of_clone(
        &self,
        config: &Config,
        suite: &Suite,
    ) -> anyhow::Result<Option<History>> {
        let Some(origin) = self.of_clone(config).await else { return Ok(None) };
        let branch = origin.open(Some(config), Path::new(DEFAULT_OUT_DIR)).await?.branch;
        let (store, _scratch) = Store::apart(branch)?;
        let history = Some(store.read(suite).await?).filter(|history| !history.runs().is_empty());
        Ok(history.inspect(|_| tell!("Read the branch {} of origin", store.branch.name())))
    }

    /// With no remote, the history is a repository that belongs to `out_dir`, which this creates.
    pub(crate) async fn open(
        &self,
        config: Option<&Config>,
        out_dir: &Path,
    ) -> anyhow::Result<Store> {
        let interrupt = Interrupt::listen()?;
        let remote = match self.remote(config) {
            Some(remote) => Remote::open(remote, checkout::caller(), &interrupt).await?,
            None => {
                let local = Local::of(out_dir).await?;
                let remote = Remote::local(&local.repository, &interrupt)?;
                local.link();
                remote
            }
        };
        let name = self
            .branch()
            .or(config.map(|config| config.branch.as_str()))
            .unwrap_or(planner::DEFAULT_BRANCH);
        Ok(Store { branch: remote.branch(name)?, folder: out_dir.join("history") })
    }

    /// Like [`Self::open`], for readers: none if there is no remote and no nightly has run here.
    pub(crate) async fn existing(
        &self,
        config: Option<&Config>,
        out_dir: &Path,
    ) -> anyhow::Result<Option<Store>> {
        if self.remote(config).is_none() && !Local::of(out_dir).await?.repository.exists() {
            return Ok(None);
        }
        self.open(config, out_dir).await.map(Some)
    }

    /// Like [`Self::existing`], but a clone with no history of its own has `origin`'s.
    pub(crate) async fn here_or_origin(&self, config: &Config) -> anyhow::Result<Option<Store>> {
        let out_dir = Path::new(DEFAULT_OUT_DIR);
        match (self.existing(Some(config), out_dir).await?, self.of_clone(config).await) {
            (None, Some(origin)) => origin.existing(Some(config), out_dir).await,
            (own, _) => Ok(own),
        }
    }

    /// The suite's stored runs; none are stored if there is no history at all.
    pub(crate) async fn read(
        &self,
        config: Option<&Config>,
        suite: &Suite,
    ) -> anyhow::Result<History> {
        match self.existing(config, Path::new(DEFAULT_OUT_DIR)).await? {
            Some(store) => store.read(suite).await,
            None => Ok(History::with_aliases(suite.aliases.clone())),
        }
    }
}
