//! What each page says.

mod attention;
mod cells;
mod changes;
mod ci_health;
pub(crate) mod front;
pub(crate) mod grid;
mod metrics;
mod run;
pub(crate) mod suite;
mod workload;

use std::sync::Arc;

use crate::html::{Html, html};
use crate::render::Renderer;
use crate::suite::SuiteView;
use crate::view::{Block, Page};
use crate::{Site, Task, kinds};

/// The links at the top of every page.
pub(crate) fn navigation(
    site: &Site,
    suites: &[SuiteView<'_>],
) -> Vec<(&'static str, &'static str)> {
    let links = [
        (true, "Overview", "index.html"),
        (suites.iter().any(kinds::sanitizer::applies), "Sanitizers", "sanitizers/index.html"),
        (!site.ci_health.snapshots.is_empty(), "CI health", ci_health::PAGE),
        (true, "Docs", "docs/index.html"),
    ];
    links.into_iter().filter_map(|(shown, label, path)| shown.then_some((label, path))).collect()
}

/// A task for each page but the docs.
pub(crate) fn tasks<'a>(
    site: &'a Site,
    suites: &'a [SuiteView<'a>],
    renderer: &'a Renderer<'a>,
) -> Vec<Task<'a>> {
    let mut tasks = Tasks { renderer, all: Vec::new() };
    tasks.add(move || front::page(site, suites));
    tasks.add(move || kinds::sanitizer::page(suites));
    tasks.add(move || ci_health::page(site));
    for view in suites {
        let (cells, grid) = (Arc::new(cells::ordered(view)), Arc::new(grid::ordered(view)));
        for number in 0..cells.len().div_ceil(cells::PER_PAGE) {
            let cells = Arc::clone(&cells);
            tasks.add(move || cells::page(&view.inside(), &cells, number));
        }
        for number in 0..grid.len().div_ceil(grid::PER_PAGE) {
            let grid = Arc::clone(&grid);
            tasks.add(move || grid::page(&view.inside(), &grid, number));
        }
        tasks.add(move || suite::page(&view.inside(), &cells, &grid));
        tasks.add(move || run::list(&view.inside()));
        (0..view.runs.len())
            .rev()
            .for_each(|run| tasks.add(move || run::page(&view.inside(), run)));
        for workload in &view.layout.workloads {
            (0..workload.pages.len()).for_each(|number| {
                tasks.add(move || workload::page(view, suites, workload, number))
            });
        }
    }
    tasks.all
}

struct Tasks<'a> {
    renderer: &'a Renderer<'a>,
    all: Vec<Task<'a>>,
}

impl<'a> Tasks<'a> {
    fn add(&mut self, page: impl Fn() -> Page + Send + Sync + 'a) {
        let renderer = self.renderer;
        self.all.push(Box::new(move || renderer.write(&page())));
    }
}

/// A page in a suite's folder.
fn suite_page(suite: &SuiteView<'_>, file: &str, title: impl Into<String>) -> Page {
    let crumbs = vec![Html::link(Some("index.html"), suite.name())];
    Page { crumbs, ..Page::new(suite.dir() + file, title) }
}

/// `cells.html`, then `cells-2.html`.
fn numbered(stem: &str, number: usize) -> String {
    if number == 0 { format!("{stem}.html") } else { format!("{stem}-{}.html", number + 1) }
}

/// Links to the first and last of `count` pages, and to those near `current`.
fn pager(current: usize, count: usize, file: impl Fn(usize) -> String) -> Block {
    let mut shown: Vec<_> = [0]
        .into_iter()
        .chain(current.saturating_sub(4)..count.min(current + 5))
        .chain([count - 1])
        .collect();
    shown.dedup();
    let link = |number: usize| match number == current {
        true => html!("<b aria-current=\"page\">{}</b>", number + 1),
        false => Html::link(Some(file(number)), number + 1),
    };
    let links =
        html!("<span class=\"pager\">Page {}</span>", Html::join(shown.into_iter().map(link), " "));
    Block::Note(if count > 1 { links } else { Html::default() })
}
