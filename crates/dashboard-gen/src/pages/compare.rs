//! `/compare/`. Its script sets any two runs side by side; what is written here needs none.

use super::speed;
use crate::html::html;
use crate::suite::SuiteView;
use crate::view::{Block, Page};

pub(super) const PAGE: &str = "compare/index.html";
const ROWS: usize = 600;

pub(super) fn page(suites: &[SuiteView<'_>]) -> Page {
    let mut page = Page::new(PAGE, "Compare");
    let note = html!(
        "To choose any two runs, tags or devices here takes JavaScript. At a terminal, <code>owlet compare</code> compares two records."
    );
    page.section("comparison", "", [Block::Note(note)]);
    let suites: Vec<_> = suites.iter().map(|suite| suite.seen_from("../")).collect();
    let rows = suites.iter().flat_map(|suite| {
        let name = html!("{} {}", suite.home(), suite.badges());
        speed::rows(suite).map(move |row| [std::slice::from_ref(&name), &row].concat())
    });
    let columns = [&[("Suite", "")][..], &speed::COLUMNS].concat();
    let table = Block::table("Speed of each suite", &columns, rows, ROWS, |row| row);
    page.section("speed", "Each suite against its past", [table]);
    page
}
