//! A detached work tree of the user's repository.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use process::Interrupt;

use crate::git::{Access, Commit, Git, GitError};
use crate::repository::Repository;

/// Call [`Tree::close`] when done, whatever became of it.
pub struct Tree {
    user: Git,
    own: Git,
    /// Where the user's folder is within the repository.
    prefix: String,
    folder: tempfile::TempDir,
    holds: Option<Commit>,
}

impl Tree {
    /// An empty one under `scratch`.
    pub async fn add(repository: &Repository, scratch: &Path) -> Result<Self, GitError> {
        // Stopped halfway, git would keep a note of it.
        let user = Git { interrupt: Interrupt::never(), ..repository.git.clone() };
        let prefix = user.run(["rev-parse", "--show-prefix"]).await?;
        let folder = std::path::absolute(scratch).and_then(|scratch| {
            std::fs::create_dir_all(&scratch)?;
            tempfile::Builder::new().prefix("tree-").tempdir_in(scratch)
        });
        let folder = folder.map_err(|error| GitError::Folder(scratch.to_owned(), error))?;
        let add = ["worktree", "add", "--quiet", "--detach", "--no-checkout"].map(OsStr::new);
        user.run(add.into_iter().chain([folder.path().as_os_str()])).await?;
        let own = Git {
            folder: folder.path().to_owned(),
            access: Access { checkout: Vec::new(), ..user.access.clone() },
            interrupt: repository.git.interrupt.clone(),
        };
        Ok(Self { user, own, prefix, folder, holds: None })
    }

    /// Removes `scratch`, which nobody is using, with the trees that a killed search left in it.
    pub async fn clear(repository: &Repository, scratch: &Path) {
        for entry in scratch.read_dir().into_iter().flatten().flatten() {
            if entry.path().join(".git").is_file() {
                let _ = remove(&repository.git, &entry.path()).await;
            }
        }
        // What stays costs only space.
        let _ = std::fs::remove_dir_all(scratch);
    }

    pub fn holds(&self, commit: &Commit) -> bool {
        self.holds.as_ref() == Some(commit)
    }

    /// Its counterpart of the folder that the repository was opened from.
    pub fn start(&self) -> PathBuf {
        self.folder.path().join(&self.prefix)
    }

    /// Ignored files stay, so that builds can be incremental.
    pub async fn check_out(&mut self, commit: &Commit) -> Result<(), GitError> {
        if self.holds(commit) {
            return Ok(());
        }
        self.holds = None;
        self.own.run(["checkout", "--quiet", "--force", "--detach", &commit.id]).await?;
        self.own.run(["clean", "--quiet", "-ffd"]).await?;
        if self.folder.path().join(".gitmodules").is_file() {
            let update = ["submodule", "--quiet", "update", "--init", "--recursive", "--force"];
            self.own.run(update).await?;
        }
        self.holds = Some(commit.clone());
        Ok(())
    }

    /// Removes the work tree and git's note of it, also after an interrupt.
    pub async fn close(self) -> Result<(), GitError> {
        remove(&self.user, self.folder.path()).await
    }
}

async fn remove(user: &Git, tree: &Path) -> Result<(), GitError> {
    let remove = ["worktree", "remove", "--force", "--force"].map(OsStr::new);
    user.run(remove.into_iter().chain([tree.as_os_str()])).await.map(drop)
}
