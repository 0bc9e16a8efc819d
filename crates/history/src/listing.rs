//! Which files of a results folder belong to which suite, and in what order.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use eval_model::order::Place;
use eval_model::suite::Suite;
use eval_model::{Record, SetAside, names};

use crate::file::{read_record, set_aside};
use crate::head::{self, CANARY};

/// A results folder that cannot be read.
#[derive(Debug, thiserror::Error)]
#[error("cannot read the results folder {}; name the folder that holds the <date>.json records", folder.display())]
pub struct Error {
    folder: PathBuf,
    source: std::io::Error,
}

pub(crate) struct Listed {
    pub(crate) path: PathBuf,
    /// Relative to the results folder.
    pub(crate) name: String,
    pub(crate) bytes: u64,
    pub(crate) place: Place,
    in_suite_folder: bool,
}

impl Listed {
    /// aorta's records name no suite, so the folder of one decides.
    pub(crate) fn adopt(&self, record: &mut Record, suite: &Suite) -> Result<(), String> {
        let own = &record.suite;
        if *own == suite.name {
            return Ok(());
        }
        if !self.in_suite_folder || own != names::DEFAULT_SUITE {
            return Err(format!("it is a run of the suite {own}; move it to the subfolder {own}"));
        }
        record.advisory = suite.name == CANARY;
        record.suite.clone_from(&suite.name);
        Ok(())
    }

    pub(crate) fn whole(&self, suite: &Suite) -> Result<Record, String> {
        let mut record = read_record(&self.path)?;
        self.adopt(&mut record, suite).map(|()| record)
    }
}

#[derive(Default)]
pub(crate) struct Listing {
    /// Oldest first.
    pub(crate) files: Vec<Listed>,
    pub(crate) set_aside: Vec<SetAside>,
}

/// The names of the suites that have files in a results folder: `nightly` first, then by name.
pub fn suites(results_dir: &Path) -> Result<Vec<String>, Error> {
    let mut found = BTreeSet::new();
    let mut damaged = false;
    for path in children(results_dir)? {
        let name = file_name(&path);
        if is_record(&path) {
            match head::of(&path) {
                Ok(head) => drop(found.insert(head.suite)),
                Err(_) => damaged = true,
            }
        } else if path.is_dir() && names::is_safe(&name) && has_records(&path)? {
            found.insert(name);
        }
    }
    let default = (found.remove(names::DEFAULT_SUITE)
        || (damaged && top_suites(results_dir)?.is_empty()))
    .then(|| names::DEFAULT_SUITE.to_owned());
    Ok(default.into_iter().chain(found).collect())
}

/// Whether any record lies in the folder itself.
pub fn has_records(folder: &Path) -> Result<bool, Error> {
    Ok(records_in(folder)?.next().is_some())
}

fn top_suites(results_dir: &Path) -> Result<BTreeSet<String>, Error> {
    Ok(records_in(results_dir)?.filter_map(|path| Some(head::of(&path).ok()?.suite)).collect())
}

pub(crate) fn of_suite(results_dir: &Path, suite: &str) -> Result<Listing, Error> {
    let mut listing = Listing::default();
    listing.add(results_dir, suite, false)?;
    // A damaged file at the top names no suite, and counts against those whose runs lie beside it.
    if listing.files.is_empty() && suite != names::DEFAULT_SUITE {
        listing.set_aside.clear();
    }
    let own = results_dir.join(suite);
    if own.is_dir() {
        listing.add(&own, suite, true)?;
    }
    Ok(listing)
}

/// Every file of a folder that holds one suite alone.
pub(crate) fn of_own_folder(folder: &Path, suite: &str) -> Result<Listing, Error> {
    let mut listing = Listing::default();
    listing.add(folder, suite, true)?;
    Ok(listing)
}

impl Listing {
    fn add(&mut self, folder: &Path, suite: &str, in_suite_folder: bool) -> Result<(), Error> {
        for path in records_in(folder)? {
            let name = file_name(&path);
            let name = if in_suite_folder { format!("{suite}/{name}") } else { name };
            match head::of(&path) {
                Ok(head) if in_suite_folder || head.suite == suite => {
                    let bytes = fs::metadata(&path).map_or(0, |file| file.len());
                    let place = head.place;
                    self.files.push(Listed { path, name, bytes, place, in_suite_folder });
                }
                Ok(_) => {}
                Err(reason) => self.set_aside.push(set_aside(&name, reason)),
            }
        }
        self.files
            .sort_by(|a, b| (a.place, a.path.file_stem()).cmp(&(b.place, b.path.file_stem())));
        Ok(())
    }
}

fn records_in(folder: &Path) -> Result<impl Iterator<Item = PathBuf>, Error> {
    Ok(children(folder)?.into_iter().filter(|path| is_record(path)))
}

fn children(folder: &Path) -> Result<Vec<PathBuf>, Error> {
    let listed =
        fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    listed.map_err(|source| Error { folder: folder.to_owned(), source })
}

/// A broken link counts, so that it is set aside by name. A pipe does not: reading it would never
/// end.
fn is_record(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json"))
        && !file_name(path).starts_with('.')
        && (path.is_file() || !path.exists())
}

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}
