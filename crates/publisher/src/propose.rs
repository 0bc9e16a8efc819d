//! The branch of a pull request.

use crate::objects::{self, Change};
use crate::{Error, Remote, Result};

/// Files to offer for review.
#[derive(Debug, Clone, Copy)]
pub struct Proposal<'a> {
    /// The branch that should receive them.
    pub base: &'a str,
    /// The pull request's own branch.
    pub branch: &'a str,
    /// Each path, from the repository's root, with its new content.
    pub files: &'a [(&'a str, &'a [u8])],
    pub message: &'a str,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Proposed {
    /// The base already has these files. Nothing was pushed.
    SameAsBase,
    /// The branch already offers exactly this.
    AlreadyProposed,
    Pushed,
}

impl Remote {
    /// The id of the file at each of `paths` on a branch; none where it has no such file.
    pub async fn file_ids(&self, branch: &str, paths: &[&str]) -> Result<Vec<Option<String>>> {
        let tip = self.branch(branch)?.fetched().await?;
        let repository = self.repository()?;
        let tree = objects::tree_of(&repository, tip)?;
        let id_of = |path: &&str| Ok(objects::find(&tree, path)?.map(|it| it.id().to_string()));
        paths.iter().map(id_of).collect()
    }

    /// Makes the proposal's branch differ from today's base in the given files alone.
    ///
    /// An existing branch gains a merge of the base, so its earlier commits stay and no push is
    /// forced.
    pub async fn propose(&self, proposal: Proposal<'_>) -> Result<Proposed> {
        let (base, branch) = (self.branch(proposal.base)?.name, self.branch(proposal.branch)?);
        if base == branch.name {
            return Err(Error::ProposalOnBase(base));
        }
        let Some(tip) = self.tip(&base).await? else {
            return Err(Error::NoBase { remote: self.to_string(), branch: base });
        };
        let tip = self.fetch(&base, tip).await?;
        let proposed = {
            let repository = self.repository()?;
            let blob =
                |&(path, content): &(&str, &[u8])| Ok((path.to_owned(), repository.blob(content)?));
            let files = proposal.files.iter().map(blob).collect::<Result<Vec<_>>>()?;
            let tree = objects::tree_of(&repository, Some(tip))?;
            let proposed = objects::with_files(&repository, &tree, &files)?.id();
            if proposed == tree.id() {
                return Ok(Proposed::SameAsBase);
            }
            proposed
        };
        let pushed = branch.advance(|_, tree| {
            let message = proposal.message.to_owned();
            Ok((tree.id() != proposed, Change { tree: proposed, message, merges: Some(tip) }))
        });
        Ok(if pushed.await? { Proposed::Pushed } else { Proposed::AlreadyProposed })
    }
}
