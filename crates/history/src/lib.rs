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
mod filer;
mod head;
mod listing;
mod stream;

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use eval_model::open::{self, Open};
use eval_model::suite::Suite;
use eval_model::summary::{self, Year};
use eval_model::{History, Record, SetAside, Timestamp, limits};
use file::{Read, set_aside, skim_record};
use filer::Filer;
pub use filer::Stored;
pub use head::CANARY;
pub use listing::{Error, has_records, suites};
use listing::{Listed, Listing};

/// All runs of a suite, oldest first.
pub fn read(results_dir: &Path, suite: &Suite) -> Result<History, Error> {
    read_with(results_dir, suite, |_| ()).map(|(history, _)| history)
}

/// Like [`read`], and shows each record to `digest` while it is in memory. Most are
/// [skimmed](eval_model::skimmed).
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

/// Hands `take` what `make` makes of each whole record that ended at a wanted time, oldest first,
/// until it breaks off. Returns the files that could not be used.
pub fn each_record<T: Send>(
    results_dir: &Path,
    suite: &Suite,
    is_wanted: impl Fn(Timestamp) -> bool,
    make: impl Fn(&Record) -> T + Sync,
    mut take: impl FnMut(T) -> ControlFlow<()>,
) -> Result<Vec<SetAside>, Error> {
    let Listing { mut files, set_aside: mut unusable } =
        listing::of_suite(results_dir, &suite.name)?;
    files.retain(|file| is_wanted(file.place.ended));
    let load = |file: &Listed| file.whole(suite).map(|record| (make(&record), record.run_id));
    let mut seen = HashSet::new();
    stream::in_order(
        &files,
        |file| file.bytes,
        load,
        |file, loaded| match loaded {
            Ok((made, id)) => {
                if seen.insert((file.place.order, id)) {
                    take(made)
                } else {
                    ControlFlow::Continue(())
                }
            }
            Err(reason) => {
                unusable.push(set_aside(&file.name, reason));
                ControlFlow::Continue(())
            }
        },
    );
    Ok(unusable)
}

/// The files of a suite's runs, oldest first, as far as their first bytes tell.
pub fn files(results_dir: &Path, suite: &str) -> Result<Vec<PathBuf>, Error> {
    Ok(listing::of_suite(results_dir, suite)?.files.into_iter().map(|file| file.path).collect())
}

/// Whether the file is that of the newest run of `history`, by its first bytes.
pub fn is_newest_of(file: &Path, history: &History) -> bool {
    head::of(file)
        .is_ok_and(|head| history.runs().last().is_some_and(|run| run.place == head.place))
}

/// The copy of the history branch that a results folder is part of, if its name says that it is.
pub fn branch_root(results_dir: &Path) -> Option<PathBuf> {
    let folder = results_dir.canonicalize().ok()?;
    folder.parent().filter(|_| folder.ends_with("results")).map(Path::to_owned)
}

/// The stored years of a suite's summary, in a copy of the history branch. One that cannot be read
/// is left out, as the next night rebuilds it.
pub fn read_summary(branch_root: &Path, suite: &str) -> BTreeMap<i16, Year> {
    let year = |file: fs::DirEntry| {
        let number = file.file_name().to_str()?.strip_suffix(".json")?.parse().ok()?;
        let text = decode::text::read_bytes(&file.path(), limits::PUBLISHED_FILE_BYTES).ok()?;
        Some((number, Year::from_json(&text).ok()?))
    };
    let files = fs::read_dir(branch_root.join(summary::folder_of(suite)));
    files.into_iter().flatten().flatten().filter_map(year).collect()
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
    Listing { files, set_aside: mut unusable }: Listing,
    suite: &Suite,
    digest: &(impl Fn(&Record) -> T + Sync),
) -> (History, Vec<Stored<T>>) {
    let mut history = History::with_aliases(suite.aliases.clone());
    // Tonight's may follow.
    history.reserve(files.len() + 1);
    let mut filer = Filer::of(history);
    let load = |file: &Listed| {
        let is_newest = files.last().is_some_and(|newest| std::ptr::eq(newest, file));
        let mut read = match is_newest {
            true => Read::Whole(file.whole(suite)?),
            false => skim_record(&file.path)?,
        };
        file.adopt(read.record(), suite)?;
        Ok((digest(read.record()), read))
    };
    let bytes = |file: &Listed| file.bytes;
    stream::in_order(&files, bytes, load, |file, loaded| {
        match loaded {
            Ok((digest, read)) => filer.add(file, read, digest),
            Err(reason) => unusable.push(set_aside(&file.name, reason)),
        }
        ControlFlow::Continue(())
    });
    let (mut history, stored) = filer.finish();
    while let Some(run) = history.incomplete() {
        let Some(file) = files.iter().rfind(|file| file.path == stored[run].path) else { break };
        match file.whole(suite) {
            Ok(record) => history.complete(record),
            Err(reason) => {
                history.set_aside.push(set_aside(&file.name, reason));
                break;
            }
        }
    }
    history.set_aside.extend(unusable);
    history.set_aside.sort_by(|a, b| a.file.cmp(&b.file));
    (history, stored)
}
