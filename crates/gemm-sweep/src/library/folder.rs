//! Which files of a folder belong to a target.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::damage::Damage;

const SHARD_PREFIX: &str = "TensileLibrary_";

pub(super) struct Folder {
    pub(super) path: PathBuf,
    /// Every library file, by its name without `.dat`.
    pub(super) libraries: BTreeMap<String, PathBuf>,
    /// The target's machine code.
    pub(super) code: BTreeSet<PathBuf>,
    target: String,
}

impl Folder {
    /// Newer builds have a subfolder for each target.
    pub(super) fn find(path: &Path, target: &str) -> Result<Self, Damage> {
        let inner = path.join(target);
        let folder = Self::list(if inner.is_dir() { &inner } else { path }, target)?;
        if folder.shards().next().is_some() || folder.master().is_some() {
            return Ok(folder);
        }
        let names = folder.libraries.keys().filter_map(|name| name.rsplit('_').next());
        let others: BTreeSet<_> = names.filter(|name| name.starts_with("gfx")).collect();
        let remedy = match Vec::from_iter(others).join(", ") {
            others if others.is_empty() => "name the folder `hipblaslt/library` of a build".into(),
            others => format!("it has those of {others}, so check --target"),
        };
        let folder = folder.path.display();
        Err(Damage(format!("{folder} has no file {SHARD_PREFIX}*_{target}.dat; {remedy}")))
    }

    fn list(path: &Path, target: &str) -> Result<Self, Damage> {
        let unreadable = |error| Damage::unreadable(path, error);
        let (mut libraries, mut code) = (BTreeMap::new(), BTreeSet::new());
        for entry in path.read_dir().map_err(unreadable)? {
            let entry = entry.map_err(unreadable)?;
            let name = entry.file_name().to_string_lossy().into_owned();
            if let Some(stem) = name.strip_suffix(".dat.zlib") {
                // The client too prefers it to a plain file beside it.
                libraries.insert(stem.to_owned(), entry.path());
            } else if let Some(stem) = name.strip_suffix(".dat") {
                libraries.entry(stem.to_owned()).or_insert(entry.path());
            } else if name.split(['_', '-', '.']).any(|word| word == target)
                && entry.path().is_file()
            {
                code.insert(entry.path());
            }
        }
        Ok(Self { path: path.to_owned(), libraries, code, target: target.to_owned() })
    }

    pub(super) fn master_name(&self) -> String {
        format!("{SHARD_PREFIX}lazy_{}", self.target)
    }

    pub(super) fn master(&self) -> Option<&PathBuf> {
        self.libraries.get(&self.master_name())
    }

    pub(super) fn mapping(&self) -> Option<&PathBuf> {
        let own = format!("TensileLiteLibrary_lazy_{}_Mapping", self.target);
        self.libraries.get(&own).or_else(|| self.libraries.get("TensileLiteLibrary_lazy_Mapping"))
    }

    pub(super) fn is_shard(&self, name: &str) -> bool {
        let is_own = name.strip_suffix(&self.target).is_some_and(|rest| rest.ends_with('_'));
        is_own && name.starts_with(SHARD_PREFIX) && name != self.master_name()
    }

    pub(super) fn shards(&self) -> impl Iterator<Item = &str> {
        self.libraries.keys().map(String::as_str).filter(|name| self.is_shard(name))
    }

    /// Without what all names share.
    pub(super) fn short_name(&self, shard: &str) -> String {
        let name = shard.strip_prefix(SHARD_PREFIX).unwrap_or(shard);
        let name = name.strip_suffix(&format!("_{}", self.target)).unwrap_or(name);
        name.replace("Contraction_l_", "").replace("_Cijk_Dijk", "")
    }
}
