//! What can stop a build.

use std::path::{Path, PathBuf};

/// Why no site was built. The old one is then left as it was.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{} is not a site that Owlet built, and is left alone; name a new or empty folder", .0.display())]
    NotOurs(PathBuf),
    #[error("cannot write {}; check that its folder and the one above are writable and have room", path.display())]
    Write { path: PathBuf, source: std::io::Error },
    #[error("cannot read {}: {reason}", path.display())]
    Read { path: PathBuf, reason: String },
    #[error("the new site is incomplete, so the old one is kept: {}", .0.join("; "))]
    Links(Vec<String>),
    #[error("a page could not be rendered")]
    Template(#[from] minijinja::Error),
    #[error("cannot start the threads that render the pages")]
    Threads(#[from] rayon::ThreadPoolBuildError),
}

impl Error {
    pub(crate) fn read(path: &Path, reason: impl ToString) -> Self {
        Self::Read { path: path.to_owned(), reason: reason.to_string() }
    }
}
