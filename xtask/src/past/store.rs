//! The history branch, and the folder that a part of it is exported to.

use std::path::{Path, PathBuf};

use anyhow::Context;
use eval_model::suite::Suite;
use eval_model::{History, Record, open};
use publisher::{Branch, Part, Reading};
use tempfile::TempDir;

pub(crate) struct Store {
    pub(crate) branch: Branch,
    pub(crate) folder: PathBuf,
}

impl Store {
    /// The same branch, with a folder that no other command reads. That lasts as long as the
    /// second result.
    pub(crate) fn apart(branch: Branch) -> anyhow::Result<(Self, TempDir)> {
        let scratch =
            tempfile::tempdir().context("cannot create a temporary folder; check TMPDIR")?;
        Ok((Self { branch, folder: scratch.path().to_owned() }, scratch))
    }

    pub(crate) fn results(&self) -> PathBuf {
        self.folder.join("results")
    }

    /// Brings the folder up to date with the branch's recent part.
    pub(crate) async fn fetch(&self) -> anyhow::Result<Reading> {
        self.fetch_part(Part::Recent(0)).await
    }

    pub(crate) async fn fetch_part(&self, part: Part<'_>) -> anyhow::Result<Reading> {
        let exported =
            self.branch.export(&self.folder, part).await.context("cannot read the history")?;
        // A suite without runs may still have something open.
        std::fs::create_dir_all(self.results())?;
        Ok(exported.reading)
    }

    /// Makes the folder hold every record of these suites, and what is open in them.
    pub(crate) async fn fetch_whole(&self, suites: &[&str]) -> anyhow::Result<Reading> {
        let is_of =
            |path: &str, suite: &&str| is_record_of(path, suite) || path == open::path_of(suite);
        self.fetch_part(Part::Chosen(&|path| suites.iter().any(|suite| is_of(path, suite)))).await
    }

    /// Fetches, and reads the suite's recent runs.
    pub(crate) async fn read(&self, suite: &Suite) -> anyhow::Result<History> {
        self.fetch().await?;
        read_folder(&self.results(), suite)
    }
}

/// Whether a path on the branch lies directly in the suite's folder of records.
pub(crate) fn is_record_of(path: &str, suite: &str) -> bool {
    path.rsplit_once('/').is_some_and(|(folder, _)| folder == publisher::results_dir(suite))
}

/// The suite's runs in a folder of records, with a warning for each file that was set aside.
pub(crate) fn read_folder(results: &Path, suite: &Suite) -> anyhow::Result<History> {
    Ok(read_folder_with(results, suite, |_| ())?.0)
}

/// Like [`read_folder`], with what `digest` takes from each record.
pub(crate) fn read_folder_with<T: Send>(
    results: &Path,
    suite: &Suite,
    digest: impl Fn(&Record) -> T + Sync,
) -> anyhow::Result<(History, Vec<history::Stored<T>>)> {
    let (history, files) = history::read_with(&results_in(results)?, suite, digest)?;
    for aside in &history.set_aside {
        caution!("{} was set aside: {}", aside.file, aside.reason);
    }
    Ok((history, files))
}

/// A checkout of the branch may be named by its root as well as by its `results`.
pub(crate) fn results_in(folder: &Path) -> anyhow::Result<PathBuf> {
    let inner = folder.join("results");
    Ok(if inner.is_dir() && !history::has_records(folder)? { inner } else { folder.to_owned() })
}
