//! Writing the reports' files.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::{Error, Result};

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
