//! What moved over the last 30 nights.

use eval_core::compare;

use super::changes::comparison;
use super::lasting;
use crate::suite::At;
use crate::view::{Block, Section};

pub(super) const NIGHTS: usize = 30;
const ROWS: usize = 20;

/// The first against the latest of the last 30 measured nights, after the open regressions however small.
pub(super) fn section(suite: &At<'_>) -> Section {
    let measured = (0..suite.runs.len()).rev().filter(|&run| suite.runs[run].is_measured_night());
    let nights: Vec<_> = measured.take(NIGHTS).collect();
    // With two nights this would repeat what changed tonight.
    let [last, _, .., first] = nights[..] else { return Section::default() };
    let changed = compare::between(suite.history, first, last, &suite.settings.thresholds);
    let open = suite.judged.open_findings().map(|finding| (finding, &finding.shifts[..]));
    let open = lasting::table(suite, open, ROWS);
    let blocks = match (open.is_empty(), changed.is_quiet()) {
        (false, true) => vec![open, Block::note("Nothing else moved past its threshold.")],
        _ => [open].into_iter().chain(comparison(suite, &changed, ROWS)).collect(),
    };
    let ids = [first, last].map(|run| suite.runs[run].run.id.as_str());
    Section::new("month", format!("Over the last {} nights", nights.len()), blocks)
        .with_aside(suite.compare_link(ids, "Compare every metric"))
}
