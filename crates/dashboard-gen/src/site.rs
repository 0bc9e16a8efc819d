//! What a site is built from.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use eval_core::state::SuiteState;
use eval_model::news::News;
use eval_model::suite::Suite;
use eval_model::summary::Year;
use eval_model::{History, SetAside, Timestamp};

use crate::digest::Digest;
use crate::layout::CHARTED_RUNS;
use crate::long_view::LongView;
use crate::snapshots::CiHealth;
use crate::tags::Tag;

/// Everything that a site shows.
pub struct Site {
    pub title: Option<String>,
    /// The time of the build, by which a suite is late.
    pub now: Timestamp,
    /// For links to commits and sources, where a record names no repository.
    pub repo_url: Option<String>,
    /// Shown at the top of every page, as when the data is synthetic.
    pub notice: Option<String>,
    pub suites: Vec<SuiteHistory>,
    /// For the feed. Each suite's is oldest first.
    pub news: Vec<News>,
    /// The project's tags.
    pub tags: Vec<Tag>,
    pub ci_health: CiHealth,
    pub docs: Docs,
}

impl Site {
    /// A site without suites, CI health or the project's own docs.
    pub fn empty(now: Timestamp) -> Self {
        let (ci_health, docs) = (CiHealth::default(), Docs::BuiltIn);
        let (suites, news, tags) = (Vec::new(), Vec::new(), Vec::new());
        Self { title: None, now, repo_url: None, notice: None, suites, news, tags, ci_health, docs }
    }

    /// Every stored file that could not be used.
    pub(crate) fn set_aside(&self) -> impl Iterator<Item = &SetAside> {
        let of_suites = self.suites.iter().flat_map(|suite| &suite.history.set_aside);
        of_suites.chain(&self.ci_health.set_aside)
    }

    pub(crate) fn title(&self) -> &str {
        self.title.as_deref().unwrap_or("Nightly results")
    }
}

/// A suite, its state, and as much of its past as is shown.
pub struct SuiteHistory {
    pub(crate) settings: Suite,
    pub(crate) state: SuiteState,
    pub(crate) history: History,
    /// One for each run of `history`.
    pub(crate) runs: Vec<RunFile>,
    pub(crate) long_view: LongView,
}

impl SuiteHistory {
    /// `state` is that of the whole `history`, of which only the newest `shown` runs get pages.
    /// `summary` holds the stored years.
    pub fn new(
        settings: Suite,
        state: SuiteState,
        mut history: History,
        mut runs: Vec<RunFile>,
        shown: usize,
        summary: BTreeMap<i16, Year>,
    ) -> Self {
        let long_view = LongView::of(summary, &history, shown.min(CHARTED_RUNS));
        history.keep_newest(shown);
        runs.drain(..runs.len() - history.runs().len());
        Self { settings, state, history, runs, long_view }
    }
}

/// Where a run is stored, and what its page shows.
pub struct RunFile {
    pub path: PathBuf,
    pub digest: Digest,
    /// Whether it is known to need no repair.
    pub is_valid_json: bool,
}

/// The newest run, and as many before it as fit in `limit` bytes.
pub(crate) fn newest_within(runs: &[RunFile], limit: u64) -> &[RunFile] {
    let mut total = 0;
    let fits = |run: &&RunFile| {
        // A little is added for the commas, and for each `NaN` that grows into `null`.
        total += fs::metadata(&run.path).map_or(0, |file| file.len() + file.len() / 200 + 8);
        total <= limit
    };
    &runs[runs.len().saturating_sub(runs.iter().rev().take_while(fits).count().max(1))..]
}

/// Where `/docs/` comes from.
#[derive(Debug, Clone)]
pub enum Docs {
    BuiltIn,
    /// `README.md` and `docs/` of the project in this folder, as far as they exist.
    Project(PathBuf),
    /// A built site, which has an `index.html` and is copied as it is; or else a folder of
    /// Markdown.
    Folder(PathBuf),
}
