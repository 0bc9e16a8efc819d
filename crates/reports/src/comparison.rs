//! What moved between two runs.

use eval_model::numbers::{count, percent, with_unit};
use eval_model::{Comparison, Move, MoveKind, NotCompared, names, words};

use crate::markdown::{Document, Table, code, link, text};
use crate::parts::{cells_table, tally, toolchain_table};

/// The report of `compare`. `rest_url` is where a reader finds what does not fit.
pub fn comparison(comparison: &Comparison, rest_url: Option<&str>) -> Document {
    let mut document = Document::new(rest_url);
    document.text(format!("## {}", headline(comparison)));
    document.text(against(comparison));
    add_sections(&mut document, comparison);
    document
}

fn headline(comparison: &Comparison) -> String {
    let counts = [
        (moves(comparison, MoveKind::Regression).count(), "regressed"),
        (moves(comparison, MoveKind::Improvement).count(), "improved"),
        (moves(comparison, MoveKind::Change).count(), "changed"),
        (comparison.flips.len(), "with a new verdict"),
        (comparison.gained.len(), "gained"),
        (comparison.lost.len(), "lost"),
        (comparison.not_run.len(), "not run"),
        (comparison.not_compared.len(), "not compared"),
    ];
    match tally(&counts) {
        Some(tally) => tally,
        None if comparison.compared == 0 => "No metric was compared".to_owned(),
        None if comparison.within_noise > 0 => "Nothing unusual moved".to_owned(),
        None => "Nothing moved".to_owned(),
    }
}

/// What the run was compared with, or why with nothing.
pub(crate) fn against(comparison: &Comparison) -> String {
    let whole_run = comparison.not_compared.iter().find(|left| left.entry.is_none());
    match (&comparison.against, whole_run) {
        (_, Some(left)) if comparison.compared == 0 => {
            format!("Not compared: {}.", text(&left.reason))
        }
        (None, _) => "Not compared: there is no earlier run.".to_owned(),
        (Some(earlier), _) => {
            let run = link(&format!("the run of {}", earlier.date()), earlier.url.as_deref());
            format!("Compared {} with {run}.", count(comparison.compared, "metric"))
        }
    }
}

pub(crate) fn moves(comparison: &Comparison, kind: MoveKind) -> impl Iterator<Item = &Move> {
    comparison.moves.iter().filter(move |moved| moved.kind == kind)
}

pub(crate) fn add_sections(document: &mut Document, comparison: &Comparison) {
    let flips = comparison.flips.iter();
    let flips = flips.map(|flip| {
        [code(&flip.key), flip.before.as_str().to_owned(), flip.after.as_str().to_owned()]
    });

    let not_compared = comparison.not_compared.iter().map(|left| [place(left), text(&left.reason)]);

    document.table(moves_table("Regressed", moves(comparison, MoveKind::Regression)));
    document.table(Table::new("New verdicts", ["Cell", "Before", "After"], flips));
    document.table(toolchain_table(&comparison.toolchain));
    document.table(cells_table("Lost", &comparison.lost));
    document.table(cells_table("Not run", &comparison.not_run).folded());
    let renames = comparison.renames.iter().map(|(old, new)| [code(&words::alias(old, new))]);
    document.table(Table::new("Renamed?", ["If so, add this under the suite's aliases"], renames));
    document.table(moves_table("Improved", moves(comparison, MoveKind::Improvement)).folded());
    document.table(moves_table("Changed", moves(comparison, MoveKind::Change)).folded());
    document.table(moves_table("Within the usual noise", comparison.usual.iter()).folded());
    document.table(cells_table("Gained", &comparison.gained).folded());
    document.table(Table::new("Not compared", ["What", "Why"], not_compared).folded());
}

fn moves_table<'a>(title: &str, moves: impl Iterator<Item = &'a Move>) -> Table {
    let rows = moves.map(|moved| {
        let value = |value| text(&with_unit(value, moved.unit.as_deref()));
        [
            code(&names::key(&moved.entry, &moved.cell)),
            code(&moved.metric),
            value(&moved.before),
            value(&moved.after),
            moved.percent.map(percent).unwrap_or_default(),
            moved.interval.map(interval).unwrap_or_default(),
            if moved.gated { "yes" } else { "" }.to_owned(),
            moved.disturbed.as_deref().map(text).unwrap_or_default(),
        ]
    });
    Table::new(
        title,
        ["Cell", "Metric", "Before", "After", "Change", "Interval", "Gated", "Disturbed"],
        rows,
    )
}

pub(crate) fn interval([low, high]: [f64; 2]) -> String {
    format!("{} to {}", percent(low), percent(high))
}

fn place(left: &NotCompared) -> String {
    let whole = match (&left.entry, &left.cell) {
        (Some(entry), Some(cell)) => code(&names::key(entry, cell)),
        (Some(entry), None) => code(entry),
        (None, _) => "the whole run".to_owned(),
    };
    left.metric
        .as_ref()
        .map_or_else(|| whole.clone(), |metric| format!("{} of {whole}", code(metric)))
}
