//! What a bless changed, for the reviewer of its pull request.

use eval_core::{BaselineChangeKind, Blessing};
use eval_model::numbers::with_unit;
use eval_model::{Acknowledgement, Record};

use crate::markdown::{Document, Table, code, text};
use crate::parts::{cells_table, run_line, tally};

/// Enough to show where the numbers come from.
const RUNS_NAMED: usize = 10;

/// `records` are the runs that were blessed, and `accepted` the lasting regressions that go with
/// them.
pub fn blessing(blessing: &Blessing, records: &[Record], accepted: &[Acknowledgement]) -> Document {
    let of = |kind| blessing.changes.iter().filter(move |change| change.kind == kind);
    let table = |title, kind| {
        let terms = |details: &[String]| {
            details.iter().map(|line| code(line)).collect::<Vec<_>>().join("<br>")
        };
        let rows = of(kind).map(|change| [code(&change.key), terms(&change.details)]);
        Table::new(title, ["Cell", "Baseline"], rows)
    };
    let counts = tally(&[
        (of(BaselineChangeKind::Changed).count(), "changed"),
        (of(BaselineChangeKind::Added).count(), "added"),
        (of(BaselineChangeKind::Retired).count(), "retired"),
    ]);

    let mut document = Document::new(records.iter().find_map(|record| record.run_url.as_deref()));
    document.text(format!("## Baselines: {}", counts.as_deref().unwrap_or("no change")));
    for record in records.iter().take(RUNS_NAMED) {
        document.text(run_line(record));
    }
    let warnings = blessing.warnings.iter().map(|warning| [text(warning)]);
    document.table(Table::new("Warnings", ["Warning"], warnings));
    let accepted = accepted.iter().map(|entry| {
        let level = with_unit(&entry.level.into(), entry.unit.as_deref());
        [code(&entry.cell), code(&entry.metric), text(&level)]
    });
    let columns = ["Cell", "Metric", "Level"];
    document.table(Table::new("Lasting regressions that this accepts", columns, accepted));
    document.table(table("Changed", BaselineChangeKind::Changed));
    document.table(table("Retired", BaselineChangeKind::Retired));
    document.table(table("Added", BaselineChangeKind::Added));
    document.table(cells_table("Kept as they were", &blessing.carried).folded());
    document
}
