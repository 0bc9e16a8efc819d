//! The reports of a `registry` entry, under FlagTensor's file names and in its shapes.

mod acceptance;
mod json;
mod words;

use eval_model::Record;
pub use json::{Places, summary_json};
pub use words::{benchmark_csv_path, log_path};
use workloads::operators::{self, Operator, Phase, Tier};

use self::words::{GAP, status_of};
use crate::markdown::{Document, Limit, Table, code};

/// Adds each `registry` entry's pass rates, speedups and failures to a report on the run.
pub(crate) fn add_sections(document: &mut Document, record: &Record) {
    for tier in operators::tiers(record) {
        document.text(format!("### Operators of {}", code(&tier.entry)));
        acceptance::add_overview(document, &tier);
    }
}

/// `ACCEPTANCE_SUMMARY.md`.
pub fn acceptance_summary(tier: &Tier) -> String {
    let mut document = Document::new(None);
    document.text(format!("# Acceptance summary: {}", code(&tier.entry)));
    acceptance::add_overview(&mut document, tier);
    acceptance::add_operators(&mut document, tier);
    document.render(Limit::NONE)
}

/// `summary.md`: a line for each operator.
pub fn summary_markdown(tier: &Tier) -> String {
    let row = |operator: &Operator| {
        let figures = tier.mode.as_ref().and_then(|mode| operator.statistics(mode));
        let number =
            |value: Option<f64>| value.map_or(GAP.to_owned(), |value| format!("{value:.6}"));
        [
            code(&operator.name),
            status_of(operator, Phase::Correctness).unwrap_or(GAP).to_owned(),
            status_of(operator, Phase::Performance).unwrap_or(GAP).to_owned(),
            number(figures.map(|figures| figures.mean)),
            number(figures.map(|figures| figures.max)),
            status_of(operator, Phase::Structure).unwrap_or_default().to_owned(),
        ]
    };
    let mut document = Document::new(None);
    document.text(format!("# Summary: {}", code(&tier.entry)));
    if let Some(mode) = &tier.mode {
        document.text(format!("Speedups are in the mode {}.", code(mode)));
    }
    let columns = ["operator", "correctness", "perf", "avg_speedup", "max_speedup", "structure"];
    document.table(Table::new("Operators", columns, tier.operators.iter().map(row)));
    document.render(Limit::NONE)
}
