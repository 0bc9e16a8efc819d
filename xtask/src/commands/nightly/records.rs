//! The folder in which `nightly` keeps a suite's records until they are on the branch.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Context;
use eval_model::Record;

use crate::files;

pub(super) struct Records {
    folder: PathBuf,
    suite: String,
}

impl Records {
    pub(super) fn of(out_dir: &Path, suite: &str) -> Self {
        Self { folder: out_dir.join("records"), suite: suite.to_owned() }
    }

    /// The newest run's record.
    pub(super) fn latest(&self) -> PathBuf {
        self.folder.join(format!("{}.json", self.suite))
    }

    /// Sets a copy aside, which the next run does not replace but publishes.
    pub(super) fn hold(&self, record: &Record) -> anyhow::Result<PathBuf> {
        let copy = self.folder.join(format!("{}@{}.unpublished", self.suite, record.run_id));
        files::write_whole(&copy, fs::read(self.latest()).context("cannot set the record aside")?)?;
        Ok(copy)
    }

    /// The copies that were set aside.
    pub(super) fn held(&self) -> Vec<PathBuf> {
        let start = format!("{}@", self.suite);
        let is_held = |name: &str| name.starts_with(&start) && name.ends_with(".unpublished");
        let found = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        let mut held: Vec<_> =
            found.filter(|file| is_held(&file.file_name().to_string_lossy())).map(|file| file.path()).collect();
        held.sort();
        held
    }

    /// Removes the kept files of earlier runs, unless one of them still waits to be published.
    pub(super) fn clear_earlier_files(&self) {
        if self.held().is_empty() {
            // There may be none, and those that stay cost only space.
            let _ = fs::remove_dir_all(self.folder.join("files").join(&self.suite));
        }
    }
}
