//! The sanitizer reports of every suite on one page, and a page for each of the newest runs.

use eval_model::Verdict;
use workloads::Workload;

use super::{banners, run};
use crate::html::{Html, html};
use crate::kinds::summary;
use crate::sanitizer_runs::{self, Served, applies};
use crate::state::{State, verdict_badge};
use crate::suite::SuiteView;
use crate::view::{Block, Page, Section};
use crate::words;

pub(super) const PAGE: &str = "sanitizers/index.html";
const MOST_SUITES: usize = 8;

pub(super) fn page<'a>(suites: &'a [SuiteView<'a>]) -> Page {
    let mut page = Page::new(PAGE, "Sanitizers");
    let served = sanitizer_runs::served(suites);
    let shown = suites.iter().filter(|suite| applies(suite)).take(MOST_SUITES);
    for suite in shown.map(|suite| suite.seen_from("../")) {
        page.banners.extend(banners::of(&suite));
        let blocks: Vec<_> = match suite.measured {
            None => vec![Block::note("No run is stored.")],
            Some((run, record)) => {
                let (verdicts, run) = (words::verdicts(record.counts()), suite.run_link(run));
                let about = html!("{} in the run of {}. More on {}.", verdicts, run, suite.home());
                let reports = summary::blocks(&suite, Workload::Sanitizers);
                [Block::Note(about)].into_iter().chain(reports).collect()
            }
        };
        let blocks = blocks.into_iter().chain([recent_runs(&suite, &served)]);
        let id = format!("suite-{}", page.sections.len());
        page.add(Section::new(id, suite.name(), blocks).with_aside(suite.badges()));
    }
    if page.sections.is_empty() {
        page.lede = html!(
            "No suite has sanitizer reports. An entry gives them with the format <code>sanitizer</code>."
        );
    }
    page
}

fn recent_runs(suite: &SuiteView<'_>, served: &[Served<'_>]) -> Block {
    let own = served.iter().filter(|served| served.suite.name() == suite.name());
    let table =
        Block::table("Recent runs", &[("Run", ""), ("Status", "")], own, usize::MAX, |served| {
            let href = format!("../{}", served.path(sanitizer_runs::PAGE));
            [Html::link(Some(href), words::code(&served.name)), badge(served)]
        });
    Block::fold("Recent runs".to_owned(), [table])
}

fn badge(&Served { suite, run, .. }: &Served<'_>) -> Html {
    State::of_run(suite.runs[run].status).badge_saying(suite.run_label(run))
}

pub(super) fn run_page(served: &Served<'_>) -> Page {
    let (suite, run) = (served.suite.seen_from("../../../"), served.run);
    let title = format!("Sanitizer run {}", served.name);
    let mut page = Page::new(served.path(sanitizer_runs::PAGE), &title);
    page.heading = html!("{} {}", title, badge(served));
    page.crumbs.push(Html::link(Some("../../index.html"), "Sanitizers"));
    let meta = Html::link(Some(sanitizer_runs::META), sanitizer_runs::META);
    page.lede = words::dotted([suite.home(), run::summary_line(&suite, run), meta]);
    // Failures that left no report would be missing from the table.
    let digest = &suite.files[run].digest;
    let troubles = digest.notable.iter().filter(|row| !row.reasons.is_empty()).take(20);
    let troubles = troubles
        .map(|row| html!("{} {}", suite.cell_link(&row.key()), words::clip(&row.reasons[0], 300)));
    page.section("attention", "Needs a look", [Block::List(troubles.collect())]);
    let columns = [("Verdict", "tight"), ("Case", ""), ("Report says", ""), ("Raw report", "")];
    let table = Block::table("Reports", &columns, served.cases(), usize::MAX, |(case, address)| {
        let report = address.map(|address| Html::link(Some(&address), &address));
        let is_control = case.verdict == Verdict::Pass && case.overall_verdict != "pass";
        let says = words::clipped(&case.overall_verdict, 40);
        let expected =
            words::quiet(if is_control && !says.is_empty() { "as expected" } else { "" });
        [
            verdict_badge(case.verdict),
            suite.cell_link(&case.key),
            Html::join([says, expected], " "),
            report.unwrap_or_else(|| words::quiet("no longer kept")),
        ]
    });
    page.section("reports", "Reports", [table]);
    page
}
