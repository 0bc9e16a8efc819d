//! A record and its kept files, on their way to the branch.

use std::fs;
use std::path::{Path, PathBuf};

use eval_model::limits::PUBLISHED_FILE_BYTES;
use eval_model::order::Place;
use eval_model::{ReadError, Record, Timestamp, Value};
use git2::{Oid, Repository, Tree};

use crate::index::{self, Index, Listed};
use crate::{Error, Result, objects};

/// The record in `file`, if [`Branch::publish`](crate::Branch::publish) would take it.
pub fn record_in(file: &Path) -> Result<Record> {
    Ok(publishable(file, valid_json)?.0)
}

fn publishable(
    file: &Path,
    read: fn(String) -> Result<(Record, String), ReadError>,
) -> Result<(Record, String)> {
    let unusable = |why: String| Error::Record { path: file.to_owned(), why };
    let text = decode::text::read(file, PUBLISHED_FILE_BYTES)
        .map_err(|error| unusable(error.kind.to_string()))?;
    let (record, text) = read(text).map_err(|error| unusable(error.to_string()))?;
    let reasons = record.trial_reasons();
    if !reasons.is_empty() {
        return Err(Error::Trial { path: file.to_owned(), reasons });
    }
    Ok((record, text))
}

/// A run whose content is in the private repository.
pub(crate) struct Run {
    /// Without its rows, which an import of years has no room for.
    pub(crate) record: Record,
    source: PathBuf,
    blob: Oid,
    pub(crate) files: Vec<(String, Oid)>,
    pub(crate) left_out: Vec<String>,
}

impl Run {
    pub(crate) fn read(file: &Path, repository: &Repository) -> Result<Self> {
        let head = |text: String| match Record::head_from_json(&text) {
            Some(record) => Ok((record, text)),
            None => valid_json(text),
        };
        let (mut record, text) = publishable(file, head)?;
        record.rows = Vec::new();
        let blob = repository.blob(text.as_bytes())?;
        let (kept, source) = (record.files_dir(), file.to_owned());
        let mut run = Self { record, source, blob, files: Vec::new(), left_out: Vec::new() };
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

    /// Its line in the index and its content: the record as it is, unless a wrong clock would
    /// misplace it.
    pub(crate) fn placed(
        &self,
        repository: &Repository,
        file: String,
        newest: Option<Place>,
        now: Timestamp,
    ) -> Result<(Listed, Oid)> {
        let mut placed = self.record.clone();
        newest.inspect(|&newest| placed.place_among(newest, now));
        let mut blob = self.blob;
        if placed.ordered_at != self.record.ordered_at {
            let mut whole = record_in(&self.source)?;
            whole.ordered_at = placed.ordered_at;
            blob = repository.blob(whole.to_json().as_bytes())?;
        }
        let Record { generated_at, ordered_at, run_id, commit, .. } = placed;
        let (run_id, short) = (Some(run_id), index::short(blob));
        Ok((
            Listed { file, blob: short, generated_at, ordered_at, run_id, commit, judged: None },
            blob,
        ))
    }

    /// The first of its names that is free, or else the one under which it already is, and true.
    pub(crate) fn name(
        &self,
        repository: &Repository,
        tree: &Tree,
        index: &Index,
        taken: impl Fn(&str) -> Option<Oid>,
    ) -> Result<(String, bool)> {
        let (date, id) = (self.record.date(), &self.record.run_id);
        // The last name is for a second, different run within one attempt of a workflow.
        let names = [
            format!("{date}.json"),
            format!("{date}-{id}.json"),
            format!("{date}-{id}-{}.json", index::short(self.blob)),
        ];
        let mut free = None;
        for name in names {
            let is_another =
                |run: &Listed| run.file == name && run.run_id.as_ref().is_some_and(|it| it != id);
            match taken(&name) {
                None if objects::find(tree, &index.path(&name))?.is_none() => {
                    free = free.or(Some(name))
                }
                Some(blob)
                    if !index.runs.iter().any(is_another)
                        && self.is_stored_as(repository, blob)? =>
                {
                    return Ok((name, true));
                }
                _ => {}
            }
        }
        let taken = || Error::Objects(format!("other files hold every name for {date}-{id}.json"));
        Ok((free.ok_or_else(taken)?, false))
    }

    /// The same record may have been stored with other spacing, in a later place, or by aorta with
    /// a bare NaN.
    fn is_stored_as(&self, repository: &Repository, blob: Oid) -> Result<bool> {
        if blob == self.blob {
            return Ok(true);
        }
        objects::require(repository, [blob])?;
        let text = decode::text::decode(repository.find_blob(blob)?.content().to_vec()).ok();
        let Some((mut other, _)) = text.and_then(|text| valid_json(text).ok()) else {
            return Ok(false);
        };
        if other.ordered_at > self.record.ordered_at {
            other.ordered_at = self.record.ordered_at;
        }
        Ok(other.run_id == self.record.run_id
            && other.to_json() == record_in(&self.source)?.to_json())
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
