//! Reads stored records into runs and series, without ever holding them all in memory.
//!
//! A results folder is the history branch's `results/`, with the suite `nightly` at its top and each other
//! suite in a subfolder, or any flat folder of records. A folder that cannot be read is an [`Error`], never
//! an empty history. A file that cannot be used is named in [`History::set_aside`].
//!
//! To show a record that is not stored yet, [`History::push`] it; one that is already there is ignored.

mod head;
mod listing;
mod stream;

use std::path::{Path, PathBuf};

use eval_model::suite::Suite;
use eval_model::{History, Record, SetAside, limits};
pub use listing::{CANARY, has_records, suites};
use listing::{Listed, Listing};

/// A results folder that cannot be read.
#[derive(Debug, thiserror::Error)]
#[error("cannot read the results folder {}; name the folder that holds the <date>.json records", folder.display())]
pub struct Error {
    folder: PathBuf,
    source: std::io::Error,
}

/// The file of one run, with what [`read_with`] took from its record.
#[derive(Debug)]
pub struct Stored<T> {
    pub path: PathBuf,
    pub digest: T,
}

/// The newest `max_runs` runs of a suite (all of them for 0), oldest first by `generated_at`.
pub fn read(results_dir: &Path, suite: &Suite, max_runs: usize) -> Result<History, Error> {
    read_with(results_dir, suite, max_runs, |_| ()).map(|(history, _)| history)
}

/// Like [`read`], and shows each record in full to `digest` while it is in memory.
///
/// The list that is returned has one item for each of [`History::runs`].
pub fn read_with<T: Send>(
    results_dir: &Path,
    suite: &Suite,
    max_runs: usize,
    digest: impl Fn(&Record) -> T + Sync,
) -> Result<(History, Vec<Stored<T>>), Error> {
    Ok(read_newest(listing::of_suite(results_dir, &suite.name)?, suite, max_runs, digest))
}

/// Like [`read_with`], for a suite's own folder that lies outside a results folder.
pub fn read_own_folder<T: Send>(
    folder: &Path,
    suite: &Suite,
    max_runs: usize,
    digest: impl Fn(&Record) -> T + Sync,
) -> Result<(History, Vec<Stored<T>>), Error> {
    Ok(read_newest(listing::of_own_folder(folder, &suite.name)?, suite, max_runs, digest))
}

fn read_newest<T: Send>(
    Listing { files, set_aside }: Listing,
    suite: &Suite,
    max_runs: usize,
    digest: impl Fn(&Record) -> T + Sync,
) -> (History, Vec<Stored<T>>) {
    let wanted = if max_runs == 0 { files.len() } else { max_runs };
    let mut first = files.len().saturating_sub(wanted);
    loop {
        let (mut history, stored) = read_files(&files[first..], suite, &digest);
        // A damaged file must not cost a good run its place.
        let short = wanted.saturating_sub(stored.len());
        if short == 0 || first == 0 {
            history.set_aside.extend(set_aside);
            history.set_aside.sort_by(|a, b| a.file.cmp(&b.file));
            return (history, stored);
        }
        first = first.saturating_sub(short);
    }
}

fn read_files<T: Send>(
    files: &[Listed],
    suite: &Suite,
    digest: &(impl Fn(&Record) -> T + Sync),
) -> (History, Vec<Stored<T>>) {
    let mut history = History::with_aliases(suite.aliases.clone());
    let mut stored = Vec::new();
    let load = |file: &Listed| {
        let record = file.adopt(read_record(&file.path)?, suite)?;
        Ok((digest(&record), record))
    };
    stream::in_order(files, load, |file, loaded| match loaded {
        Ok((digest, record)) => {
            history.push(record);
            if history.runs().len() > stored.len() {
                stored.push(Stored { path: file.path.clone(), digest });
            }
        }
        Err(reason) => history.set_aside.push(set_aside(&file.name, reason)),
    });
    (history, stored)
}

fn read_record(path: &Path) -> Result<Record, String> {
    let text = decode::text::read(path, limits::RESULT_FILE_BYTES).map_err(|error| error.kind.to_string())?;
    // Bare NaN is rare, so only a file that fails pays for the search.
    let repaired = |_| Record::from_json(&decode::json::repair_to_null(&text));
    Record::from_json(&text).or_else(repaired).map_err(|error| error.to_string())
}

fn set_aside(file: &str, reason: String) -> SetAside {
    let mut aside = SetAside::default();
    aside.file = file.to_owned();
    aside.reason = reason;
    aside
}
