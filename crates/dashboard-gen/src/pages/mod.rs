//! What each page says.

mod attention;
mod banners;
mod cell;
mod cells;
mod changes;
mod ci_health;
mod compare;
mod finding;
mod front;
mod grid;
mod lasting;
mod measured;
mod metrics;
mod month;
mod paging;
mod run;
mod sanitizers;
mod speed;
mod suite;
mod workflow_runs;
mod workload;

use std::sync::Arc;

use crate::suite::SuiteView;
use crate::view::Page;
use crate::{Site, sanitizer_runs};

/// The links at the top of every page.
pub(crate) fn navigation(
    site: &Site,
    suites: &[SuiteView<'_>],
) -> Vec<(&'static str, &'static str)> {
    let links = [
        (true, "Overview", "index.html"),
        (suites.iter().any(|suite| !suite.runs.is_empty()), "Compare", compare::PAGE),
        (suites.iter().any(sanitizer_runs::applies), "Sanitizers", sanitizers::PAGE),
        (!site.ci_health.snapshots.is_empty(), "CI health", ci_health::PAGE),
        (true, "Docs", "docs/index.html"),
    ];
    links.into_iter().filter_map(|(shown, label, path)| shown.then_some((label, path))).collect()
}

/// A page that is described only when its turn comes, since all of them would not fit in memory.
type Deferred<'a> = Box<dyn FnOnce() -> Page + Send + 'a>;

/// Every page but the docs.
pub(crate) fn all<'a>(site: &'a Site, suites: &'a [SuiteView<'a>]) -> Vec<Deferred<'a>> {
    let mut pages: Vec<Deferred<'a>> = vec![
        Box::new(|| front::page(site, suites)),
        Box::new(|| compare::page(suites)),
        Box::new(|| sanitizers::page(suites)),
        Box::new(|| ci_health::page(site)),
    ];
    for run in sanitizer_runs::served(suites) {
        pages.push(Box::new(move || sanitizers::run_page(&run)));
    }
    for view in suites {
        let (cells, grid) = (Arc::new(cells::ordered(view)), Arc::new(grid::ordered(view)));
        for number in 0..cells.len().div_ceil(cells::PER_PAGE).max(1) {
            let cells = Arc::clone(&cells);
            pages.push(Box::new(move || cells::page(&view.inside(), &cells, number)));
        }
        for number in 0..grid.len().div_ceil(grid::PER_PAGE) {
            let grid = Arc::clone(&grid);
            pages.push(Box::new(move || grid::page(&view.inside(), &grid, number)));
        }
        pages.push(Box::new(move || suite::page(view, suites, &cells, &grid)));
        pages.push(Box::new(|| run::list(&view.inside())));
        for run in 0..view.runs.len() {
            pages.push(Box::new(move || run::page(&view.inside(), run)));
        }
        for finding in &view.analysis.findings {
            pages.push(Box::new(move || finding::page(&view.inside(), finding)));
        }
        for (place, workload) in view.layout.workloads.iter().enumerate() {
            let cells = Arc::new(workload::ordered(view, workload));
            for number in 0..workload.files.len() {
                let cells = Arc::clone(&cells);
                pages.push(Box::new(move || workload::page(view, suites, place, &cells, number)));
            }
            for &position in &workload.shown {
                pages.push(Box::new(move || cell::page(view, suites, position)));
            }
        }
        for old in view.history.aliased().keys() {
            let file = view.position_of_cell(old).and_then(|cell| view.layout.files[cell].as_ref());
            if let Some(file) = file.filter(|_| !view.history.cells().contains_key(old)) {
                pages.push(Box::new(move || cell::forwarding(&view.inside(), old, file)));
            }
        }
    }
    pages
}
