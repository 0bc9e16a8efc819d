//! What moved over the last 30 nights.

use eval_core::compare;
use eval_model::{Finding, Move, Shift, ShiftState, Value, names};

use super::changes::comparison;
use super::lasting;
use crate::html::html;
use crate::suite::At;
use crate::view::{Block, Section};
use crate::words;

const NIGHTS: usize = 30;
const ROWS: usize = 20;

/// The first against the latest of the last 30 measured nights, and what has lasted however small.
pub(super) fn section(suite: &At<'_>) -> Section {
    let measured = (0..suite.runs.len())
        .rev()
        .filter(|&run| suite.runs[run].scheduled && suite.runs[run].measured);
    let nights: Vec<_> = measured.take(NIGHTS).collect();
    // With two nights this would repeat what changed tonight.
    let [last, _, .., first] = nights[..] else { return Section::default() };
    let mut changed = compare::between(suite.history, first, last, &suite.settings.thresholds);
    let start = suite.runs[first].run.generated_at;
    let (recent, older): (Vec<_>, Vec<_>) =
        suite.analysis.findings.iter().partition(|it| it.first_bad.generated_at > start);
    let stands =
        |shift: &&Shift| !matches!(shift.state, ShiftState::Recovered | ShiftState::Retired);
    let lasted = recent.iter().flat_map(|finding| &finding.shifts).filter(stands);
    let mut moves: Vec<_> = lasted.take(ROWS).map(as_move).collect();
    let series = |it: &Move| (it.entry.clone(), it.cell.clone(), it.metric.clone());
    let listed: Vec<_> = moves.iter().map(series).collect();
    changed.moves.retain(|moved| !listed.contains(&series(moved)));
    moves.append(&mut changed.moves);
    changed.moves = moves;

    let mut blocks = comparison(suite, &changed, ROWS);
    let link = |finding: &&Finding| suite.finding_link(finding, lasting::title(finding));
    let still_open = words::some(older.iter().filter(|it| it.is_open()), 5, link);
    if !still_open.is_empty() {
        blocks.insert(0, Block::Note(html!("Open since before these nights: {}", still_open)));
    }
    let ids = [first, last].map(|run| suite.runs[run].run.id.as_str());
    Section::new("month", format!("Over the last {} nights", nights.len()), blocks)
        .with_aside(suite.compare_link(ids, "Compare every metric"))
}

fn as_move(shift: &Shift) -> Move {
    let (entry, cell) = names::split_key(&shift.key);
    let [before, after] = [shift.before, shift.after].map(Value::Float);
    let mut moved = Move::new(entry, cell.unwrap_or_default(), &shift.metric, before, after);
    (moved.kind, moved.percent) = (shift.kind, shift.percent);
    (moved.unit, moved.disturbed) = (shift.unit.clone(), shift.disturbed.clone());
    moved
}
