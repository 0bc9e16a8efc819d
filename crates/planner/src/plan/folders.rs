//! Where each job writes. No two jobs share a folder, even on a file system that ignores case.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use eval_model::plan::Job;
use eval_model::suite::Suite;
use eval_model::{Labels, names};

/// The folder of the logs, in a work folder.
pub const LOGS: &str = "_logs";
/// The folder in which the runs that share a work folder keep out of each other's way.
pub const CLAIMS: &str = ".owlet-runs";

/// Whether this work folder is one that Owlet named, so that nothing in it is the user's.
pub fn is_own_folder(work_dir: &Path) -> bool {
    // The deepest is that of `bisect`: `.owlet/bisect/<commit>/work`.
    let mut nearest = work_dir.iter().rev().take(4);
    nearest.any(|name| {
        [".owlet", ".nightly-eval", ".refresh-baselines", CLAIMS].iter().any(|own| name == *own)
    })
}

pub(super) struct Folders {
    root: PathBuf,
    work_dir: PathBuf,
    /// In lower case, relative to `work_dir`.
    taken: HashSet<String>,
    /// What an output folder must not hold, since it is emptied.
    precious: Vec<PathBuf>,
}

impl Folders {
    pub(super) fn new(root: &Path, work_dir: &Path, suite: &Suite) -> Self {
        let absolute = |path: &Path| std::path::absolute(path.join(".")).unwrap_or(path.into());
        let precious = [root, Path::new("."), &suite.matrix_path]
            .into_iter()
            .chain(suite.baselines_path.as_deref());
        Self {
            root: absolute(root),
            work_dir: absolute(work_dir),
            taken: HashSet::from([LOGS.to_owned()]),
            precious: precious.filter_map(|path| path.canonicalize().ok()).collect(),
        }
    }

    /// The entry's folder, relative to the work directory.
    pub(super) fn of_entry(&mut self, name: &str) -> String {
        self.claim(names::slug(name), name)
    }

    /// Why emptying this entry's folder would do harm, if it would.
    pub(super) fn hazard(&self, folder: &str) -> Option<String> {
        let path = self.work_dir.join(folder).canonicalize().ok()?;
        let harm = match self.precious.iter().find(|held| held.starts_with(&path)) {
            Some(held) => format!("holds {}", held.display()),
            None if self.is_foreign(&path, folder) => "was not made by Owlet".to_owned(),
            None => return None,
        };
        Some(format!(
            "this entry's output folder {} would be emptied, and {harm}; rename the entry, or choose another --work-dir or --out-dir",
            path.display()
        ))
    }

    /// Under `--work-dir .`, an entry named `tests` must not cost the project its tests. A log
    /// shows that Owlet ran it.
    fn is_foreign(&self, path: &Path, folder: &str) -> bool {
        let has_log = [folder, &format!("{folder}.log")]
            .iter()
            .any(|log| self.work_dir.join(LOGS).join(log).exists());
        let is_empty = path.read_dir().is_ok_and(|mut entries| entries.next().is_none());
        !has_log && !is_empty && !is_own_folder(&self.work_dir)
    }

    /// A job that has only its name and its places.
    pub(super) fn place(&mut self, entry: &str, entry_folder: &str, params: Labels) -> Job {
        let mut job =
            Job { entry: entry.to_owned(), params, root: self.root.clone(), ..Job::default() };
        let mut folder = entry_folder.to_owned();
        if !job.params.is_empty() {
            let words: Vec<_> =
                job.params.iter().map(|(name, value)| format!("{name}-{value}")).collect();
            folder = self.claim(format!("{folder}/{}", names::slug(&words.join("."))), &job.id());
        }
        job.log = self.work_dir.join(LOGS).join(format!("{folder}.log"));
        job.out_dir = self.work_dir.join(folder);
        job
    }

    fn claim(&mut self, folder: String, owner: &str) -> String {
        if self.taken.insert(folder.to_lowercase()) {
            return folder;
        }
        format!("{folder}_{}", &names::digest(owner.as_bytes())[..12])
    }
}
