//! What git says about the checkout that Owlet works in.

use std::path::{Path, PathBuf};
use std::sync::Once;
use std::time::Duration;

use process::{Command, Interrupt};
use publisher::Caller;

use crate::ci;

/// What `run` and `check` leave in a checkout, unless `--out` names another file.
pub(crate) const DEFAULT_RECORD: &str = "nightly-results.json";

/// git in `folder`, which asks no questions.
pub(crate) fn git(folder: &Path) -> Command {
    Command::new(["git", "--no-optional-locks"], Duration::from_secs(60))
        .cwd(folder)
        .envs([("GIT_TERMINAL_PROMPT", "0"), ("SSH_ASKPASS_REQUIRE", "never")])
        .envs(in_workspace(folder))
}

/// What git prints there, if it succeeds.
pub(crate) async fn ask(folder: &Path, arguments: &[&str]) -> Option<String> {
    let answer = git(folder).args(arguments).capture(&Interrupt::never()).await;
    answer.finished.succeeded().then(|| answer.stdout.trim_end().to_owned())
}

/// What the publisher needs to open a remote from here.
pub(crate) fn caller() -> Caller {
    Caller { token: ci::git_token(), checkout: in_workspace(Path::new(".")) }
}

/// The variables that name the CI system's own checkout, if `folder` is in it.
///
/// In a job's container another user owns it, so git reads it only when it is named. Older versions
/// of git take `safe.directory` from no flag or variable.
fn in_workspace(folder: &Path) -> Vec<(&'static str, PathBuf)> {
    let root = || {
        let (workspace, folder) =
            (ci::workspace()?.canonicalize().ok()?, folder.canonicalize().ok()?);
        let mut inside = folder.ancestors().take_while(|above| above.starts_with(&workspace));
        inside.find(|above| above.join(".git").exists()).map(Path::to_owned)
    };
    root()
        .map_or_else(Vec::new, |root| vec![("GIT_DIR", root.join(".git")), ("GIT_WORK_TREE", root)])
}

/// The checkout that Owlet was started in.
pub(crate) async fn here() -> Option<Checkout> {
    Checkout::around(Path::new(".")).await
}

/// Whether that checkout has a remote, and so may not be the only one.
pub(crate) async fn has_remote() -> bool {
    match here().await {
        Some(checkout) => checkout.remote().await.is_some(),
        None => false,
    }
}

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
        static WARNED: Once = Once::new();
        let question =
            ["rev-parse", "--is-inside-work-tree", "--absolute-git-dir", "--show-prefix"];
        let answer = git(folder).args(question).capture(&Interrupt::never()).await;
        if !answer.finished.succeeded() && answer.stderr.contains("safe.directory") {
            WARNED.call_once(|| {
                caution!(
                    "the commit and the branch are unknown, because another user owns this checkout; \
                     if you trust it, add it to git's `safe.directory`"
                );
            });
        }
        let mut lines = answer.stdout.strip_prefix("true\n")?.lines();
        let (git_dir, prefix) = (lines.next()?.into(), lines.next().unwrap_or_default().to_owned());
        Some(Self { folder: folder.to_owned(), prefix, git_dir })
    }

    /// The default branch of `origin`, if the checkout knows it without asking.
    pub(crate) async fn known_default_branch(&self) -> Option<String> {
        let head = self.ask(&["symbolic-ref", "--quiet", "refs/remotes/origin/HEAD"]).await?;
        head.strip_prefix("refs/remotes/origin/").map(str::to_owned)
    }

    pub(crate) async fn commit(&self) -> Option<String> {
        self.id_of("HEAD").await
    }

    /// A tracked file that differs from the commit, or with `or_new` one that is not ignored.
    pub(crate) async fn changed(&self, or_new: bool) -> Option<String> {
        let untracked = if or_new { "--untracked-files=normal" } else { "--untracked-files=no" };
        let changes = self.ask(&["status", "--porcelain", untracked]).await?;
        let is_ours = |line: &&str| line.starts_with("??") && line.ends_with(DEFAULT_RECORD);
        Some(changes.lines().find(|line| !is_ours(line))?.get(3..)?.to_owned())
    }

    /// `origin`, or else the first.
    pub(crate) async fn remote(&self) -> Option<String> {
        let remotes = self.ask(&["remote"]).await?;
        remotes.lines().find(|name| *name == "origin").or(remotes.lines().next()).map(str::to_owned)
    }

    /// Why a run here is a trial, if this is not the branch that the suite `tracks`, or else the
    /// remote's default.
    pub(crate) async fn other_branch(
        &self,
        tracks: Option<&str>,
        history_branch: &str,
    ) -> Option<String> {
        let remote = self.remote().await;
        let tracked = self.tracked(tracks, remote.as_deref(), history_branch).await?;
        let remedy = if tracks.is_some() { "" } else { " (`tracks` gives a suite another branch)" };
        match self.ask(&["symbolic-ref", "--quiet", "HEAD"]).await {
            Some(head) => {
                let branch = head.strip_prefix("refs/heads/").unwrap_or(&head);
                (branch != tracked)
                    .then(|| format!("it checks {branch}, which is not {tracked}{remedy}"))
            }
            None if self.is_on(&tracked, remote.as_deref()).await => None,
            None => {
                Some(format!("it checks a commit that is not known to be on {tracked}{remedy}"))
            }
        }
    }

    /// Why this commit does not stand for that branch as the remote has it: it was never pushed, or
    /// it lacks the commit that the `last` run tested.
    pub(crate) async fn other_commit(
        &self,
        tracks: Option<&str>,
        history_branch: &str,
        last: Option<&str>,
    ) -> Option<String> {
        let remote = self.remote().await?;
        let branch = self.tracked(tracks, Some(&remote), history_branch).await?;
        let fetched = self.id_of(&format!("refs/remotes/{remote}/{branch}")).await;
        let was_fetched = self.is_ancestor("HEAD", fetched.as_deref().unwrap_or_default()).await;
        let lacked = match last {
            Some(last) if self.lacks(last).await => Some(last),
            _ => None,
        };
        if was_fetched && lacked.is_none() {
            return None;
        }
        let tip = self.tip_on(&remote, &branch).await.or(fetched)?;
        if !was_fetched && !self.is_ancestor("HEAD", &tip).await {
            return Some(format!("it checks a commit that is not pushed to {remote}'s {branch}"));
        }
        // A branch that was rolled back lacks it by right.
        let last = lacked?;
        (self.commit().await? != tip)
            .then(|| format!("it checks older code than the last run's, {last:.10}"))
    }

    /// A shallow clone cannot tell.
    async fn lacks(&self, commit: &str) -> bool {
        !self.is_ancestor(commit, "HEAD").await
            && self.ask(&["rev-parse", "--is-shallow-repository"]).await.as_deref() == Some("false")
    }

    async fn tracked(
        &self,
        tracks: Option<&str>,
        remote: Option<&str>,
        history_branch: &str,
    ) -> Option<String> {
        match tracks {
            Some(branch) => Some(branch.to_owned()),
            None => self.default_branch(remote?, history_branch).await,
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
                if self.id_of(&format!("{folder}{usual}")).await.is_some() {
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
            if self.is_ancestor("HEAD", tip).await {
                return true;
            }
        }
        let Some(remote) = remote else { return false };
        self.is_ancestor("HEAD", &self.tip_on(remote, branch).await.unwrap_or_default()).await
    }

    async fn tip_on(&self, remote: &str, branch: &str) -> Option<String> {
        let listing =
            self.ask(&["ls-remote", "--", remote, &format!("refs/heads/{branch}")]).await?;
        Some(listing.split_once('\t')?.0.to_owned())
    }

    async fn id_of(&self, name: &str) -> Option<String> {
        self.ask(&["rev-parse", "--verify", "--quiet", name]).await
    }

    async fn is_ancestor(&self, commit: &str, of: &str) -> bool {
        self.ask(&["merge-base", "--is-ancestor", "--end-of-options", commit, of]).await.is_some()
    }

    /// git's answer, or none if it failed.
    async fn ask(&self, arguments: &[&str]) -> Option<String> {
        ask(&self.folder, arguments).await
    }
}
