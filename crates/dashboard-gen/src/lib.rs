//! Judged history in, static site out. This crate never decides a verdict.
//!
//! [`build`] prepares each suite once, describes each page with the few types of `view`, renders
//! them on every core into a draft folder, checks the links, and only then replaces the old site.
//!
//! Imports run one way. Each of these uses only what comes before it: `html` and `words`; `view`
//! and `chart`; `layout` and `suite`; `kinds`; `pages`; `lookup`, which holds the scripts' data.

mod chart;
mod check;
mod data;
mod digest;
mod docs;
mod draft;
mod error;
mod feed;
mod html;
mod kept;
mod kinds;
mod layout;
mod long_view;
mod lookup;
mod pages;
mod render;
mod rows;
mod sanitizer_runs;
pub mod scenario;
mod site;
mod snapshots;
mod speed;
mod state;
mod suite;
mod tags;
mod view;
mod words;

use std::num::NonZero;
use std::path::Path;
use std::thread;

use rayon::prelude::*;

pub use crate::digest::Digest;
use crate::draft::Draft;
pub use crate::error::Error;
use crate::render::Renderer;
pub use crate::site::{Docs, RunFile, Site, SuiteHistory};
pub use crate::snapshots::CiHealth;
use crate::suite::SuiteView;
pub use crate::tags::Tag;

/// Each thread holds one page in memory.
const MOST_THREADS: usize = 8;

type Work<'a> = Box<dyn FnOnce() -> Result<(), Error> + Send + 'a>;

/// Writes the site to `out_dir`, which must be absent, empty, or an earlier site. Returns the
/// overall state in words.
pub fn build(site: &Site, out_dir: &Path) -> Result<&'static str, Error> {
    let threads = thread::available_parallelism().map_or(1, NonZero::get).min(MOST_THREADS);
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build()?;
    let draft = Draft::beside(out_dir)?;
    let kept = kept::copy(&site.suites, &draft)?;
    let view = |(suite, kept)| SuiteView::new(site, suite, kept);
    let (suites, documents) = pool.join(
        || site.suites.iter().zip(kept).map(view).collect::<Vec<_>>(),
        || data::write_documents(&site.suites, &draft),
    );
    let documents = documents?;
    let renderer = Renderer::new(site, &draft, pages::navigation(site, &suites))?;
    let repo_url = suites.iter().find_map(|suite| suite.repo_url).or(site.repo_url.as_deref());
    let mut work: Vec<Work<'_>> = vec![
        Box::new(|| data::write_status(site, &suites, &documents, &draft)),
        Box::new(|| site.ci_health.write_data(&draft)),
        Box::new(|| sanitizer_runs::write_files(&suites, &draft)),
        Box::new(|| draft.write(feed::PATH, &feed::atom(site, &suites, repo_url))),
        Box::new(|| docs::write(site, repo_url, &renderer, &draft)),
    ];
    for suite in &suites {
        work.push(Box::new(|| rows::write(suite, &draft)));
        work.push(Box::new(|| lookup::write_suite(site, suite, &draft)));
    }
    work.push(Box::new(|| lookup::write_site(site, &suites, &draft)));
    let pages = pages::all(site, &suites).into_iter();
    let renderer = &renderer;
    work.extend(pages.map(|page| -> Work<'_> { Box::new(move || renderer.write(&page())) }));
    // Its pieces differ greatly in size, so they are handed out singly.
    pool.install(|| work.into_par_iter().with_max_len(1).try_for_each(|piece| piece()))?;
    draft.publish()?;
    Ok(suite::overall(&suites).1)
}
