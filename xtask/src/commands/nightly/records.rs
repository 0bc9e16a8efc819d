//! The folder in which `nightly` keeps a suite's records until they are on the branch.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::Context;
use eval_model::{Record, limits};
use evaluator::{files, owned};

use crate::surroundings;

const HELD: &str = ".unpublished";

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
        let copy = self.folder.join(format!("{}@{}{HELD}", self.suite, record.run_id));
        make_publishable(&self.latest())?;
        files::write_whole(&copy, fs::read(self.latest()).context("cannot set the record aside")?)?;
        Ok(copy)
    }

    /// The copies that were set aside. One that no later night could publish either is renamed, and
    /// left out.
    pub(super) fn held(&self) -> Vec<PathBuf> {
        let is_publishable = |file: &PathBuf| {
            let checked = make_publishable(file).and_then(|()| Ok(publisher::record_in(file)?));
            let Err(error) = checked else { return true };
            let aside = file.with_extension("damaged");
            let _ = fs::rename(file, &aside);
            caution!("{error:#}; it is now {}, and will not be published", aside.display());
            false
        };
        let file = |run_id: String| self.folder.join(format!("{}@{run_id}{HELD}", self.suite));
        self.held_runs().into_iter().map(file).filter(is_publishable).collect()
    }

    fn held_runs(&self) -> Vec<String> {
        let start = format!("{}@", self.suite);
        let run_id = |name: &str| Some(name.strip_prefix(&start)?.strip_suffix(HELD)?.to_owned());
        let found = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        let mut runs: Vec<_> =
            found.filter_map(|file| run_id(file.file_name().to_str()?)).collect();
        runs.sort();
        runs
    }

    /// Before a run: removes the kept files of earlier ones, except of those that still wait to be
    /// published.
    pub(super) fn make_room(&self) -> anyhow::Result<()> {
        let (latest, kept) = (self.latest(), self.folder.join("files").join(&self.suite));
        anyhow::ensure!(
            planner::is_own_folder(&self.folder) || is_ours_to_replace(&latest),
            "{} is no record of Owlet's, and tonight's would replace it; move it, or name another --out-dir",
            latest.display()
        );
        // The newest record's files are ours, whether or not they are listed.
        if kept.exists()
            && owned::hidden_in(&kept).is_none()
            && let Ok(record) = surroundings::read_record(&latest)
        {
            owned::hide(&kept, &record.run_id);
        }
        let held = self.held_runs();
        owned::remove_hidden(&kept, |run_id| held.iter().any(|held| held == run_id));
        Ok(())
    }
}

/// Writing a record trims it to the limit.
fn make_publishable(file: &Path) -> anyhow::Result<()> {
    if fs::metadata(file).is_ok_and(|found| found.len() > limits::PUBLISHED_FILE_BYTES) {
        files::write_record(file, &surroundings::read_record(file)?)?;
    }
    Ok(())
}

/// Whether it is absent, empty, or starts as a record does.
fn is_ours_to_replace(file: &Path) -> bool {
    let mut start = Vec::new();
    let _ = File::open(file).and_then(|file| file.take(64).read_to_end(&mut start));
    start.is_empty() || String::from_utf8_lossy(&start).contains("\"schema_version\"")
}
