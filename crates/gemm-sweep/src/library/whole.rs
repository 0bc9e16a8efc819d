//! All the solutions of a target, from files that must agree with each other.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::path::{Path, PathBuf};

use eval_model::numbers::count;
use eval_model::words::clip;
use sha2::{Digest, Sha256};
use workloads::sweep::{Key, Part};

use super::content::{self, Content};
use super::damage::Damage;
use super::folder::Folder;
use super::{file, shard};
use crate::solution::Solution;

#[derive(Debug)]
pub struct Library {
    /// Where its files are.
    pub folder: PathBuf,
    /// Their short names.
    pub shards: Vec<String>,
    /// Those of one part, by key and then by index.
    pub solutions: Vec<Solution>,
    /// What a reader should know, though it is no damage.
    pub notes: Vec<String>,
    /// By shard.
    paths: Vec<PathBuf>,
    /// Of the library files.
    digest: Sha256,
    code: BTreeSet<PathBuf>,
}

impl Library {
    /// Every file is checked, whichever part is kept.
    pub fn read(folder: &Path, target: &str, part: Part) -> Result<Self, Damage> {
        let folder = Folder::find(folder, target)?;
        let named = named_shards(&folder)?;
        let present = folder.shards().map(str::to_owned);
        let shards: BTreeSet<_> = named.iter().flatten().cloned().chain(present).collect();
        // A build that loads nothing lazily has its solutions in the master.
        let master = named.as_ref().map(|_| folder.master_name());
        let names: Vec<_> = shards.iter().chain(&master).collect();
        let paths: Vec<_> = names.iter().map(|name| folder.libraries[*name].as_path()).collect();
        let contents = content::of_all(&paths, part)?;

        check_indices(&folder, &paths, &contents, shards.len())?;
        if named.is_some() {
            check_mapping(&folder, &names, &contents)?;
        }
        let note = match &named {
            Some(named) => {
                shards.difference(named).next().map(|it| format!("The master does not name {it}."))
            }
            None => Some(format!(
                "There is no {}.dat, so the files here ({}) are swept as they are, and a missing one would go unnoticed.",
                folder.master_name(),
                count(shards.len(), "shard"),
            )),
        };
        let mut digest = Sha256::new();
        let mut solutions = Vec::with_capacity(contents.iter().map(|it| it.solutions.len()).sum());
        for content in contents {
            digest.update(content.checksum.to_le_bytes());
            solutions.extend(content.solutions);
        }
        solutions.sort_unstable_by_key(|solution| (solution.key, solution.index));
        Ok(Self {
            shards: names.iter().map(|name| folder.short_name(name)).collect(),
            paths: paths.into_iter().map(Path::to_owned).collect(),
            solutions,
            notes: note.into_iter().collect(),
            digest,
            folder: folder.path,
            code: folder.code,
        })
    }

    /// It reads the solution's shard again.
    pub fn name_of(&self, solution: &Solution) -> Option<String> {
        let (mut bytes, mut found) = (Vec::new(), None);
        file::read(&self.paths[solution.shard], &mut bytes).ok()?;
        let mut look = |other: Solution, name: &str| {
            if other.name == solution.name {
                found = Some(name.to_owned());
            }
            Ok(())
        };
        shard::solutions(&bytes, &mut look).ok().and(found)
    }

    pub(crate) fn places_of(&self, key: Key) -> Range<usize> {
        let start = self.solutions.partition_point(|solution| solution.key < key);
        start..start + self.solutions[start..].iter().take_while(|it| it.key == key).count()
    }

    /// It tells builds apart, even those that differ in their machine code alone.
    pub fn build(&self) -> Result<u64, Damage> {
        let mut digest = self.digest.clone();
        for path in &self.code {
            digest.update(file::checksum(path)?.to_le_bytes());
        }
        Ok(digest.finalize()[..6].iter().fold(0, |build, &byte| build << 8 | u64::from(byte)))
    }
}

/// None if there is no master.
fn named_shards(folder: &Folder) -> Result<Option<BTreeSet<String>>, Damage> {
    let (Some(master), mut bytes) = (folder.master(), Vec::new()) else { return Ok(None) };
    file::read(master, &mut bytes)?;
    let names = shard::placeholders(&bytes).map_err(|fault| Damage::of(master, fault))?;
    let mut absent = names.iter().filter(|name| !folder.libraries.contains_key(**name));
    let Some(name) = absent.next() else {
        return Ok(Some(names.iter().map(|&name| name.to_owned()).collect()));
    };
    let others = match absent.count() {
        0 => String::new(),
        more => format!(", like {}", count(more, "other shard")),
    };
    let path = folder.path.join(format!("{}.dat", clip(name, 300)));
    Err(Damage::of(&path, format!("is missing{others}, though {} names it", master.display())))
}

/// The first `shards` of the files are shards, and any other is the master.
fn check_indices(
    folder: &Folder,
    paths: &[&Path],
    contents: &[Content],
    shards: usize,
) -> Result<(), Damage> {
    let mut owners = HashMap::with_capacity(contents.iter().map(|it| it.indices.len()).sum());
    for (place, (path, Content { indices, .. })) in paths.iter().zip(contents).enumerate() {
        if indices.is_empty() && place < shards {
            return Err(Damage::of(path, "holds no solutions"));
        }
        match indices.iter().find_map(|&index| Some((index, owners.insert(index, place)?))) {
            Some((index, other)) if other == place => {
                return Err(Damage::of(path, format!("holds solution {index} twice")));
            }
            Some((index, other)) => {
                return Err(Damage(format!(
                    "{} and {} both hold solution {index}; remove the one that is a copy, or of another build",
                    paths[other].display(),
                    path.display()
                )));
            }
            None => {}
        }
    }
    match owners.is_empty() {
        true => Err(Damage::of(
            paths.first().unwrap_or(&&*folder.path),
            "holds no solutions, and names no shard",
        )),
        false => Ok(()),
    }
}

/// The client finds a solution's shard by the mapping.
fn check_mapping(folder: &Folder, names: &[&String], contents: &[Content]) -> Result<(), Damage> {
    let (Some(path), mut bytes) = (folder.mapping(), Vec::new()) else { return Ok(()) };
    file::read(path, &mut bytes)?;
    let mapping = shard::mapping(&bytes).map_err(|fault| Damage::of(path, fault))?;
    for (&name, content) in names.iter().zip(contents) {
        let both = content.indices.iter().min().zip(mapping.get(name.as_str()));
        if let Some((first, mapped)) = both.filter(|(first, mapped)| first != mapped) {
            let fault = format!(
                "starts at solution {first}, and not at {mapped} as {} says, so one is of another build",
                path.display()
            );
            return Err(Damage::of(&folder.libraries[name], fault));
        }
    }
    Ok(())
}
