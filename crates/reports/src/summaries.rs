//! The workloads' summaries as Markdown.

use eval_model::words;
use workloads::Workload;
use workloads::summary::{Part, Piece, Run};

use crate::markdown::{Document, Table, code, text};
use crate::tiers;

/// A longer table starts closed.
const MOST_OPEN_ROWS: usize = 20;

pub(crate) fn add_sections(document: &mut Document, run: Run<'_>) {
    for &workload in Workload::ALL {
        // Their readers know FlagTensor's layout.
        if workload == Workload::Operators {
            tiers::add_sections(document, run.record);
            continue;
        }
        let mut parts = workload.summary(run);
        parts.retain(|part| !matches!(part, Part::Table(table) if table.rows.is_empty()));
        if !parts.is_empty() {
            document.text(format!("### {}", workload.heading().1));
        }
        parts.into_iter().for_each(|part| add_part(document, part));
    }
}

/// Adds one part of a workload's summary.
pub fn add_part(document: &mut Document, part: Part<'_>) {
    let labelled = |label: &str, piece: &Piece<'_>| {
        Some(render(piece)).filter(|it| !it.is_empty()).map(|it| format!("{}: {it}", text(label)))
    };
    let markdown = match part {
        Part::Heading(piece) => format!("#### {}", render(&piece)),
        Part::Note(piece) => render(&piece),
        Part::Figures(figures) => {
            join(figures.iter().filter_map(|(label, piece)| labelled(label, piece)), " · ")
        }
        Part::Facts(facts) => {
            let lines = facts.iter().filter_map(|(label, piece)| labelled(label, piece));
            join(lines.map(|line| format!("- {line}")), "\n")
        }
        Part::Table(table) => {
            let is_folded = table.is_folded || table.rows.len() > MOST_OPEN_ROWS;
            let columns: Vec<_> = table.columns.iter().map(|column| column.0).collect();
            let rows = table.rows.iter().map(|row| row.iter().map(render).collect::<Vec<_>>());
            let title = if is_folded { table.title } else { "" };
            let table = Table::of_any_width(title, &columns, rows);
            return document.table(if is_folded { table.folded() } else { table });
        }
    };
    if !markdown.is_empty() {
        document.text(markdown);
    }
}

fn render(piece: &Piece<'_>) -> String {
    match piece {
        Piece::Code(name) if !name.is_empty() => code(name),
        Piece::Code(_) | Piece::Files(_) => String::new(),
        Piece::Text(words) | Piece::Quiet(words) | Piece::Badge(_, words) => text(words),
        Piece::Link(_, label) => render(label),
        Piece::Verdict(row) => row.verdict.as_str().to_owned(),
        Piece::Verdicts(counts) => words::verdicts(*counts),
        Piece::Words(pieces) => join(pieces.iter().map(render), " "),
        Piece::Lines(pieces) => join(pieces.iter().map(render), "<br>"),
        Piece::List(pieces) => join(pieces.iter().map(render), ", "),
    }
}

fn join(parts: impl Iterator<Item = String>, gap: &str) -> String {
    parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join(gap)
}
