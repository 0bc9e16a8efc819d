//! What only some kinds of suite have. Each part is shown where a record holds its details.

pub(crate) mod catalogue;
mod details;
mod operators;
mod parameters;
mod races;
pub(crate) mod sanitizer;

use eval_model::Row;

use crate::layout::Hints;
use crate::suite::At;
use crate::view::{Block, Section};

pub(crate) const LAYOUT_HINTS: Hints = Hints { kernel_entries: catalogue::entries, has_findings };

/// Sections on the newest results, most of them empty.
pub(crate) fn sections(suite: &At<'_>) -> Vec<Section> {
    let Some((run, record)) = suite.measured else { return Vec::new() };
    vec![
        Section::new("sanitizers", "Sanitizer reports", sanitizer::blocks(suite, run, record, 100)),
        Section::new("kernels", "Kernels", [catalogue::table(suite, run, record)]),
        Section::new("races", "Race checks", races::blocks(suite, record)),
        Section::new("operators", "Operators", operators::blocks(suite, record)),
        Section::new("parameters", "Seeds and batches", parameters::blocks(suite, record)),
    ]
}

fn has_findings(row: &Row) -> bool {
    row.details.contains_key(sanitizer::DETAILS) || row.details.contains_key(races::ROW_DETAILS)
}

/// What a sanitizer or the race detector found in one cell.
pub(crate) fn findings(row: &Row) -> [Block; 2] {
    [sanitizer::findings(row), races::findings(row)]
}
