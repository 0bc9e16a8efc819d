//! What git says about the checkout that Owlet works in.

use std::path::{Path, PathBuf};
use std::time::Duration;

use process::{Command, Interrupt};

/// A folder in a git work tree.
pub(crate) struct Checkout {
    folder: PathBuf,
    /// The folder's path from the root of the work tree; empty, or with a `/` at its end.
    pub(crate) prefix: String,
    pub(crate) git_dir: PathBuf,
}

impl Checkout {
    /// None if `folder` is in no work tree.
    pub(crate) async fn around(folder: &Path) -> Option<Self> {
        let mut checkout =
            Self { folder: folder.to_owned(), prefix: String::new(), git_dir: PathBuf::new() };
        let answer = checkout
            .ask(&["rev-parse", "--is-inside-work-tree", "--absolute-git-dir", "--show-prefix"])
            .await?;
        let mut lines = answer.strip_prefix("true\n")?.lines();
        (checkout.git_dir, checkout.prefix) =
            (lines.next()?.into(), lines.next().unwrap_or_default().to_owned());
        Some(checkout)
    }

    pub(crate) async fn commit(&self) -> Option<String> {
        self.ask(&["rev-parse", "--verify", "--quiet", "HEAD"]).await
    }

    /// Whether a tracked file differs from the commit. Builds and runs leave untracked ones all the
    /// time.
    pub(crate) async fn is_dirty(&self) -> bool {
        self.ask(&["status", "--porcelain", "--untracked-files=no"])
            .await
            .is_some_and(|changes| !changes.is_empty())
    }

    /// Why a run here is a trial, if this is not the branch that the suite `tracks`, or else the
    /// remote's default.
    pub(crate) async fn other_branch(
        &self,
        tracks: Option<&str>,
        history_branch: &str,
    ) -> Option<String> {
        let remotes = self.ask(&["remote"]).await?;
        let remote = remotes.lines().find(|name| *name == "origin").or(remotes.lines().next());
        let tracked = match tracks {
            Some(branch) => branch.to_owned(),
            None => self.default_branch(remote?, history_branch).await?,
        };
        let remedy = if tracks.is_some() { "" } else { " (`tracks` gives a suite another branch)" };
        match self.ask(&["symbolic-ref", "--quiet", "HEAD"]).await {
            Some(head) => {
                let branch = head.strip_prefix("refs/heads/").unwrap_or(&head);
                (branch != tracked)
                    .then(|| format!("it checks {branch}, which is not {tracked}{remedy}"))
            }
            None if self.is_on(&tracked, remote).await => None,
            None => {
                Some(format!("it checks a commit that is not known to be on {tracked}{remedy}"))
            }
        }
    }

    /// A clone knows it. Any other checkout must ask, and goes by the usual names if that fails.
    async fn default_branch(&self, remote: &str, history_branch: &str) -> Option<String> {
        let folder = format!("refs/remotes/{remote}/");
        let named = match self.ask(&["symbolic-ref", "--quiet", &format!("{folder}HEAD")]).await {
            Some(head) => head.strip_prefix(&folder).map(str::to_owned),
            None => self.ask(&["ls-remote", "--symref", "--", remote, "HEAD"]).await.and_then(
                |listing| {
                    Some(
                        listing
                            .lines()
                            .next()?
                            .strip_prefix("ref: refs/heads/")?
                            .strip_suffix("\tHEAD")?
                            .to_owned(),
                    )
                },
            ),
        };
        // A repository that holds only the history has that branch as its own.
        if let Some(named) = named.filter(|name| name != history_branch) {
            return Some(named);
        }
        for folder in [&folder, "refs/heads/"] {
            for usual in ["main", "master"] {
                if self
                    .ask(&["rev-parse", "--verify", "--quiet", &format!("{folder}{usual}")])
                    .await
                    .is_some()
                {
                    return Some(usual.to_owned());
                }
            }
        }
        None
    }

    /// Whether the detached commit belongs to `branch`. CI often fetches the commit alone, so the
    /// remote is asked last.
    async fn is_on(&self, branch: &str, remote: Option<&str>) -> bool {
        let local = format!("refs/heads/{branch}");
        for tip in
            remote.map(|remote| format!("refs/remotes/{remote}/{branch}")).iter().chain([&local])
        {
            if self.is_ancestor_of(tip).await {
                return true;
            }
        }
        let Some(remote) = remote else { return false };
        let listing = self.ask(&["ls-remote", "--", remote, &local]).await.unwrap_or_default();
        self.is_ancestor_of(listing.split('\t').next().unwrap_or_default()).await
    }

    async fn is_ancestor_of(&self, tip: &str) -> bool {
        self.ask(&["merge-base", "--is-ancestor", "HEAD", tip]).await.is_some()
    }

    /// git's answer, or none if it failed.
    async fn ask(&self, arguments: &[&str]) -> Option<String> {
        let git =
            Command::new(["git", "--no-optional-locks"], Duration::from_secs(30)).args(arguments);
        let git = git
            .cwd(&self.folder)
            .env("GIT_TERMINAL_PROMPT", "0")
            .env("SSH_ASKPASS_REQUIRE", "never");
        let answer = git.capture(&Interrupt::never()).await;
        answer.finished.succeeded().then(|| answer.stdout.trim_end().to_owned())
    }
}
