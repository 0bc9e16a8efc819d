//! What can go wrong. No message holds a credential.

use std::io;
use std::path::{Path, PathBuf};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0} is no URL, no folder and no remote of this checkout; `git remote -v` lists those")]
    UnknownRemote(String),
    #[error(
        "git does not read the remotes of this checkout, which another user owns; if you trust it, add it to git's `safe.directory`: git {0}"
    )]
    ForeignCheckout(String),
    #[error("{0:?} is not a valid name for a branch")]
    BranchName(String),
    #[error(
        "{0:?} is not a path inside the repository; give it from the repository's root, without `..`"
    )]
    Path(String),
    #[error("cannot read the settings of this checkout: git {0}")]
    Settings(String),
    #[error(
        "cannot read {remote}; check its address, the network and your access to it: git {said}"
    )]
    Read { remote: String, said: String },
    #[error(
        "cannot push to the branch {branch} of {remote}; check that you may write to it (in Actions, `contents: write`; in GitLab CI, GITLAB_TOKEN): git {said}"
    )]
    Push { remote: String, branch: String, said: String },
    #[error(
        "other writers moved the branch {branch} {attempts} times in a row; try again when fewer are running"
    )]
    Busy { branch: String, attempts: u32 },
    #[error("{remote} has no branch {branch} to propose the change to")]
    NoBase { remote: String, branch: String },
    #[error("a proposal needs a branch of its own, but {0} is also its base")]
    ProposalOnBase(String),
    #[error("interrupted; the branch is whole, and repeating the command is safe")]
    Interrupted,
    #[error("{} is a trial run, which is only reported: {}", path.display(), reasons.join("; "))]
    Trial { path: PathBuf, reasons: Vec<String> },
    #[error("cannot publish {}: {why}", path.display())]
    Record { path: PathBuf, why: String },
    #[error("{} holds files that Owlet did not put there, and the history would replace them; move them, or name another folder", .0.display())]
    ForeignFolder(PathBuf),
    #[error("cannot use {}: {error}", path.display())]
    Io { path: PathBuf, error: io::Error },
    #[error("cannot read or write git objects: {0}")]
    Objects(String),
    #[error("the remote does not have {} of the branch's files; check it with `git fsck`", .0.len())]
    Unfetched(Vec<git2::Oid>),
    #[error(
        "what is open cannot be stored, as {0} is damaged or would be too large; restore it from an earlier commit of the branch"
    )]
    Findings(String),
}

impl Error {
    pub(crate) fn at(path: &Path) -> impl Fn(io::Error) -> Self {
        |error| Self::Io { path: path.to_owned(), error }
    }
}

impl From<git2::Error> for Error {
    fn from(error: git2::Error) -> Self {
        Self::Objects(error.message().to_owned())
    }
}
