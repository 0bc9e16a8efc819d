//! A record and its kept files, onto the branch.

use std::fs;
use std::path::Path;

use eval_model::limits::PUBLISHED_FILE_BYTES;
use eval_model::open::{self, Open};
use eval_model::order::Place;
use eval_model::suite::Retention;
use eval_model::{ReadError, Record, Timestamp, Value};
use git2::{Oid, Repository, Tree};

use crate::objects::{self, Change};
use crate::retention::{Pruner, results_dir};
use crate::{Branch, Error, Result, sweeps};

/// What publishing did.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Published {
    pub stored: Stored,
    /// The record's path on the branch.
    pub path: String,
    /// How many older records were pruned.
    pub pruned: usize,
    /// Why each kept file that could not go along was left out.
    pub left_out: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stored {
    Added,
    /// It was there before, and nothing changed.
    Already,
    /// Retention would prune it at once, so nothing changed.
    TooOld,
}

/// What stays on the branch beside a new record.
#[derive(Debug, Clone, Copy, Default)]
pub struct Keeping<'a> {
    pub retention: Retention,
    /// What is open with that record. None leaves the stored file as it is.
    pub open: Option<&'a Open>,
}

impl Branch {
    /// Adds the record in `file`, with the files in `<its folder>/<Record::files_dir>`, in one
    /// commit.
    pub async fn publish(
        &self,
        file: &Path,
        keeping: Keeping<'_>,
        now: Timestamp,
    ) -> Result<Published> {
        let repository = self.remote.repository()?;
        let mut run = Run::read(file, &repository)?;
        let mut retention = keeping.retention;
        if let Some(open) = keeping.open {
            let text = open.to_json();
            if open.file == open::File::Unreadable || text.len() as u64 > PUBLISHED_FILE_BYTES {
                // The runs are then all that shows what is open.
                (retention.runs, retention.weekly_after_days) = (None, None);
            } else if open.file == open::File::Read || !open.is_empty() {
                run.open = Some(repository.blob(text.as_bytes())?);
            }
        }
        let mut pruner = Pruner::new(&run.record.suite, retention, now);
        self.advance(|repository, tree| run.plan(repository, tree, &mut pruner, now)).await
    }
}

/// The record in `file`, if [`Branch::publish`] would take it.
pub fn record_in(file: &Path) -> Result<Record> {
    Ok(publishable(file)?.0)
}

fn publishable(file: &Path) -> Result<(Record, String)> {
    let unusable = |why: String| Error::Record { path: file.to_owned(), why };
    let text = decode::text::read(file, PUBLISHED_FILE_BYTES)
        .map_err(|error| unusable(error.kind.to_string()))?;
    let (record, text) = valid_json(text).map_err(|error| unusable(error.to_string()))?;
    let reasons = record.trial_reasons();
    if !reasons.is_empty() {
        return Err(Error::Trial { path: file.to_owned(), reasons });
    }
    Ok((record, text))
}

/// A run whose content is in the private repository.
struct Run {
    record: Record,
    blob: Oid,
    open: Option<Oid>,
    files: Vec<(String, Oid)>,
    left_out: Vec<String>,
}

impl Run {
    fn read(file: &Path, repository: &Repository) -> Result<Self> {
        let (record, text) = publishable(file)?;
        let blob = repository.blob(text.as_bytes())?;
        let kept = record.files_dir();
        let mut run = Self { record, blob, open: None, files: Vec::new(), left_out: Vec::new() };
        let folder = file.with_file_name(&kept);
        if folder.exists() {
            run.add_folder(repository, &folder, &kept)?;
        }
        Ok(run)
    }

    /// A file that cannot go along must not cost the record.
    fn add_folder(
        &mut self,
        repository: &Repository,
        folder: &Path,
        on_branch: &str,
    ) -> Result<()> {
        for entry in fs::read_dir(folder).map_err(Error::at(folder))? {
            let entry = entry.map_err(Error::at(folder))?;
            let (path, name) = (entry.path(), entry.file_name());
            let found = entry.metadata().map_err(Error::at(&path))?;
            let name = name.to_str().filter(|name| objects::is_plain_name(name));
            let added = match name.map(|name| format!("{on_branch}/{name}")) {
                None => Err("git does not take its name".to_owned()),
                Some(target) if found.is_dir() => {
                    self.add_folder(repository, &path, &target).map_err(|error| error.to_string())
                }
                Some(_) if !found.is_file() => Err("it is not a plain file".to_owned()),
                Some(_) if found.len() > PUBLISHED_FILE_BYTES => Err(too_large()),
                Some(target) => repository
                    .blob_path(&path)
                    .map(|blob| self.files.push((target, blob)))
                    .map_err(|error| error.message().to_owned()),
            };
            self.left_out.extend(added.err().map(|why| format!("{}: {why}", path.display())));
        }
        Ok(())
    }

    fn plan(
        &self,
        repository: &Repository,
        tree: &Tree,
        pruner: &mut Pruner,
        now: Timestamp,
    ) -> Result<(Published, Change)> {
        let Record { suite, run_id, .. } = &self.record;
        let message = format!("Add run {run_id} of {suite} ({})", self.record.date());
        let mut change = Change { tree: tree.id(), message, merges: None };
        let (stored, path) = self.place(repository, tree)?;
        let mut published = Published { stored, path, pruned: 0, left_out: Vec::new() };
        if stored == Stored::Already {
            return Ok((published, change));
        }
        let blob = match pruner.newest(repository, tree)? {
            Some(newest) => self.placed_among(repository, newest, now)?,
            None => self.blob,
        };
        let mut files = vec![(published.path.clone(), blob)];
        files.extend(self.open.map(|blob| (open::path_of(suite), blob)));
        for file in &self.files {
            if objects::find(tree, &file.0)?.is_none() {
                files.push(file.clone());
            }
        }
        let (files, unapplied) = sweeps::with_updates_applied(repository, tree, suite, files)?;
        let added = objects::with_files(repository, tree, &files)?;
        let outgrown = pruner.outgrown(repository, &added)?;
        if outgrown.records.contains(&published.path) {
            published.stored = Stored::TooOld;
        } else {
            published.pruned = outgrown.records.len();
            published.left_out = [&self.left_out[..], &unapplied].concat();
            let paths = [outgrown.records, outgrown.folders].concat();
            change.tree = objects::without(repository, &added, &paths)?.id();
        }
        Ok((published, change))
    }

    /// The record as it is, unless a wrong clock would misplace it.
    fn placed_among(&self, repository: &Repository, newest: Place, now: Timestamp) -> Result<Oid> {
        if self.record.place().order > newest.order {
            return Ok(self.blob);
        }
        let mut placed = self.record.clone();
        placed.place_among(newest, now);
        let is_moved = placed.ordered_at != self.record.ordered_at;
        Ok(if is_moved { repository.blob(placed.to_json().as_bytes())? } else { self.blob })
    }

    /// Where the record already is, or else the first of its names that is free. Nothing is ever
    /// overwritten.
    fn place(&self, repository: &Repository, tree: &Tree) -> Result<(Stored, String)> {
        let stem = format!("{}/{}", results_dir(&self.record.suite), self.record.date());
        let id = &self.record.run_id;
        // The last name is for a second, different run within one attempt of a workflow.
        let names = [
            format!("{stem}.json"),
            format!("{stem}-{id}.json"),
            format!("{stem}-{id}-{:.12}.json", self.blob.to_string()),
        ];
        let mut free = None;
        for name in names {
            match objects::find(tree, &name)? {
                None => free = free.or(Some(name)),
                Some(entry) if self.is_stored_as(repository, entry.id())? => {
                    return Ok((Stored::Already, name));
                }
                Some(_) => {}
            }
        }
        let taken = || Error::Objects(format!("other files hold every name for {stem}-{id}.json"));
        Ok((Stored::Added, free.ok_or_else(taken)?))
    }

    /// The same record may have been stored with other spacing, in a later place, or by aorta with
    /// a bare NaN.
    fn is_stored_as(&self, repository: &Repository, object: Oid) -> Result<bool> {
        if object == self.blob {
            return Ok(true);
        }
        let object = repository.find_object(object, None)?;
        let text =
            object.as_blob().and_then(|blob| decode::text::decode(blob.content().to_vec()).ok());
        let Some((mut other, _)) = text.and_then(|text| valid_json(text).ok()) else {
            return Ok(false);
        };
        if other.ordered_at > self.record.ordered_at {
            other.ordered_at = self.record.ordered_at;
        }
        Ok(other.run_id == self.record.run_id && other.to_json() == self.record.to_json())
    }
}

/// The record and the text to store: `text` itself, unless it holds Python's bare `NaN` or
/// `Infinity`.
fn valid_json(text: String) -> Result<(Record, String), ReadError> {
    if let Ok(record) = Record::from_json(&text) {
        return Ok((record, text));
    }
    let mut record = Record::from_json(&decode::json::repair(&text))?;
    for metric in record.rows.iter_mut().flat_map(|row| row.metrics.values_mut()) {
        if let Value::Text(text) = &metric.value
            && let Some(number) = decode::json::non_finite(text)
        {
            metric.value = number.into();
        }
    }
    let text = record.to_json();
    Ok((record, text))
}

fn too_large() -> String {
    format!("it is over the {} MiB that a file on the branch may have", PUBLISHED_FILE_BYTES >> 20)
}
