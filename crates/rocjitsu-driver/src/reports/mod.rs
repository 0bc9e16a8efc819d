//! The reports of a run. `summary.json` is true at every moment, and the others are written at the
//! end.

mod cells;
mod done;
mod markdown;
mod summary;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::time::Instant;

pub(crate) use cells::{CellsFile, machine_line};
use done::Done;
pub use summary::Summary;

use crate::files::{create_folder, replace, write, write_json};
use crate::outcome::seconds;
use crate::workloads::Check;
use crate::{CaseResult, Options, Result};

pub(crate) struct Reports {
    folder: PathBuf,
    start: Instant,
    summary: Summary,
    /// By position in the plan.
    done: BTreeMap<usize, Done>,
    /// The cases that reached each kernel.
    kernels: BTreeMap<String, BTreeSet<String>>,
}

impl Reports {
    pub(crate) fn create(options: &Options, summary: Summary) -> Result<Self> {
        let mut reports = Self {
            folder: create_folder(&options.reports)?,
            start: Instant::now(),
            summary,
            done: BTreeMap::new(),
            kernels: BTreeMap::new(),
        };
        reports.save_summary()?;
        Ok(reports)
    }

    pub(crate) fn summary(&self) -> &Summary {
        &self.summary
    }

    pub(crate) fn folder_of(&self, check: &dyn Check) -> PathBuf {
        self.folder.join(check.id())
    }

    pub(crate) fn started(&mut self, check: &dyn Check) -> Result<()> {
        self.summary.started(check.problem());
        self.save_summary()
    }

    pub(crate) fn ended(
        &mut self,
        position: usize,
        check: Box<dyn Check>,
        result: CaseResult,
    ) -> Result<()> {
        for kernel in result.kernels.iter().flatten() {
            self.kernels.entry(kernel.clone()).or_default().insert(check.id());
        }
        self.summary.ended(check.id(), &result, self.kernels.len());
        self.done.insert(position, Done { check, result });
        self.save_summary()
    }

    pub(crate) fn finish(mut self, cells: &mut CellsFile) -> Result<Summary> {
        self.summary.finish();
        let done: Vec<_> = self.done.values().collect();
        write_json(&self.folder.join("kernels.json"), &self.kernels)?;
        write_json(&self.folder.join("cases.json"), &done)?;
        write(&self.folder.join("cases.md"), |file| markdown::cases(file, &done))?;
        write(&self.folder.join("summary.md"), |file| {
            markdown::summary(file, &self.summary, &done)
        })?;
        // Last, so that `complete` also vouches for the other reports.
        self.save_summary()?;
        cells.finish(&self.summary, self.kernels.keys())?;
        Ok(self.summary)
    }

    fn save_summary(&mut self) -> Result<()> {
        self.summary.elapsed_seconds = seconds(self.start.elapsed());
        replace(&self.folder.join("summary.json"), |draft| write_json(draft, &self.summary))
    }
}
