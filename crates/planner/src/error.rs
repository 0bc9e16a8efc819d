//! Faults, gathered over several files.

use std::fmt;
use std::path::Path;

use decode::yaml::{Document, Fault};
use eval_model::limits;

/// Everything that is wrong with the configuration. It prints one fault a line.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub struct Error {
    /// At least one.
    pub faults: Vec<Fault>,
}

impl Error {
    pub(crate) fn general(message: impl Into<String>) -> Self {
        Self { faults: vec![Fault::general(message)] }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const SHOWN: usize = 50;
        if let [only] = &self.faults[..] {
            return only.fmt(f);
        }
        write!(f, "the configuration has {} faults:", self.faults.len())?;
        self.faults.iter().take(SHOWN).try_for_each(|fault| write!(f, "\n  {fault}"))?;
        if self.faults.len() > SHOWN {
            f.write_str("\n  `owlet validate` lists the rest")?;
        }
        Ok(())
    }
}

/// Runs a step that reads as much as it can, and keeps its result only if it met no fault.
pub(crate) fn strictly<T>(step: impl FnOnce(&mut Vec<Fault>) -> T) -> Result<T, Error> {
    let mut faults = Vec::new();
    let value = step(&mut faults);
    if faults.is_empty() { Ok(value) } else { Err(Error { faults }) }
}

pub(crate) fn open(path: &Path) -> Document {
    Document::read(path, limits::CONFIG_FILE_BYTES)
}

/// Reads one file with `read`, and adds what was wrong with it to `faults`.
pub(crate) fn reading<T>(
    path: &Path,
    faults: &mut Vec<Fault>,
    read: impl FnOnce(&Document) -> T,
) -> T {
    let document = open(path);
    let value = read(&document);
    faults.extend(document.take_faults());
    value
}

/// What `read` makes of a document, unless that has a fault.
pub(crate) fn faultless<T>(
    document: &Document,
    read: impl FnOnce(&Document) -> T,
) -> Result<T, Error> {
    let (value, faults) = (read(document), document.take_faults());
    if faults.is_empty() { Ok(value) } else { Err(Error { faults }) }
}

/// Whether nothing is at `path`. A dangling link or an unreadable folder is left for the reader to
/// report.
pub(crate) fn is_absent(path: &Path) -> bool {
    path.symlink_metadata().is_err_and(|error| error.kind() == std::io::ErrorKind::NotFound)
}
