//! Entries that run once for each seed or batch size, laid out by their parameters.

use eval_model::{IndexMap, Record, Row, Verdict};
use workloads::operators;

use crate::html::{Html, html};
use crate::state::State;
use crate::suite::At;
use crate::view::Block;
use crate::words;

const MOST_ENTRIES: usize = 8;
const MOST_COLUMNS: usize = 8;
const MOST_ROWS: usize = 40;
const MOST_VALUES: usize = 200;
const MOST_WARNINGS: usize = 10;

/// Rows by the values of some parameters.
type Groups<'a> = IndexMap<String, Vec<&'a Row>>;

pub(super) fn blocks(suite: &At<'_>, record: &Record) -> Vec<Block> {
    let mut entries: IndexMap<&str, Vec<&Row>> = IndexMap::new();
    // A registry's parameters name operators, which have a table of their own.
    let is_operator = |row: &Row| operators::operator_and_phase(&row.params).is_some();
    for row in record.rows.iter().filter(|row| !row.params.is_empty() && !is_operator(row)) {
        entries.entry(&row.entry).or_default().push(row);
    }
    entries.sort_by_cached_key(|_, rows| !any_failed(rows));
    let shown = entries.iter().take(MOST_ENTRIES);
    let blocks = |(entry, rows): (&&str, &Vec<&Row>)| {
        entry_blocks(suite, entry, rows).into_iter().chain([warnings(suite, rows)])
    };
    shown.flat_map(blocks).collect()
}

/// Such as a seed whose batches were placed differently.
fn warnings(suite: &At<'_>, rows: &[&Row]) -> Block {
    let all = rows.iter().flat_map(|row| row.warnings.iter().map(move |warning| (row, warning)));
    Block::table(
        "Warnings",
        &[("Cell", ""), ("Warning", "")],
        all,
        MOST_WARNINGS,
        |(row, warning)| {
            let badge = State::Partial.badge_saying("warning");
            [suite.cell_link(&row.key()), html!("{} {}", badge, words::clip(warning, 300))]
        },
    )
}

fn any_failed(rows: &[&Row]) -> bool {
    rows.iter().any(|row| row.verdict == Verdict::Fail)
}

/// The parameter with the fewest values goes across, and the others down.
fn entry_blocks(suite: &At<'_>, entry: &str, rows: &[&Row]) -> [Block; 2] {
    let by_one = |name: &String| grouped(rows, |other| other == name);
    let by_each = rows[0].params.keys().map(|name| (name, by_one(name)));
    let across = by_each.min_by_key(|(_, groups)| groups.len());
    let counts = words::verdicts(rows.iter().copied().collect());
    let heading = Block::Subheading(html!("{} {}", words::name(entry), words::quiet(counts)));
    let Some((across, columns)) =
        across.filter(|(_, groups)| rows[0].params.len() > 1 && groups.len() <= MOST_COLUMNS)
    else {
        let groups = failures_first(grouped(rows, |_| true), MOST_VALUES);
        let more = groups.len().saturating_sub(MOST_VALUES);
        let more = (more > 0).then(|| html!("<span>and {} more</span>", more));
        let marks = groups.iter().take(MOST_VALUES).map(|(label, rows)| {
            html!("<span>{} {}</span>", mark(suite, label, rows), words::clip(label, 80))
        });
        let legend = html!("<p class=\"legend\">{}</p>", Html::join(marks.chain(more), ""));
        return [heading, Block::Prose(legend)];
    };
    let titles: Vec<_> = columns.keys().map(|label| words::clip(label, 40)).collect();
    let numbers = titles.iter().map(|title| (title.as_str(), "num"));
    let titles: Vec<_> = [("Job", "")].into_iter().chain(numbers).collect();
    let row = |(label, rows): (String, Vec<&Row>)| {
        let own = grouped(&rows, |name| name == across);
        let rows_in = |column: &String| own.get(column).map_or(&[][..], Vec::as_slice);
        let marks = columns.keys().map(|column| mark(suite, column, rows_in(column)));
        [Html::text(words::name(&label))].into_iter().chain(marks).collect::<Vec<_>>()
    };
    let down = failures_first(grouped(rows, |name| name != across), MOST_ROWS);
    [heading, Block::table(&words::name(entry), &titles, down, MOST_ROWS, row)]
}

fn grouped<'a>(rows: &[&'a Row], by: impl Fn(&String) -> bool) -> Groups<'a> {
    let mut groups = Groups::new();
    for row in rows {
        let chosen = row.params.iter().filter(|(name, _)| by(name));
        let label: Vec<_> = chosen.map(|(name, value)| format!("{name} {value}")).collect();
        groups.entry(label.join(", ")).or_default().push(row);
    }
    groups
}

/// The matrix's order is kept, unless a failure could then be cut off.
fn failures_first(mut groups: Groups<'_>, room: usize) -> Groups<'_> {
    if groups.len() > room {
        groups.sort_by_cached_key(|_, rows| !any_failed(rows));
    }
    groups
}

/// It leads to the worst of its rows.
fn mark(suite: &At<'_>, label: &str, rows: &[&Row]) -> Html {
    let worst =
        rows.iter().rev().max_by_key(|row| row.verdict).and_then(|row| suite.cell_href(&row.key()));
    let counts = rows.iter().copied().collect();
    suite.counts_mark(counts, worst.as_deref(), &words::clip(label, 80))
}
