//! The workloads' summaries as parts of a page.

use eval_model::Row;
use workloads::Workload;
use workloads::summary::{Column, Part, Piece, Run, Tone};

use crate::html::{Html, html};
use crate::state::State;
use crate::suite::At;
use crate::view::{Block, Facts};
use crate::words;

const MOST_LISTED: usize = 5;

/// What a workload says of the suite's newest results.
pub(crate) fn blocks(suite: &At<'_>, workload: Workload) -> Vec<Block> {
    let parts = newest(suite).map(|run| workload.summary(run)).unwrap_or_default();
    parts.iter().map(|part| block(suite, part)).collect()
}

pub(super) fn newest<'a>(suite: &At<'a>) -> Option<Run<'a>> {
    let (_, record) = suite.measured?;
    Some(Run { record, changed: Some(suite.changed), findings: &suite.analysis.findings })
}

/// What the workloads found in one cell.
pub(crate) fn findings(suite: &At<'_>, row: &Row) -> Vec<Block> {
    workloads::findings(row).map(|part| block(suite, &part)).collect()
}

fn block(suite: &At<'_>, part: &Part<'_>) -> Block {
    let mut facts = Facts::default();
    match part {
        Part::Heading(piece) => Block::Subheading(show(suite, piece)),
        Part::Note(piece) => Block::Note(show(suite, piece)),
        Part::Figures(figures) => {
            figures.iter().for_each(|(label, piece)| facts.add(label, show(suite, piece)));
            Block::Figures(facts)
        }
        Part::Facts(stated) => {
            stated.iter().for_each(|(label, piece)| facts.add(*label, show(suite, piece)));
            Block::Facts(facts)
        }
        Part::Table(table) => {
            let columns: Vec<_> =
                table.columns.iter().map(|&(name, it)| (name, class(it))).collect();
            let shown = Block::table(table.title, &columns, &table.rows, table.most, |row| {
                row.iter().map(|piece| show(suite, piece)).collect::<Vec<_>>()
            });
            match table.is_folded {
                true => Block::fold(format!("{} ({})", table.title, table.rows.len()), [shown]),
                false => shown,
            }
        }
    }
}

pub(crate) fn show(suite: &At<'_>, piece: &Piece<'_>) -> Html {
    let all = |pieces: &[Piece<'_>], gap| Html::join(pieces.iter().map(|it| show(suite, it)), gap);
    match piece {
        Piece::Text(text) => Html::text(text),
        Piece::Code(name) if name.is_empty() => Html::default(),
        Piece::Code(name) => html!("<code>{}</code>", name),
        Piece::Quiet(text) => words::quiet(text),
        Piece::Badge(tone, text) => suite.badge(state(*tone), text),
        Piece::Link(key, label) => Html::link(suite.cell_href(key), show(suite, label)),
        Piece::Verdict(row) => suite.row_badge(row),
        Piece::Verdicts(counts) => {
            let state = State::of_counts(*counts);
            suite.badge(state, state.label())
        }
        Piece::Files(row) => {
            suite.measured.map(|(run, _)| suite.file_links(run, row)).unwrap_or_default()
        }
        Piece::Words(pieces) => all(pieces, " "),
        Piece::Lines(pieces) => all(pieces, "<br>"),
        Piece::List(pieces) => words::some(pieces, MOST_LISTED, |piece| show(suite, piece)),
    }
}

fn class(column: Column) -> &'static str {
    match column {
        Column::Plain => "",
        Column::Tight => "tight",
        Column::Number => "num",
        Column::Minor => "wide",
        Column::MinorNumber => "num wide",
    }
}

fn state(tone: Tone) -> State {
    match tone {
        Tone::Failing => State::Failing,
        Tone::Regressed => State::Regressed,
        Tone::Flaky => State::Flaky,
        Tone::Partial => State::Partial,
        Tone::Passing => State::Passing,
        Tone::Skipped => State::Skipped,
        Tone::Unknown => State::Unknown,
    }
}
