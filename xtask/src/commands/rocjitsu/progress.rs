//! The file from which a suite's run shows a job's lines while it runs.

use std::fs::OpenOptions;
use std::io::Write;
use std::path::PathBuf;

use eval_model::forms::PROGRESS_FILE;
use rocjitsu_driver::Options;

pub(super) struct Progress(Option<PathBuf>);

impl Progress {
    pub(super) fn of(options: &Options) -> Self {
        Self(options.cells.as_ref().map(|cells| cells.with_file_name(PROGRESS_FILE)))
    }

    pub(super) fn add(&self, line: &str) {
        // The job's log has the line too, so losing it here is no error.
        if let Some(Ok(mut file)) =
            self.0.as_ref().map(|path| OpenOptions::new().append(true).create(true).open(path))
        {
            let _ = file.write_all(format!("{line}\n").as_bytes());
        }
    }
}
