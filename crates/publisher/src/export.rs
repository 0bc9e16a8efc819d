//! The branch as a folder, for the stages that read it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::time::SystemTime;

use git2::{ObjectType, Oid, Repository, Tree};
use serde::{Deserialize, Serialize};

use crate::{Branch, Error, Part, Reading, Result, objects};

/// It marks the folder as ours, and says what was written there.
const MANIFEST: &str = ".owlet-export";
/// Whatever lies in these is read as part of the history, so nothing may be added to them.
const READ_FOLDERS: [&str; 7] =
    ["results", "files", "findings", "summary", "ci-health", "news", "sweeps"];

/// What an export did. If the remote answered and has no such branch, the folder is now empty.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Exported {
    /// How many files had to be brought up to date.
    pub written: usize,
    pub reading: Reading,
}

#[derive(Default, Serialize, Deserialize)]
struct Manifest {
    /// The blob that each file was written from, and how the file then looked.
    files: BTreeMap<String, (String, Stamp)>,
}

/// A file's length and its time of change.
type Stamp = (u64, SystemTime);

impl Branch {
    /// Makes `folder` hold a part of the branch's files, and fetches no other. It must be absent,
    /// empty or an earlier export. What someone has added at its top stays.
    /// If the remote cannot be read, the folder is left as it was.
    pub async fn export(&self, folder: &Path, part: Part<'_>) -> Result<Exported> {
        let tip = self.fetched().await?;
        let _lock = claim(folder)?;
        let manifest_path = folder.join(MANIFEST);
        // A manifest that a kill cut short only costs a full export.
        let manifest = fs::read(&manifest_path).map_err(Error::at(&manifest_path))?;
        let mut known: Manifest = serde_json::from_slice(&manifest).unwrap_or_default();
        let mut ours: BTreeSet<String> =
            known.files.keys().map(top_of).chain(READ_FOLDERS.map(str::to_owned)).collect();
        let stamp_of = |path: &str| stamp(&folder.join(path));
        known.files.retain(|path, (_, then)| stamp_of(path).is_ok_and(|now| now == *then));

        let chosen = self.with_tree(tip, |repository, tree| {
            let mut wanted = BTreeMap::new();
            list(repository, tree, "", &mut wanted)?;
            let reading = part.narrow(repository, tree, &mut wanted)?;
            Ok((wanted, reading))
        });
        let (wanted, reading) = chosen.await?;
        known.files.retain(|path, (blob, _)| {
            wanted.get(path).is_some_and(|wanted| wanted.to_string() == *blob)
        });
        let absent = wanted.iter().filter(|(path, _)| !known.files.contains_key(*path));
        let absent: Vec<_> = absent.map(|(_, &blob)| blob).collect();
        self.with_tree(tip, |repository, _| objects::require(repository, absent.clone())).await?;
        ours.extend(wanted.keys().map(top_of));
        sweep(folder, "", &known, &ours).map_err(Error::at(folder))?;

        let (repository, current) = (self.remote.repository()?, known.files.len());
        for (path, blob) in wanted {
            if let std::collections::btree_map::Entry::Vacant(missing) = known.files.entry(path) {
                let target = folder.join(missing.key());
                let stamp = write(folder, &target, repository.find_blob(blob)?.content())
                    .map_err(Error::at(&target))?;
                missing.insert((blob.to_string(), stamp));
            }
        }
        let manifest = serde_json::to_vec(&known).map_err(io::Error::other);
        manifest
            .and_then(|manifest| fs::write(&manifest_path, manifest))
            .map_err(Error::at(&manifest_path))?;
        Ok(Exported { written: known.files.len() - current, reading })
    }
}

/// Marks the folder as ours, and keeps other exports out of it until the file is dropped.
fn claim(folder: &Path) -> Result<File> {
    fs::create_dir_all(folder).map_err(Error::at(folder))?;
    let path = folder.join(MANIFEST);
    if fs::read_dir(folder).map_err(Error::at(folder))?.next().is_some() && !path.exists() {
        return Err(Error::ForeignFolder(folder.to_owned()));
    }
    let file = File::options().create(true).append(true).open(&path).map_err(Error::at(&path))?;
    // Some network file systems have no locks, which is no reason to stop.
    let _ = file.lock();
    Ok(file)
}

/// Every plain file in `tree`. Links, and names that could lead out of the folder, are left out.
fn list(
    repository: &Repository,
    tree: &Tree,
    prefix: &str,
    files: &mut BTreeMap<String, Oid>,
) -> Result<()> {
    for entry in tree {
        let Some(name) = entry.name().ok().filter(|name| objects::is_plain_name(name)) else {
            continue;
        };
        let path = format!("{prefix}{name}");
        if path == MANIFEST {
            continue;
        }
        if entry.kind() == Some(ObjectType::Tree) {
            list(repository, &repository.find_tree(entry.id())?, &format!("{path}/"), files)?;
        } else if objects::is_file(&entry) {
            files.insert(path, entry.id());
        }
    }
    Ok(())
}

fn top_of(path: impl AsRef<str>) -> String {
    path.as_ref().split('/').next().unwrap_or_default().to_owned()
}

/// Under the names in `ours`, removes all but the files in `current`. True if that leaves the
/// folder empty.
fn sweep(
    folder: &Path,
    prefix: &str,
    current: &Manifest,
    ours: &BTreeSet<String>,
) -> io::Result<bool> {
    let mut is_empty = true;
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let path = format!("{prefix}{}", entry.file_name().display());
        if !ours.contains(&top_of(&path)) || current.files.contains_key(&path) {
            is_empty = false;
        } else if !entry.file_type()?.is_dir() {
            fs::remove_file(entry.path())?;
        } else if sweep(&entry.path(), &format!("{path}/"), current, ours)? {
            fs::remove_dir(entry.path())?;
        } else {
            is_empty = false;
        }
    }
    Ok(is_empty)
}

/// In one step, since another run may be reading the folder.
fn write(folder: &Path, path: &Path, content: &[u8]) -> io::Result<Stamp> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    let draft = folder.join(MANIFEST).with_extension("draft");
    fs::write(&draft, content).and_then(|()| fs::rename(&draft, path))?;
    stamp(path)
}

fn stamp(path: &Path) -> io::Result<Stamp> {
    let found = fs::symlink_metadata(path)?;
    Ok((found.len(), found.modified()?))
}
