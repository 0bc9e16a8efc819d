//! What sweeps remember. A run brings updates among its kept files, and each is applied to the
//! memory that the branch has at that moment, so that rival publishers lose nothing.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::path::Path;

use eval_model::names::SWEEPS;
use git2::{Oid, Repository, Tree};
use workloads::sweep::{Memory, UPDATE_EXTENSION, Update, memory_file};

use crate::{Result, objects};

/// Each with its path on the branch.
type Files = Vec<(String, Oid)>;

/// The files to store, and why any update could not be applied. Such an update stays a kept file.
pub(crate) fn with_updates_applied(
    repository: &Repository,
    tree: &Tree,
    suite: &str,
    files: Files,
) -> Result<(Files, Vec<String>)> {
    let (mut stored, mut faults, mut memories) = (Vec::new(), Vec::new(), BTreeMap::new());
    for (path, blob) in files {
        if Path::new(&path).extension().is_some_and(|extension| extension == UPDATE_EXTENSION) {
            match apply(repository, tree, suite, blob, &mut memories)? {
                Ok(()) => continue,
                Err(fault) => faults.push(format!("the sweep's update {path}: {fault}")),
            }
        }
        stored.push((path, blob));
    }
    for (path, memory) in memories {
        stored.push((path, repository.blob(&memory.to_bytes())?));
    }
    Ok((stored, faults))
}

fn apply(
    repository: &Repository,
    tree: &Tree,
    suite: &str,
    update: Oid,
    memories: &mut BTreeMap<String, Memory>,
) -> Result<Result<(), String>> {
    let update = match Update::from_bytes(repository.find_blob(update)?.content()) {
        Ok(update) => update,
        Err(fault) => return Ok(Err(fault)),
    };
    let memory = match memories.entry(format!("{SWEEPS}/{}", memory_file(suite, &update.name))) {
        Entry::Occupied(known) => known.into_mut(),
        Entry::Vacant(unread) => {
            let earlier = match objects::read(repository, tree, unread.key())? {
                Some(file) => Memory::from_bytes(file.content()),
                None => Ok(Memory::default()),
            };
            match earlier {
                Ok(memory) => unread.insert(memory),
                Err(fault) => return Ok(Err(format!("cannot use {}: {fault}", unread.key()))),
            }
        }
    };
    memory.apply(&update);
    Ok(Ok(()))
}
