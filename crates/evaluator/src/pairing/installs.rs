//! Notices a build that installs outside its own checkout, where the other side would find it.

use std::collections::{BTreeMap, BTreeSet};
use std::env;
use std::fs::File;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::Context;
use eval_model::plan::Plan;

use super::setting::Setting;

pub(super) const SEARCH_PATHS: [&str; 4] =
    ["PATH", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "PYTHONPATH"];

/// When each file in the places that jobs look in was last changed.
pub(super) struct Installs {
    places: BTreeSet<PathBuf>,
    own: PathBuf,
    changed_at: BTreeMap<PathBuf, (i64, i64)>,
}

impl Installs {
    pub(super) fn outside(own: &Path, plan: &Plan) -> Self {
        let searched = SEARCH_PATHS.iter().filter_map(env::var_os);
        let mut places: BTreeSet<_> =
            searched.flat_map(|list| env::split_paths(&list).collect::<Vec<_>>()).collect();
        for prefix in prefixes(plan) {
            places.extend(["bin", "lib", "lib64"].map(|folder| prefix.join(folder)));
        }
        places.extend(site_packages(plan));
        // A folder that a job merely names may hold anything, such as logs.
        places.extend(named_by(plan).filter(|path| !path.is_dir()));
        places.retain(|place| place.is_absolute());
        let mut installs = Self { places, own: own.to_owned(), changed_at: BTreeMap::new() };
        installs.changed_at = installs.now();
        installs
    }

    /// A file that was written since.
    pub(super) fn changed(&self) -> Option<PathBuf> {
        let mut now = self.now().into_iter();
        now.find(|(path, time)| self.changed_at.get(path) != Some(time)).map(|(path, _)| path)
    }

    fn now(&self) -> BTreeMap<PathBuf, (i64, i64)> {
        let files = self.places.iter().flat_map(|place| match place.read_dir() {
            Ok(inside) => inside.flatten().map(|entry| entry.path()).collect(),
            Err(_) => vec![place.clone()],
        });
        // Python writes its cache whenever it imports, and Owlet its work folders.
        let is_passing = |path: &Path| path.ends_with("__pycache__") || path.ends_with(".owlet");
        let timed = |path: PathBuf| {
            let found = path.symlink_metadata().ok()?;
            Some((path, (found.ctime(), found.ctime_nsec())))
        };
        files
            .filter(|path| !path.starts_with(&self.own) && !is_passing(path))
            .filter_map(timed)
            .collect()
    }
}

/// Whether cargo, which has had its turn in `folder`, left nothing there, as under a shared
/// `CARGO_TARGET_DIR`. It would then take one side's build for the other's.
pub(super) fn cargo_builds_outside(folder: &Path, setting: &Setting<'_>) -> bool {
    let stages = setting.suite.setup.iter().map(|stage| &stage.command);
    let commands = stages.chain(setting.plan.jobs.iter().map(|job| &job.command));
    let is_cargo = |word: &str| Path::new(word).ends_with("cargo");
    commands.flatten().flat_map(|text| text.split([' ', ';', '&', '(', '\n'])).any(is_cargo)
        && folder.join("Cargo.toml").is_file()
        && matches(folder, "*/.rustc_info.json").is_empty()
}

/// Dates these files now. make, cargo and `cp -u` would otherwise keep the other side's newer copy.
pub(super) fn touch<'a>(
    folder: &Path,
    files: impl Iterator<Item = &'a PathBuf>,
) -> anyhow::Result<()> {
    let now = SystemTime::now();
    // A submodule differs as a whole.
    let within = |path: PathBuf| if path.is_dir() { matches(&path, "**/*") } else { vec![path] };
    let is_file = |path: &PathBuf| path.symlink_metadata().is_ok_and(|it| it.is_file());
    for path in files.flat_map(|file| within(folder.join(file))).filter(is_file) {
        File::open(&path).and_then(|file| file.set_modified(now)).with_context(|| {
            format!("cannot mark {} as changed; if `setup` builds only within its folder, give its stages `local: true`", path.display())
        })?;
    }
    Ok(())
}

/// Python's folders of packages, for every interpreter that a job might start.
pub(super) fn site_packages(plan: &Plan) -> impl Iterator<Item = PathBuf> {
    prefixes(plan).into_iter().flat_map(|prefix| matches(&prefix, "lib*/python3*/*-packages"))
}

pub(super) fn matches(folder: &Path, pattern: &str) -> Vec<PathBuf> {
    let folder = glob::Pattern::escape(&folder.to_string_lossy());
    glob::glob(&format!("{folder}/{pattern}")).into_iter().flatten().flatten().collect()
}

/// The folders that may have a `bin` and a `lib`.
fn prefixes(plan: &Plan) -> BTreeSet<PathBuf> {
    let path = env::var_os("PATH").unwrap_or_default();
    let searched = env::split_paths(&path).filter_map(|bin| Some(bin.parent()?.to_owned()));
    let named = named_by(plan)
        .flat_map(|path| path.ancestors().take(3).map(Path::to_owned).collect::<Vec<_>>());
    let usual =
        env::home_dir().map(|home| home.join(".local")).into_iter().chain(["/usr/local".into()]);
    let all = searched.chain(named).chain(usual).chain(matches(Path::new("/opt"), "*"));
    all.filter(|prefix| prefix.is_absolute()).collect()
}

/// The absolute paths in the jobs' commands and variables, but for their own output.
fn named_by(plan: &Plan) -> impl Iterator<Item = PathBuf> {
    let mut named = BTreeSet::new();
    for job in &plan.jobs {
        let texts = job.command.iter().chain(job.env.values());
        for word in texts.flat_map(|text| text.split([' ', '\n', '=', ':', ';', '"', '\''])) {
            let at_home =
                ["~/", "$HOME/", "${HOME}/"].iter().find_map(|home| word.strip_prefix(home));
            let path =
                at_home.and_then(|rest| Some(env::home_dir()?.join(rest))).unwrap_or(word.into());
            let is_device = ["/dev", "/proc", "/sys"].iter().any(|it| path.starts_with(it));
            if path.is_absolute() && !is_device && !path.starts_with(&job.out_dir) {
                named.insert(path);
            }
        }
    }
    named.into_iter()
}
