//! Judged history in, static site out. This crate never decides a verdict.
//!
//! [`build`] prepares each suite once, describes each page with the few types of `view`, renders
//! them on every core into a draft folder, checks the links, and only then replaces the old site.

mod chart;
mod check;
mod data;
mod digest;
mod docs;
mod draft;
mod html;
mod kept;
mod kinds;
mod layout;
mod pages;
mod render;
pub mod scenario;
mod snapshots;
mod state;
mod suite;
mod view;
mod words;

use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

pub use digest::Digest;
pub use docs::Docs;
use draft::Draft;
use eval_core::state::SuiteState;
use eval_model::suite::Suite;
use eval_model::{History, SetAside, Timestamp};
use render::Renderer;
pub use snapshots::CiHealth;

use suite::SuiteView;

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
    pub ci_health: CiHealth,
    pub docs: Docs,
}

impl Site {
    /// A site without suites, CI health or the project's own docs.
    pub fn empty(now: Timestamp) -> Self {
        let (ci_health, docs) = (CiHealth::default(), Docs::BuiltIn);
        Self { title: None, now, repo_url: None, notice: None, suites: Vec::new(), ci_health, docs }
    }

    /// Every stored file that could not be used.
    pub(crate) fn set_aside(&self) -> impl Iterator<Item = &SetAside> {
        self.suites
            .iter()
            .flat_map(|suite| &suite.history.set_aside)
            .chain(&self.ci_health.set_aside)
    }

    fn title(&self) -> &str {
        self.title.as_deref().unwrap_or("Nightly results")
    }
}

/// A suite, its state, and as much of its past as is shown.
pub struct SuiteHistory {
    settings: Suite,
    state: SuiteState,
    history: History,
    /// One for each run of `history`.
    runs: Vec<RunFile>,
}

impl SuiteHistory {
    /// `state` is that of the whole `history`, of which only the newest `shown` runs get pages.
    pub fn new(
        settings: Suite,
        state: SuiteState,
        mut history: History,
        mut runs: Vec<RunFile>,
        shown: usize,
    ) -> Self {
        history.keep_newest(shown);
        runs.drain(..runs.len() - history.runs().len());
        Self { settings, state, history, runs }
    }
}

/// Where a run is stored, and what its page shows.
pub struct RunFile {
    pub path: PathBuf,
    pub digest: Digest,
}

/// Why no site was built. The old one is then left as it was.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{} is not a site that Owlet built, and is left alone; name a new or empty folder", .0.display())]
    NotOurs(PathBuf),
    #[error("cannot write {}; check that its folder and the one above are writable and have room", path.display())]
    Write { path: PathBuf, source: std::io::Error },
    #[error("cannot read {}: {reason}", path.display())]
    Read { path: PathBuf, reason: String },
    #[error("the new site is incomplete, so the old one is kept: {}", .0.join("; "))]
    Links(Vec<String>),
    #[error("a page could not be rendered")]
    Template(#[from] minijinja::Error),
}

impl Error {
    fn read(path: &Path, reason: impl ToString) -> Self {
        Self::Read { path: path.to_owned(), reason: reason.to_string() }
    }
}

/// A part of the site that can be written while others are.
type Task<'a> = Box<dyn Fn() -> Result<(), Error> + Send + Sync + 'a>;

/// Writes the site to `out_dir`, which must be absent, empty, or an earlier site. Returns the
/// overall state in words.
pub fn build(site: &Site, out_dir: &Path) -> Result<&'static str, Error> {
    let draft = Draft::beside(out_dir)?;
    let kept = kept::copy(&site.suites, &draft)?;
    let (suites, documents) = thread::scope(|scope| {
        let documents = scope.spawn(|| data::write_documents(&site.suites, &draft));
        let suites: Vec<_> = site
            .suites
            .iter()
            .zip(kept)
            .map(|(suite, kept)| SuiteView::new(site, suite, kept))
            .collect();
        (suites, documents.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    });
    data::write_status(site, &suites, &documents?, &draft)?;
    site.ci_health.write_data(&draft)?;

    let renderer = Renderer::new(site, &draft, pages::navigation(site, &suites))?;
    docs::write(
        site,
        suites.iter().find_map(|suite| suite.repo_url).or(site.repo_url.as_deref()),
        &renderer,
        &draft,
    )?;
    run_all(&pages::tasks(site, &suites, &renderer))?;
    draft.publish()?;
    Ok(pages::front::overall(&suites).1)
}

fn run_all(tasks: &[Task<'_>]) -> Result<(), Error> {
    let next = AtomicUsize::new(0);
    let work = || {
        std::iter::from_fn(|| tasks.get(next.fetch_add(1, Ordering::Relaxed)))
            .try_for_each(|task| task())
    };
    let threads = thread::available_parallelism().map_or(1, NonZero::get).min(8);
    thread::scope(|scope| {
        let workers: Vec<_> = (0..threads).map(|_| scope.spawn(work)).collect();
        workers.into_iter().try_for_each(|worker| {
            worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    })
}
