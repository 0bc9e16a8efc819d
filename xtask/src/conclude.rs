//! What every command that judges does with its record: tell the terminal and the workflow, and exit by it.

use std::path::Path;

use eval_model::suite::Suite;
use eval_model::{History, Record};

use crate::commands::report;
use crate::exit::Exit;
use crate::summary;

/// Adds the record to `history`, unless it comes after a newer run; it then finds its place when that is next read.
pub(crate) fn conclude(record: &Record, file: &Path, suite: &Suite, history: Option<&mut History>) -> Exit {
    let is_newest = |past: &&mut History| past.latest().is_none_or(|latest| latest.generated_at <= record.generated_at);
    let (comparison, analysis) = history
        .filter(is_newest)
        .map(|history| {
            history.push(record.clone());
            let analysis = eval_core::analyse(history, &suite.thresholds, &suite.acknowledged);
            (eval_core::what_changed(history, &suite.thresholds), analysis)
        })
        .unzip();
    summary::print(record, file, suite, comparison.as_ref(), &analysis.unwrap_or_default());
    report::announce(record, comparison.as_ref());
    Exit::of(record)
}
