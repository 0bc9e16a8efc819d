//! All the solutions of a target, from files that must agree with each other.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::path::{Path, PathBuf};

use eval_model::numbers::count;
use eval_model::words::clip;
use sha2::{Digest, Sha256};
use workloads::sweep::{Key, Part};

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
    /// Of the library files.
    digest: Sha256,
    code: BTreeSet<PathBuf>,
}

impl Library {
    /// Every file is checked, whichever part is kept.
    pub fn read(folder: &Path, target: &str, part: Part) -> Result<Self, Damage> {
        let folder = Folder::find(folder, target)?;
        let mut reading = Reading::new(&folder, part);
        let named = reading.named_shards()?;
        let present = folder.shards().map(str::to_owned);
        let names: BTreeSet<_> = named.iter().flatten().cloned().chain(present).collect();
        for name in &names {
            reading.add(name, &folder.libraries[name])?;
        }
        reading.check_mapping(named.is_some())?;
        let mut library = reading.library;
        match named {
            None => library.notes.push(format!(
                "There is no {}.dat, so the {} here are swept as they are, and a missing one would go unnoticed.",
                folder.master_name(),
                count(names.len(), "shard"),
            )),
            Some(named) => library.notes.extend(
                names.difference(&named).next().map(|name| format!("The master does not name {name}.")),
            ),
        }
        if reading.owners.is_empty() {
            return Err(Damage::of(&folder.path, format!("has no solutions for {target}")));
        }
        library.solutions.sort_unstable_by_key(|solution| (solution.key, solution.index));
        Ok(library)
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

struct Reading<'a> {
    folder: &'a Folder,
    part: Part,
    library: Library,
    /// The file of each index.
    owners: HashMap<u32, &'a Path>,
    /// The lowest index of each shard, by its name.
    firsts: HashMap<String, u32>,
    bytes: Vec<u8>,
}

impl<'a> Reading<'a> {
    fn new(folder: &'a Folder, part: Part) -> Self {
        let library = Library {
            folder: folder.path.clone(),
            shards: Vec::new(),
            solutions: Vec::new(),
            notes: Vec::new(),
            digest: Sha256::new(),
            code: folder.code.clone(),
        };
        let (owners, firsts, bytes) = Default::default();
        Self { folder, part, library, owners, firsts, bytes }
    }

    /// None if there is no master.
    fn named_shards(&mut self) -> Result<Option<BTreeSet<String>>, Damage> {
        let Some(master) = self.folder.master() else { return Ok(None) };
        // A build that loads nothing lazily has its solutions there.
        self.read_solutions(&self.folder.master_name(), master)?;
        let names = shard::placeholders(&self.bytes).map_err(|fault| Damage::of(master, fault))?;
        self.check_present(master, names.iter().copied())?;
        Ok(Some(names.into_iter().map(str::to_owned).collect()))
    }

    fn check_present<'n>(
        &self,
        lister: &Path,
        names: impl Iterator<Item = &'n str>,
    ) -> Result<(), Damage> {
        let mut absent = names.filter(|name| !self.folder.libraries.contains_key(*name));
        let Some(name) = absent.next() else { return Ok(()) };
        let others = match absent.count() {
            0 => String::new(),
            more => format!(", like {} of its shards", count(more, "other")),
        };
        let path = self.folder.path.join(format!("{}.dat", clip(name, 300)));
        Err(Damage::of(&path, format!("is missing{others}, though {} names it", lister.display())))
    }

    fn add(&mut self, name: &str, path: &'a Path) -> Result<(), Damage> {
        let first = self.read_solutions(name, path)?;
        let first = first.ok_or_else(|| Damage::of(path, "holds no solutions"))?;
        self.firsts.insert(name.to_owned(), first);
        Ok(())
    }

    /// Gives the lowest index, whichever part that is in.
    fn read_solutions(&mut self, name: &str, path: &'a Path) -> Result<Option<u32>, Damage> {
        file::read(path, &mut self.bytes)?;
        let Self { library, owners, part, .. } = self;
        library.digest.update(crc32fast::hash(&self.bytes).to_le_bytes());
        let (shard, mut first) = (library.shards.len(), None);
        library.shards.push(self.folder.short_name(name));
        let mut twin = None;
        let read = shard::solutions(&self.bytes, &mut |mut solution| {
            solution.shard = shard;
            if let Some(other) = owners.insert(solution.index, path) {
                twin = Some((solution.index, other));
                return Err(String::new());
            }
            first = Some(solution.index.min(first.unwrap_or(u32::MAX)));
            if part.holds(solution.key) {
                library.solutions.push(solution);
            }
            shard::within(owners.len(), shard::MOST_SOLUTIONS, "solutions")
        });
        match (twin, read) {
            (Some((index, other)), _) if other == path => {
                Err(Damage::of(path, format!("holds solution {index} twice")))
            }
            (Some((index, other)), _) => Err(Damage(format!(
                "{} and {} both hold solution {index}; remove the one that is a copy, or of another build",
                other.display(),
                path.display()
            ))),
            (None, read) => read.map(|()| first).map_err(|fault| Damage::of(path, fault)),
        }
    }

    /// The client finds a solution's shard by the mapping. Loose shards need not match one.
    fn check_mapping(&mut self, has_master: bool) -> Result<(), Damage> {
        let Some(path) = self.folder.mapping().filter(|_| has_master) else { return Ok(()) };
        file::read(path, &mut self.bytes)?;
        let mapping = shard::mapping(&self.bytes).map_err(|fault| Damage::of(path, fault))?;
        for (name, mapped) in mapping {
            if let Some(first) = self.firsts.get(name).filter(|&&first| first != mapped) {
                let fault = format!(
                    "starts at solution {first}, and not at {mapped} as {} says, so one is of another build",
                    path.display()
                );
                return Err(Damage::of(&self.folder.libraries[name], fault));
            }
        }
        Ok(())
    }
}
