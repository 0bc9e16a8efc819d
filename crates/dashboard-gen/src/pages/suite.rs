//! A suite's own page.

use eval_model::numbers::count;
use eval_model::{Excused, Flaky, Row};

use super::{attention, banners, cells, changes, grid, lasting, month, run, speed};
use crate::html::{Html, html, is_web};
use crate::layout::Workload;
use crate::suite::{At, SuiteView};
use crate::view::{Block, Page, Section};
use crate::{docs, kinds, words};

pub(super) fn page<'a>(
    view: &'a SuiteView<'a>,
    all: &'a [SuiteView<'a>],
    rows: &[cells::Listed<'_>],
    workloads: &[&Workload],
) -> Page {
    let suite = &view.inside();
    let mut page = Page::new(suite.dir() + "index.html", suite.name());
    page.heading = html!("{} {}{}", suite.name(), suite.badges(), words::as_of(suite.now));
    page.banners = banners::of(suite);
    page.contents = true;
    match suite.runs.len().checked_sub(1) {
        None => {
            page.lede = html!(
                "No run is stored. <code>owlet nightly --suite {}</code> makes the first.",
                suite.name()
            )
        }
        Some(newest) => {
            page.lede = run::summary_line(suite, newest);
            page.section("facts", "", [Block::Facts(run::toolchain(&suite.runs[newest]))]);
            let (items, more) = attention::items(suite, 25);
            page.section("attention", "Needs a look", [Block::Items(items), Block::Note(more)]);
            let earlier = suite.changed.against.as_ref().filter(|_| suite.runs[newest].measured);
            let ids = earlier.map(|earlier| [&*earlier.id, &*suite.runs[newest].run.id]);
            let link = ids.map(|ids| suite.compare_link(ids, "Compare every metric"));
            let changed = Section::new("changes", "What changed", changes::tonight(suite, 40));
            page.add(changed.with_aside(link.unwrap_or_default()));
            page.add(changes::investigated(suite));
            kinds::sections(view, all).into_iter().for_each(|section| page.add(section));
            page.add(grid::section(suite, workloads, 40));
            page.add(lasting::section(suite));
            speed::add_section(&mut page, suite);
            page.add(month::section(suite));
            page.add(excused(suite));
            page.add(flaky(suite, rows));
            page.add(cells::section(suite, rows));
        }
    }
    page.add(attention::set_aside(suite.history.set_aside.iter(), 200, 500));
    page.add(about(suite));
    page
}

fn excused(suite: &At<'_>) -> Section {
    let row = |it: &Excused| {
        let reason = words::clipped(it.expectation.reason.as_deref().unwrap_or_default(), 200);
        [
            suite.cell_link(&it.key),
            Html::text(it.state()),
            reason,
            Html::text(it.age()),
            suite.cell_strip(&it.key, 14),
        ]
    };
    let columns =
        [("Cell", ""), ("State", ""), ("Reason", ""), ("Age", "wide"), ("Recent runs", "num wide")];
    let table =
        Block::table("Cells that a baseline allows for", &columns, &suite.judged.excused, 200, row);
    Section::new("excused", "Known failures, flaky cells and expected skips", [table])
}

fn flaky(suite: &At<'_>, rows: &[cells::Listed<'_>]) -> Section {
    let flipping = |flaky: &Flaky| {
        let times = html!("{} times in {}", flaky.episodes, count(flaky.nights, "night"));
        [suite.cell_link(&flaky.key), times, suite.cell_strip(&flaky.key, 30)]
    };
    let columns = [("Cell", ""), ("Began to fail", ""), ("Recent runs", "num wide")];
    let retried =
        |row: &Row| [suite.cell_link(&row.key()), words::clipped(&row.earlier_failures[0], 300)];
    let tonight = rows.iter().filter_map(cells::Listed::row).filter(|row| row.is_flaky());
    let retry_columns = [("Passed only on retry", ""), ("First failure", "")];
    let blocks = [
        Block::table("Cells that keep flipping", &columns, &suite.analysis.flaky, 50, flipping),
        Block::table("Passes on retry", &retry_columns, tonight, 50, retried),
    ];
    Section::new("flaky", "Flaky cells", blocks)
}

fn about(suite: &At<'_>) -> Section {
    let source = |(label, place): (&String, &String)| {
        let url = if is_web(place) {
            Some(place.clone())
        } else {
            suite.repo_url.map(|repo| docs::source_url(repo, place))
        };
        match url.filter(|url| is_web(url)) {
            Some(url) => Html::link(Some(url), words::name(label)),
            None => html!("{}: {}", words::name(label), words::code(place)),
        }
    };
    let about = suite.settings.about.as_deref();
    let text = about.map(|about| docs::snippet(&words::clip(about, 50_000), suite.repo_url));
    let sources = Block::List(suite.settings.sources.iter().take(100).map(source).collect());
    let blocks = [Block::Prose(text.unwrap_or_default()), sources];
    Section::new("about", "How these checks work", blocks)
}
