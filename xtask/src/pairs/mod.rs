//! Two commits in turn, for `ab`, `bisect` and a nightly's investigation.

mod bench;
mod built_in;

use std::path::{Path, PathBuf};

use anyhow::Context;
use bisect::{Access, Commit, Repository, Tree};
use eval_model::History;
use eval_model::suite::Suite;
use evaluator::{Checkout, Evaluation, Listener, Origin, Pairing, Placement, Rerun, Selection};
use process::Interrupt;

pub(crate) use self::bench::SuiteBench;
use crate::{checkout, ci, surroundings};

pub(crate) struct Setting<'a> {
    pub(crate) suite: &'a Suite,
    /// Globs of the jobs that may run.
    pub(crate) only: Vec<String>,
    pub(crate) placement: Placement,
    pub(crate) origin: &'a Origin,
    pub(crate) work_dir: &'a Path,
    pub(crate) interrupt: &'a Interrupt,
    pub(crate) listener: Listener<'a>,
}

/// The repository that Owlet was started in.
pub(crate) async fn repository(interrupt: &Interrupt) -> anyhow::Result<Repository> {
    let credentials = ci::git_token().map(|token| token.variables()).unwrap_or_default();
    let access = Access { checkout: checkout::caller().checkout, credentials };
    Ok(Repository::of(&here()?, access, interrupt).await?)
}

fn here() -> anyhow::Result<PathBuf> {
    std::env::current_dir().context("cannot tell the current folder")
}

/// A work tree for each side, and what is built in them. Call [`Sides::close`] when done.
pub(crate) struct Sides<'a> {
    pub(crate) pairing: Pairing<'a>,
    repository: &'a Repository,
    trees: Vec<Tree>,
    /// The commit from which every side's changes are counted.
    first: Option<Commit>,
    work_dir: PathBuf,
}

impl<'a> Sides<'a> {
    pub(crate) fn new(setting: Setting<'a>, repository: &'a Repository) -> anyhow::Result<Self> {
        let Setting { suite, only, placement, origin, work_dir, interrupt, listener } = setting;
        let work_dir = std::path::absolute(work_dir).context("cannot use --work-dir")?;
        let like = Evaluation {
            root: &here()?,
            suite,
            selection: Selection { only, ..Selection::default() },
            placement,
            origin,
            environment: surroundings::environment(interrupt.clone()),
            rerun: Rerun::Line(surroundings::owlet("run", ["--suite", &suite.name])),
            past: Some(&History::default()),
            work_dir: &work_dir,
            out: &work_dir,
            listener,
        };
        let pairing = Pairing::new(&like, (suite, origin, listener), built_in::adapt)?;
        Ok(Self { pairing, repository, trees: Vec::new(), first: None, work_dir })
    }

    /// Checks out one or two commits, each in a tree of its own. One that is there already stays.
    pub(crate) async fn check_out(&mut self, commits: &[&Commit]) -> anyhow::Result<Vec<Checkout>> {
        while self.trees.len() < commits.len() {
            self.trees.push(Tree::add(self.repository, &self.work_dir).await?);
        }
        let is_crossed = |(at, commit): (usize, &&Commit)| {
            !self.trees[at].holds(commit) && self.trees[1 - at].holds(commit)
        };
        if self.trees.len() == 2 && commits.iter().enumerate().any(is_crossed) {
            self.trees.swap(0, 1);
        }
        if self.first.is_none() {
            self.pairing.home_differs_in(self.repository.differing(commits[0], None).await?);
        }
        let first = self.first.get_or_insert_with(|| commits[0].clone());
        let mut checkouts: Vec<Checkout> = Vec::new();
        for (tree, commit) in self.trees.iter_mut().zip(commits) {
            tree.check_out(commit).await?;
            let again = if checkouts.is_empty() || commits[0] != *commit { "" } else { "-again" };
            let logs = self.work_dir.join(format!("{:.10}{again}", commit.id));
            let changed = self.repository.differing(first, Some(commit)).await?;
            checkouts.push(Checkout {
                name: commit.to_string(),
                folder: tree.start(),
                logs,
                changed,
            });
        }
        Ok(checkouts)
    }

    /// Whoever has interrupted Owlet does not wait for a build.
    pub(crate) async fn close(mut self, interrupt: &Interrupt) {
        if let Err(error) = self.pairing.restore(interrupt.clone()).await {
            caution!("{error:#}");
        }
        for tree in self.trees {
            if let Err(error) = tree.close().await {
                caution!("{error}; `git worktree prune` clears what is left");
            }
        }
    }
}
