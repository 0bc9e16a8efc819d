//! Calls of the `git` program.

use std::ffi::OsStr;
use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use process::{Command, Interrupt};

/// A checkout may have to fetch blobs or submodules.
const TIMEOUT: Duration = Duration::from_secs(3600);

#[derive(Debug, thiserror::Error)]
pub enum GitError {
    #[error("{} is in no git repository; start Owlet in the checkout of the code under test", .0.display())]
    NoRepository(PathBuf),
    #[error(
        "{0} is no commit of this repository; check it, or fetch it (`git fetch --unshallow` in a shallow clone)"
    )]
    UnknownCommit(String),
    #[error(
        "both ends of the range are {0}, so no commit is to blame; look for a change of toolchain or machine"
    )]
    EmptyRange(Commit),
    #[error(
        "the good commit {good} is no ancestor of the bad commit {bad}; swap them, or choose another range"
    )]
    NotAncestor { good: Box<Commit>, bad: Box<Commit> },
    #[error("cannot make a work tree in {}", .0.display())]
    Folder(PathBuf, #[source] std::io::Error),
    #[error("`git {command}` {ending}: {said}")]
    Failed { command: String, ending: process::Ending, said: String },
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Commit {
    pub id: String,
    pub subject: String,
}

impl fmt::Display for Commit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:.10} ({})", self.id, self.subject)
    }
}

impl GitError {
    /// `refusal` if git ran and said no.
    pub(crate) fn or_refusal(self, refusal: impl FnOnce() -> Self) -> Self {
        match self {
            Self::Failed { ending: process::Ending::Exited(_), .. } => refusal(),
            other => other,
        }
    }
}

/// Variables for git.
#[derive(Clone, Default)]
pub struct Access {
    /// With which it finds the user's checkout, where it would not by itself.
    pub checkout: Vec<(&'static str, PathBuf)>,
    /// With which it may fetch.
    pub credentials: Vec<(String, String)>,
}

#[derive(Clone)]
pub(crate) struct Git {
    pub(crate) folder: PathBuf,
    pub(crate) access: Access,
    pub(crate) interrupt: Interrupt,
}

impl Git {
    pub(crate) async fn run(
        &self,
        arguments: impl IntoIterator<Item = impl AsRef<OsStr>>,
    ) -> Result<String, GitError> {
        let arguments: Vec<_> = arguments.into_iter().collect();
        // The user's hooks are for the user's checkout, and these variables would point back at it.
        let git = Command::new(["git", "-c", "core.hooksPath=/dev/null"], TIMEOUT);
        let pointers = ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"];
        let git = pointers.iter().fold(git.cwd(&self.folder).keep_tokens(), Command::env_remove);
        let Access { checkout, credentials } = self.access.clone();
        let git = git.envs(checkout).envs(credentials).env("GIT_TERMINAL_PROMPT", "0");
        let answer = git.args(&arguments).capture(&self.interrupt).await;
        if answer.finished.succeeded() {
            return Ok(answer.stdout.trim_end_matches('\n').to_owned());
        }
        let words: Vec<_> = arguments.iter().map(|word| word.as_ref().to_string_lossy()).collect();
        let said = answer.stderr.trim().to_owned();
        Err(GitError::Failed { command: words.join(" "), ending: answer.finished.ending, said })
    }

    pub(crate) async fn list(
        &self,
        selection: impl IntoIterator<Item = &str>,
    ) -> Result<Vec<Commit>, GitError> {
        let arguments = ["rev-list", "--format=%H %s"].into_iter().chain(selection).chain(["--"]);
        let text = self.run(arguments).await?;
        let commit =
            |(id, subject): (&str, &str)| Commit { id: id.into(), subject: subject.into() };
        let pairs = text.lines().filter_map(|line| line.split_once(' '));
        Ok(pairs.filter(|(id, _)| *id != "commit").map(commit).collect())
    }

    /// The files that differ between two commits, or one and the work tree, from the top folder.
    pub(crate) async fn differing(
        &self,
        commits: impl IntoIterator<Item = &str>,
    ) -> Result<Vec<String>, GitError> {
        let diff = ["-c", "diff.relative=false", "diff", "--name-only", "--no-renames", "-z"];
        let names = self.run(diff.into_iter().chain(commits).chain(["--"])).await?;
        Ok(names.split_terminator('\0').map(str::to_owned).collect())
    }

    pub(crate) async fn commit(&self, name: &str) -> Result<Commit, GitError> {
        let unknown = || GitError::UnknownCommit(name.to_owned());
        let found =
            self.list(["--max-count=1", "--end-of-options", &format!("{name}^{{commit}}")]).await;
        found.map_err(|error| error.or_refusal(unknown))?.pop().ok_or_else(unknown)
    }
}
