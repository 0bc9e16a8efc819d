//! The user's repository: its commits, and what lies between them.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use eval_model::investigation::Range;
use process::Interrupt;

use crate::git::{Access, Commit, Git, GitError};

/// A shallow clone gains these many commits in turn, and last all that there are.
const DEPTHS: [&str; 4] = ["--deepen=64", "--deepen=512", "--deepen=4096", "--unshallow"];

pub struct Repository {
    pub(crate) git: Git,
}

impl Repository {
    /// The one that holds `folder`.
    pub async fn of(
        folder: &Path,
        access: Access,
        interrupt: &Interrupt,
    ) -> Result<Self, GitError> {
        let git = Git { folder: folder.to_owned(), access, interrupt: interrupt.clone() };
        let found = git.run(["rev-parse", "--git-dir"]).await;
        found.map_err(|error| error.or_refusal(|| GitError::NoRepository(folder.to_owned())))?;
        Ok(Self { git })
    }

    /// A shallow clone is deepened until it has that commit.
    pub async fn commit(&self, name: &str) -> Result<Commit, GitError> {
        let is_hash = name.len() >= 40 && name.bytes().all(|byte| byte.is_ascii_hexdigit());
        let is_relative = name.contains(['~', '^']);
        let mut depths = DEPTHS.into_iter();
        loop {
            let found = self.git.commit(name).await;
            let may_come =
                matches!(found, Err(GitError::UnknownCommit(_))) && (is_hash || is_relative);
            if !may_come || !self.deepen("HEAD", depths.next()).await? {
                return found;
            }
        }
    }

    /// The commits after `good` up to `bad`. A shallow clone is deepened until it has them all.
    pub async fn range(&self, good: &str, bad: &str) -> Result<Range, GitError> {
        let (good, bad) = (self.commit(good).await?, self.commit(bad).await?);
        if good == bad {
            return Err(GitError::EmptyRange(bad));
        }
        let mut range =
            Range { good: vec![good.id.clone()], bad: bad.id.clone(), ..Range::default() };
        self.complete(&range).await?;
        if !self.leads(&good.id, &bad.id).await {
            return Err(GitError::NotAncestor { good: good.into(), bad: bad.into() });
        }
        range.commits = self.candidates(&range).await?.len();
        Ok(range)
    }

    /// Where the clone is cut off, a commit seems to have no parent.
    pub(crate) async fn complete(&self, range: &Range) -> Result<(), GitError> {
        for name in range.good.iter().chain([&range.bad]) {
            self.commit(name).await?;
        }
        for depth in DEPTHS {
            let roots =
                self.git.list(["--max-parents=0"].into_iter().chain(selection(range))).await?;
            if roots.is_empty() || !self.deepen(&range.bad, Some(depth)).await? {
                break;
            }
        }
        Ok(())
    }

    /// False if there is no more to fetch.
    async fn deepen(&self, tip: &str, depth: Option<&str>) -> Result<bool, GitError> {
        let is_shallow = self.git.run(["rev-parse", "--is-shallow-repository"]).await? == "true";
        let remotes = self.git.run(["remote"]).await?;
        let remote = remotes.lines().find(|name| *name == "origin").or(remotes.lines().next());
        let Some((remote, depth)) = remote.zip(depth).filter(|_| is_shallow) else {
            return Ok(false);
        };
        let tip = self.git.commit(tip).await?.id;
        let fetch =
            ["fetch", "--quiet", "--no-tags", "--no-recurse-submodules", depth, "--", remote];
        // The remote does not know a commit that was made here, but may know its branch.
        if self.git.run(fetch.iter().chain([&tip.as_str()])).await.is_err() {
            self.git.run(fetch).await?;
        }
        Ok(true)
    }

    /// Whether `earlier` is known to be an ancestor of `later`, or the same.
    pub async fn leads(&self, earlier: &str, later: &str) -> bool {
        let question = ["merge-base", "--is-ancestor", "--end-of-options", earlier, later];
        self.git.run(question).await.is_ok()
    }

    /// Those of `files` that differ between two commits.
    pub(crate) async fn changed(&self, commits: [&str; 2], files: &[PathBuf]) -> Vec<String> {
        let mut changed = Vec::new();
        for file in files {
            let diff = ["diff", "--name-only", commits[0], commits[1], "--"].map(OsStr::new);
            // git refuses a file that is outside the repository.
            let names = self.git.run(diff.into_iter().chain([file.as_os_str()])).await;
            changed.extend(names.ok().filter(|names| !names.is_empty()));
        }
        changed
    }

    /// The files in which a commit, or else the work tree, differs from `from`. Their paths start
    /// at the folder that the repository was opened from.
    pub async fn differing(
        &self,
        from: &Commit,
        to: Option<&Commit>,
    ) -> Result<Vec<PathBuf>, GitError> {
        if Some(from) == to {
            return Ok(Vec::new());
        }
        let top = PathBuf::from(self.git.run(["rev-parse", "--show-cdup"]).await?);
        let commits = [from].into_iter().chain(to).map(|commit| commit.id.as_str());
        Ok(self.git.differing(commits).await?.iter().map(|file| top.join(file)).collect())
    }

    /// The range's commits. Those that would halve it best come first.
    pub(crate) async fn candidates(&self, range: &Range) -> Result<Vec<String>, GitError> {
        let question =
            ["rev-list", "--bisect-all"].into_iter().chain(selection(range)).chain(["--"]);
        let listing = self.git.run(question).await?;
        Ok(listing.lines().filter_map(|line| line.split(' ').next()).map(str::to_owned).collect())
    }

    /// Those of the range that descend from its good end. Any other may still have a fault that was
    /// fixed before that.
    pub(crate) async fn descendants(&self, range: &Range) -> Result<HashSet<String>, GitError> {
        let question = ["--ancestry-path", &range.bad, "--not", &range.good[0]];
        Ok(self.git.list(question).await?.into_iter().map(|commit| commit.id).collect())
    }

    /// The range's commits, newest first.
    pub async fn commits(&self, range: &Range) -> Result<Vec<Commit>, GitError> {
        self.git.list(["--topo-order"].into_iter().chain(selection(range))).await
    }

    /// Of a range's only commit, a parent that is known to be good, or else its first.
    pub(crate) async fn parent(&self, range: &Range) -> Result<Commit, GitError> {
        let parents = self.git.list(["--no-walk=unsorted", &format!("{}^@", range.bad)]).await?;
        let parent =
            parents.iter().find(|parent| range.good.contains(&parent.id)).or(parents.first());
        parent.cloned().ok_or_else(|| GitError::UnknownCommit(format!("{}^", range.bad)))
    }
}

fn selection(range: &Range) -> impl Iterator<Item = &str> {
    [range.bad.as_str(), "--not"].into_iter().chain(range.good.iter().map(String::as_str))
}
