//! Why a library cannot be swept.

use std::fmt::Display;
use std::path::Path;

/// It names the file and the remedy.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Damage(pub(super) String);

impl Damage {
    pub(super) fn of(path: &Path, fault: impl Display) -> Self {
        Self(format!("{} {fault}; fetch or build the library again", path.display()))
    }

    pub(super) fn unreadable(path: &Path, error: std::io::Error) -> Self {
        Self(format!("cannot read {}: {error}; check --library-dir", path.display()))
    }
}
