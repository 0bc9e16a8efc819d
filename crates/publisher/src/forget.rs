//! Takes a run or a suite off the branch.

use eval_model::{open, summary};
use git2::{Repository, Tree};

use crate::header::{date_in, results_dir};
use crate::index::{self, Index};
use crate::objects::{self, Change};
use crate::{Branch, Error, Judgement, Result};

impl Branch {
    /// Removes the records at `paths` and the run's kept files, and stores what the other runs
    /// show. The judgement is of a whole reading. Returns the paths that went.
    pub async fn forget_run(
        &self,
        (suite, run_id): (&str, &str),
        paths: &[String],
        judgement: Judgement<'_>,
    ) -> Result<Vec<String>> {
        let findings = judgement.findings(&self.remote.repository()?)?;
        let findings = findings.ok_or_else(|| Error::Findings(open::path_of(suite)))?;
        self.advance(|repository, tree| {
            let mut index = Index::of(repository, tree, suite)?;
            index.learn(repository, usize::MAX)?;
            let is_sealed = judgement.mark(&mut index, false);
            let folder = results_dir(suite);
            index.runs.retain(|run| !paths.contains(&format!("{folder}/{}", run.file)));
            let gone =
                present(tree, paths.iter().cloned().chain([format!("files/{suite}/{run_id}")]))?;
            let changed = objects::without(repository, tree, &gone)?;
            let changed =
                objects::with_files(repository, &changed, &[(open::path_of(suite), findings)])?;
            let changed = judgement.summarised(repository, &changed, &index)?;
            index.seal = index::seal_of(&changed, suite)?;
            if !is_sealed {
                index.unseal();
            }
            let message = format!("Forget run {run_id} of {suite}");
            Ok((
                gone,
                Change { tree: index.written(repository, &changed)?.id(), message, merges: None },
            ))
        })
        .await
    }

    /// Removes a suite's records, kept files, index and summary, and whichever of `others` exist.
    /// Returns the paths that went.
    pub async fn forget_suite(&self, suite: &str, others: &[String]) -> Result<Vec<String>> {
        self.advance(|repository, tree| {
            let beside =
                [format!("files/{suite}"), index::path_of(suite), summary::folder_of(suite)];
            let paths = records(repository, tree, suite)?.into_iter().chain(beside);
            let gone = present(tree, paths.chain(others.iter().cloned()))?;
            let tree = objects::without(repository, tree, &gone)?.id();
            Ok((gone, Change { tree, message: format!("Forget the suite {suite}"), merges: None }))
        })
        .await
    }
}

/// The default suite's folder also holds the other suites' folders.
fn records(repository: &Repository, tree: &Tree, suite: &str) -> Result<Vec<String>> {
    let mut paths = vec![format!("results/{suite}")];
    if results_dir(suite) == "results" {
        let names = objects::files_in(repository, tree, "results")?.into_keys();
        paths.extend(
            names.filter(|name| date_in(name).is_some()).map(|name| format!("results/{name}")),
        );
    }
    Ok(paths)
}

fn present(tree: &Tree, paths: impl Iterator<Item = String>) -> Result<Vec<String>> {
    paths
        .filter_map(|path| objects::find(tree, &path).map(|it| it.map(|_| path)).transpose())
        .collect()
}
