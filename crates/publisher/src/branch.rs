//! One branch, and how it moves forward among rival writers.

use git2::{Oid, Repository, Tree};

use crate::objects::{self, Change};
use crate::{Error, Remote, Result};

/// Each lost race is another writer's success, so this many writers can start at once.
const MOST_RACES: u32 = 200;
/// A refusal while the branch stands still may be a held lock or a dropped connection.
const MOST_REFUSALS: u32 = 3;

/// A branch of a [`Remote`].
#[derive(Clone)]
pub struct Branch {
    pub(crate) remote: Remote,
    pub(crate) name: String,
}

impl Remote {
    /// One of its branches, which need not exist.
    pub fn branch(&self, name: &str) -> Result<Branch> {
        if name.contains('\0') || !git2::Branch::name_is_valid(name)? {
            return Err(Error::BranchName(name.to_owned()));
        }
        Ok(Branch { remote: self.clone(), name: name.to_owned() })
    }
}

impl Branch {
    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn remote(&self) -> &Remote {
        &self.remote
    }

    /// Adds or replaces one file, given from the branch's root. False if nothing changed.
    pub async fn add_file(&self, path: &str, content: &[u8]) -> Result<bool> {
        let files = [(path.to_owned(), self.remote.repository()?.blob(content)?)];
        self.advance(|repository, tree| {
            let added = objects::with_files(repository, tree, &files)?.id();
            let change = Change { tree: added, message: format!("Add {path}"), merges: None };
            Ok((added != tree.id(), change))
        })
        .await
    }

    /// Replaces one file with what `change` makes of it, if anything; an absent file is none. Of
    /// rival writers, each sees what the one before it wrote, so `change` may be asked again.
    pub async fn change_file<T>(
        &self,
        path: &str,
        mut change: impl FnMut(Option<&[u8]>) -> (T, Option<String>),
    ) -> Result<T> {
        self.advance(|repository, tree| {
            let old = objects::read(repository, tree, path)?;
            let (outcome, content) = change(old.as_ref().map(git2::Blob::content));
            let changed = match content {
                Some(content) => {
                    let files = [(path.to_owned(), repository.blob(content.as_bytes())?)];
                    objects::with_files(repository, tree, &files)?.id()
                }
                None => tree.id(),
            };
            Ok((outcome, Change { tree: changed, message: format!("Update {path}"), merges: None }))
        })
        .await
    }

    /// What `read` makes of the branch's files, which are none if it does not exist.
    pub(crate) async fn look<T>(
        &self,
        read: impl FnMut(&Repository, &Tree) -> Result<T>,
    ) -> Result<T> {
        self.with_tree(self.fetched().await?, read).await
    }

    /// Where the branch is now, with its folders fetched.
    pub(crate) async fn fetched(&self) -> Result<Option<Oid>> {
        let Some(tip) = self.remote.tip(&self.name).await? else { return Ok(None) };
        self.remote.fetch(&self.name, tip).await.map(Some)
    }

    /// `read` is asked again each time that it has named files which are not fetched yet.
    pub(crate) async fn with_tree<T>(
        &self,
        commit: Option<Oid>,
        mut read: impl FnMut(&Repository, &Tree) -> Result<T>,
    ) -> Result<T> {
        loop {
            let outcome = {
                let repository = self.remote.repository()?;
                let tree = objects::tree_of(&repository, commit)?;
                read(&repository, &tree)
            };
            match outcome {
                Err(Error::Unfetched(blobs)) => self.remote.fetch_blobs(&self.name, &blobs).await?,
                other => return other,
            }
        }
    }

    /// Commits and pushes what `plan` makes of the branch's files, unless that is no change.
    /// After a lost race, `plan` is asked again about the newer files.
    pub(crate) async fn advance<T>(
        &self,
        mut plan: impl FnMut(&Repository, &Tree) -> Result<(T, Change)>,
    ) -> Result<T> {
        let (mut races, mut refusals) = (0, 0);
        let mut tip = self.remote.tip(&self.name).await?;
        loop {
            if let Some(known) = tip {
                tip = Some(self.remote.fetch(&self.name, known).await?);
            }
            let planned = self.with_tree(tip, |repository, tree| {
                let (outcome, change) = plan(repository, tree)?;
                let commit = (change.tree != tree.id()).then(|| change.commit(repository, tip));
                Ok((outcome, commit.transpose()?))
            });
            let (outcome, commit) = planned.await?;
            let Some(commit) = commit else { return Ok(outcome) };
            let Err(refusal) = self.remote.push(&self.name, commit).await else {
                return Ok(outcome);
            };
            self.remote.back_off(races + refusals + 1).await;
            let Ok(now) = self.remote.tip(&self.name).await else { return Err(refusal) };
            if now == Some(commit) {
                // Only the reply was lost.
                return Ok(outcome);
            }
            *if now == tip { &mut refusals } else { &mut races } += 1;
            if refusals == MOST_REFUSALS {
                return Err(refusal);
            }
            if races == MOST_RACES {
                return Err(Error::Busy { branch: self.name.clone(), attempts: races });
            }
            tip = now;
        }
    }
}
