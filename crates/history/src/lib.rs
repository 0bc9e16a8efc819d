//! Reads stored records into runs and series, without ever holding them all in memory.
//!
//! A results folder is the history branch's `results/`, with the suite `nightly` at its top and
//! each other suite in a subfolder, or any flat folder of records. A folder that cannot be read is
//! an [`Error`], never an empty history. A file that cannot be used is named in
//! [`History::set_aside`].
//!
//! To show a record that is not stored yet, [`History::push`] it; one that is already there is
//! ignored.

mod file;
mod head;
mod listing;
mod stream;

use std::path::{Path, PathBuf};

use eval_model::open::{self, Open};
use eval_model::suite::Suite;
use eval_model::{History, Record, limits};
use file::{read_record, set_aside};
pub use head::CANARY;
pub use listing::{Error, has_records, suites};
use listing::{Listed, Listing};

/// The file of one run, with what [`read_with`] took from its record.
#[derive(Debug)]
pub struct Stored<T> {
    pub path: PathBuf,
    pub digest: T,
}

/// All runs of a suite, oldest first.
pub fn read(results_dir: &Path, suite: &Suite) -> Result<History, Error> {
    read_with(results_dir, suite, |_| ()).map(|(history, _)| history)
}

/// Like [`read`], and shows each record in full to `digest` while it is in memory.
///
/// The list that is returned has one item for each of [`History::runs`].
pub fn read_with<T: Send>(
    results_dir: &Path,
    suite: &Suite,
    digest: impl Fn(&Record) -> T + Sync,
) -> Result<(History, Vec<Stored<T>>), Error> {
    let (mut history, stored) =
        read_files(listing::of_suite(results_dir, &suite.name)?, suite, &digest);
    if let Some(root) = branch_root(results_dir) {
        read_open(&root, &suite.name, &mut history);
        history.sweeps = Some(root.join(eval_model::names::SWEEPS)).filter(|it| it.is_dir());
    }
    Ok((history, stored))
}

/// Like [`read_with`], for a suite's own folder that lies outside a results folder.
pub fn read_own_folder<T: Send>(
    folder: &Path,
    suite: &Suite,
    digest: impl Fn(&Record) -> T + Sync,
) -> Result<(History, Vec<Stored<T>>), Error> {
    Ok(read_files(listing::of_own_folder(folder, &suite.name)?, suite, &digest))
}

/// The copy of the history branch that a results folder is part of, if its name says that it is.
pub fn branch_root(results_dir: &Path) -> Option<PathBuf> {
    let folder = results_dir.canonicalize().ok()?;
    folder.parent().filter(|_| folder.ends_with("results")).map(Path::to_owned)
}

fn read_open(root: &Path, suite: &str, history: &mut History) {
    let name = open::path_of(suite);
    let file = root.join(&name);
    if !file.exists() {
        return;
    }
    let text = decode::text::read(&file, limits::PUBLISHED_FILE_BYTES)
        .map_err(|error| error.kind.to_string());
    match text.and_then(|text| Open::from_json(&text)) {
        Ok(open) => history.carry(open),
        Err(reason) => {
            history.carried.file = open::File::Unreadable;
            history.set_aside.push(set_aside(&name, reason));
        }
    }
}

fn read_files<T: Send>(
    Listing { files, set_aside: unlisted }: Listing,
    suite: &Suite,
    digest: &(impl Fn(&Record) -> T + Sync),
) -> (History, Vec<Stored<T>>) {
    let mut history = History::with_aliases(suite.aliases.clone());
    let mut stored = Vec::new();
    let load = |file: &Listed| {
        let record = file.adopt(read_record(&file.path)?, suite)?;
        Ok((digest(&record), record))
    };
    let bytes = |file: &Listed| file.bytes;
    stream::in_order(&files, bytes, load, |file, loaded| match loaded {
        Ok((digest, record)) => {
            history.push(record);
            if history.runs().len() > stored.len() {
                stored.push(Stored { path: file.path.clone(), digest });
            }
        }
        Err(reason) => history.set_aside.push(set_aside(&file.name, reason)),
    });
    history.set_aside.extend(unlisted);
    history.set_aside.sort_by(|a, b| a.file.cmp(&b.file));
    (history, stored)
}
