//! Trees and commits, built without a work tree.

use std::collections::BTreeMap;
use std::path::Path;

use git2::build::TreeUpdateBuilder;
use git2::{
    Blob, ErrorCode, FileMode, ObjectType, OdbLookupFlags, Oid, Repository, Signature, Tree,
    TreeEntry,
};

use crate::{Error, Result};

/// What a branch should become.
pub(crate) struct Change {
    pub(crate) tree: Oid,
    pub(crate) message: String,
    /// A second parent.
    pub(crate) merges: Option<Oid>,
}

impl Change {
    pub(crate) fn commit(&self, repository: &Repository, parent: Option<Oid>) -> Result<Oid> {
        let variable =
            |name, default: &str| std::env::var(name).unwrap_or_else(|_| default.to_owned());
        let name = variable("GIT_COMMITTER_NAME", "Owlet");
        let author =
            Signature::now(&name, &variable("GIT_COMMITTER_EMAIL", "owlet@owlet.invalid"))?;
        let parents =
            parent.into_iter().chain(self.merges.filter(|&merged| Some(merged) != parent));
        let parents =
            parents.map(|id| repository.find_commit(id)).collect::<Result<Vec<_>, _>>()?;
        let tree = repository.find_tree(self.tree)?;
        let parents = Vec::from_iter(&parents);
        Ok(repository.commit(None, &author, &author, &self.message, &tree, &parents)?)
    }
}

/// The files of a commit, or the empty tree.
pub(crate) fn tree_of(repository: &Repository, commit: Option<Oid>) -> Result<Tree<'_>> {
    Ok(match commit {
        Some(commit) => repository.find_commit(commit)?.tree()?,
        None => repository.find_tree(repository.treebuilder(None)?.write()?)?,
    })
}

/// None if there is no such path. A tree that cannot be read is an error.
pub(crate) fn find(tree: &Tree, path: &str) -> Result<Option<TreeEntry<'static>>> {
    match tree.get_path(Path::new(path)) {
        Ok(entry) => Ok(Some(entry)),
        Err(error)
            if error.code() == ErrorCode::NotFound && error.class() == git2::ErrorClass::Tree =>
        {
            Ok(None)
        }
        Err(error) => Err(error.into()),
    }
}

/// None if there is no folder at `path`.
pub(crate) fn folder<'r>(
    repository: &'r Repository,
    tree: &Tree,
    path: &str,
) -> Result<Option<Tree<'r>>> {
    let entry = find(tree, path)?.filter(|entry| entry.kind() == Some(ObjectType::Tree));
    Ok(entry.map(|entry| repository.find_tree(entry.id())).transpose()?)
}

/// The plain files directly in the folder at `path`, by name.
pub(crate) fn files_in(
    repository: &Repository,
    tree: &Tree,
    path: &str,
) -> Result<BTreeMap<String, Oid>> {
    let named = |file: TreeEntry| Some((file.name().ok()?.to_owned(), file.id()));
    let folder = folder(repository, tree, path)?;
    Ok(folder.iter().flatten().filter(is_file).filter_map(named).collect())
}

/// Fails with those of `blobs` that a partial fetch has left out. [`Branch`](crate::Branch) then
/// fetches them, and asks again.
pub(crate) fn require(repository: &Repository, blobs: impl IntoIterator<Item = Oid>) -> Result<()> {
    let store = repository.odb()?;
    let is_absent = |&blob: &Oid| !store.exists_ext(blob, OdbLookupFlags::NO_REFRESH);
    let absent: Vec<_> = blobs.into_iter().filter(is_absent).collect();
    if absent.is_empty() { Ok(()) } else { Err(Error::Unfetched(absent)) }
}

/// The content of the file at `path`, if there is one.
pub(crate) fn read<'r>(
    repository: &'r Repository,
    tree: &Tree,
    path: &str,
) -> Result<Option<Blob<'r>>> {
    let Some(entry) = find(tree, path)? else { return Ok(None) };
    require(repository, [entry.id()])?;
    Ok(Some(repository.find_blob(entry.id())?))
}

pub(crate) fn is_file(entry: &TreeEntry) -> bool {
    [FileMode::Blob, FileMode::BlobExecutable].map(i32::from).contains(&entry.filemode())
}

/// Whether one name may stand both in a tree and in a folder.
pub(crate) fn is_plain_name(name: &str) -> bool {
    !matches!(name, "" | "." | "..")
        && !name.eq_ignore_ascii_case(".git")
        && !name.contains(['/', '\\', '\0'])
}

/// `tree` with these blobs. A file that is replaced stays executable.
pub(crate) fn with_files<'r>(
    repository: &'r Repository,
    tree: &Tree,
    files: &[(String, Oid)],
) -> Result<Tree<'r>> {
    let mut update = TreeUpdateBuilder::new();
    for (path, blob) in files {
        if !path.split('/').all(is_plain_name) {
            return Err(Error::Path(path.clone()));
        }
        let executable = find(tree, path)?
            .is_some_and(|old| old.filemode() == i32::from(FileMode::BlobExecutable));
        let mode = if executable { FileMode::BlobExecutable } else { FileMode::Blob };
        update.upsert(path.as_str(), *blob, mode);
    }
    Ok(repository.find_tree(update.create_updated(repository, tree)?)?)
}

/// `tree` without these files and folders.
pub(crate) fn without<'r>(
    repository: &'r Repository,
    tree: &Tree,
    paths: &[String],
) -> Result<Tree<'r>> {
    let mut update = TreeUpdateBuilder::new();
    for path in paths {
        update.remove(path.as_str());
    }
    Ok(repository.find_tree(update.create_updated(repository, tree)?)?)
}
