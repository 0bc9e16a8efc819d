//! What every command that judges does with its record: tell the terminal and the workflow, and exit by it.

use std::path::Path;

use eval_model::suite::Suite;
use eval_model::{History, Record};

use crate::commands::report;
use crate::exit::Exit;
use crate::summary;

/// `history` has the record as its newest run, where there is a history.
pub(crate) fn conclude(record: &Record, file: &Path, suite: &Suite, history: Option<&History>) -> Exit {
    let is_newest = |history: &&History| history.latest().is_some_and(|latest| latest.run_id == record.run_id);
    let comparison = history.filter(is_newest).map(|history| eval_core::what_changed(history, &suite.thresholds));
    summary::print(record, file, comparison.as_ref());
    report::announce(record, comparison.as_ref());
    Exit::of(record)
}
