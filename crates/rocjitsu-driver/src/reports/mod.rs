//! The reports of a run. `summary.json` is true at every moment, and the others are written at the
//! end.

mod cells;
mod done;
mod markdown;
mod summary;

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::time::Instant;

pub(crate) use cells::{CellsFile, machine_line};
use done::Done;
use serde::Serialize;
pub use summary::Summary;

use crate::outcome::seconds;
use crate::workloads::Check;
use crate::{CaseResult, Error, Options, Result};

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

/// Gives its absolute path.
pub(crate) fn create_folder(reports: &Path) -> Result<PathBuf> {
    let folder = std::path::absolute(reports).map_err(Error::at(reports))?;
    if let Some(parent) = folder.parent() {
        fs::create_dir_all(parent).map_err(Error::at(parent))?;
    }
    fs::create_dir(&folder).map_err(|error| match error.kind() {
        io::ErrorKind::AlreadyExists => Error::ReportsExist(reports.to_owned()),
        _ => Error::at(&folder)(error),
    })?;
    Ok(folder)
}

/// In one step, so that a kill leaves the old file or the new one.
pub(crate) fn replace(path: &Path, fill: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
    let draft =
        path.with_file_name(format!(".{}.draft", path.file_name().unwrap_or_default().display()));
    fill(&draft)?;
    fs::rename(draft, path).map_err(Error::at(path))
}

pub(crate) fn write_text(path: &Path, text: &(impl AsRef<[u8]> + ?Sized)) -> Result<()> {
    fs::write(path, text).map_err(Error::at(path))
}

pub(crate) fn write_json(path: &Path, value: &impl Serialize) -> Result<()> {
    write(path, |file| {
        serde_json::to_writer_pretty(&mut *file, value)?;
        file.write_all(b"\n")
    })
}

pub(crate) fn write(
    path: &Path,
    fill: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>,
) -> Result<()> {
    let mut file = BufWriter::new(File::create(path).map_err(Error::at(path))?);
    fill(&mut file).and_then(|()| file.flush()).map_err(Error::at(path))
}
