//! Logs and raw reports. They are published as `.txt`, so that no browser runs what a workload
//! wrote.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use eval_model::names;

use crate::draft::Draft;
use crate::layout::Names;
use crate::{Error, SuiteHistory};

/// The bytes of kept files that a site may hold. The newest runs are served first.
const SITE_BYTES: u64 = 300_000_000;

/// The files of one suite that the site holds, by run and stored name.
#[derive(Default)]
pub(crate) struct Kept(HashMap<usize, HashMap<String, String>>);

impl Kept {
    /// From the site's root.
    pub(crate) fn path(&self, run: usize, file: &str) -> Option<&str> {
        self.0.get(&run)?.get(file).map(String::as_str)
    }
}

/// Copies the files that still exist, and tells each suite where they are.
pub(crate) fn copy(suites: &[SuiteHistory], draft: &Draft) -> Result<Vec<Kept>, Error> {
    let mut kept: Vec<_> = suites.iter().map(|_| Kept::default()).collect();
    let (mut room, mut folders) = (SITE_BYTES, Names::default());
    for age in 1..=suites.iter().map(|suite| suite.runs.len()).max().unwrap_or_default() {
        for (suite, kept) in suites.iter().zip(&mut kept) {
            let Some(run) = suite.runs.len().checked_sub(age) else { continue };
            let (record, digest) = (&suite.runs[run].path, &suite.runs[run].digest);
            let Some(from) = files_folder(record, &digest.files_dir) else { continue };
            let (to, mut taken) = (folders.claim(digest.files_dir.clone()), Names::default());
            for file in &digest.files {
                let fitting = file_inside(&from, file).filter(|(_, bytes)| *bytes <= room);
                let Some((source, bytes)) = fitting else { continue };
                room -= bytes;
                let path =
                    format!("{to}/{}.txt", taken.claim(names::slug(&file.replace('/', "-"))));
                draft.copy(&source, &path)?;
                kept.0.entry(run).or_default().insert(file.clone(), path);
            }
        }
    }
    Ok(kept)
}

/// Beside the record, or at the root of the branch, which is one or two folders above it.
fn files_folder(record: &Path, files_dir: &str) -> Option<PathBuf> {
    let record = fs::canonicalize(record).ok()?;
    record.ancestors().skip(1).take(3).map(|dir| dir.join(files_dir)).find(|dir| dir.is_dir())
}

/// A record may name any path, so neither `..` nor a link may lead out of its folder.
fn file_inside(folder: &Path, file: &str) -> Option<(PathBuf, u64)> {
    let path = fs::canonicalize(folder.join(file)).ok().filter(|path| path.starts_with(folder))?;
    let found = fs::metadata(&path).ok().filter(fs::Metadata::is_file)?;
    Some((path, found.len()))
}
