//! A matrix: its keys, and the rules that hold before anything is expanded.

mod entry;
mod file;
mod needs;

use std::collections::HashMap;
use std::time::Duration;

use decode::yaml::Document;
use eval_model::names;
pub(crate) use file::{Entry, MatrixFile, SanityFile};

/// How long a job or a setup stage may take, unless it says otherwise.
pub(crate) const JOB_TIMEOUT: Duration = Duration::from_secs(1800);

/// Its faults are in the document. After one of type, the matrix is empty.
pub(crate) fn decode(document: &Document) -> MatrixFile {
    let Some(matrix) = document.decode::<MatrixFile>() else { return MatrixFile::default() };
    matrix.version.check_version(document);
    if matrix.entries.line() == 0 {
        document.fault(0, "the file lacks the key `entries`; list what to run under it");
    }
    let mut first_lines = HashMap::new();
    let all = matrix.entries.items(document).chain(matrix.pending_entries.items(document));
    for (line, entry) in all {
        check_name(line, entry, document);
        if let Some(first) = entry.name.get().and_then(|name| first_lines.insert(name, line)) {
            let name = entry.name();
            let message =
                format!("the entry `{name}` is also on line {first}; give each its own name");
            document.fault(entry.name.line(), message);
        }
    }
    matrix.entries.items(document).for_each(|(line, entry)| entry::check(line, entry, document));
    needs::check(&matrix, document);
    matrix
}

fn check_name(line: usize, entry: &Entry, document: &Document) {
    if !entry.name.is_given() {
        document.fault(line, "this entry lacks the key `name`; add it");
    }
    if let Some(Err(fault)) = entry.name.get().map(|name| names::check_entry(name)) {
        document.fault(entry.name.line(), fault);
    }
}
