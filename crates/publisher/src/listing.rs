//! Which runs the branch has. Only a record that no index lists is fetched to tell.

use git2::{Repository, Tree};

use crate::index::{self, Index, Listed};
use crate::{Branch, Result};

impl Branch {
    /// Oldest first.
    pub async fn runs_of(&self, suite: &str) -> Result<Vec<Listed>> {
        self.look(|repository, tree| runs_in(repository, tree, suite)).await
    }

    /// Each suite that has runs, with those runs.
    pub async fn runs(&self) -> Result<Vec<(String, Vec<Listed>)>> {
        self.look(|repository, tree| {
            let mut suites = Vec::new();
            for suite in index::suites(repository, tree)? {
                let runs = runs_in(repository, tree, &suite)?;
                suites.extend((!runs.is_empty()).then_some((suite, runs)));
            }
            Ok(suites)
        })
        .await
    }
}

fn runs_in(repository: &Repository, tree: &Tree, suite: &str) -> Result<Vec<Listed>> {
    let mut index = Index::of(repository, tree, suite)?;
    index.learn(repository, usize::MAX)?;
    Ok(index.runs)
}
