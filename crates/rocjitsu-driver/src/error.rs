//! Why no case could be judged. None of these says anything about a kernel.

use std::io;
use std::path::{Path, PathBuf};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Usage(String),
    /// Every prerequisite that is missing.
    #[error("setup error: {}", .0.join("\nsetup error: "))]
    Setup(Vec<String>),
    #[error("{} already exists, and old reports must not pass for new ones; name another folder with --reports", .0.display())]
    ReportsExist(PathBuf),
    #[error("cannot use {}: {error}", path.display())]
    Io { path: PathBuf, error: io::Error },
}

impl Error {
    pub(crate) fn at(path: &Path) -> impl Fn(io::Error) -> Self {
        |error| Self::Io { path: path.to_owned(), error }
    }
}
