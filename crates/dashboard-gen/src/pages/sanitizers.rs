//! The sanitizer reports of every suite, on one page.

use workloads::{Workload, sanitizers};

use super::banners;
use crate::html::html;
use crate::kinds::summary;
use crate::suite::SuiteView;
use crate::view::{Block, Page, Section};
use crate::words;

pub(super) const PAGE: &str = "sanitizers/index.html";
const MOST_SUITES: usize = 8;

pub(super) fn applies(suite: &SuiteView<'_>) -> bool {
    sanitizers::applies(suite.name(), suite.measured.map(|(_, record)| record))
}

pub(super) fn page(suites: &[SuiteView<'_>]) -> Page {
    let mut page = Page::new(PAGE, "Sanitizers");
    let shown = suites.iter().filter(|suite| applies(suite)).take(MOST_SUITES);
    for suite in shown.map(|suite| suite.seen_from("../")) {
        page.banners.extend(banners::of(&suite));
        let blocks = match suite.measured {
            None => vec![Block::note("No run is stored.")],
            Some((run, record)) => {
                let (verdicts, run) = (words::verdicts(record.counts()), suite.run_link(run));
                let about = html!("{} in the run of {}. More on {}.", verdicts, run, suite.home());
                let reports = summary::blocks(&suite, Workload::Sanitizers);
                [Block::Note(about)].into_iter().chain(reports).collect()
            }
        };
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
