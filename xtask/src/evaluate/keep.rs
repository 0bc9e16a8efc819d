//! Copies the files that a record names to its own folder, from which the publisher takes them.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::{Component, Path};

use eval_model::{Record, limits, names};

/// Copies each row's log and files below `folder`, and makes the rows name the copies.
pub(crate) fn keep_files(record: &mut Record, folder: &Path) {
    let mut keeper = Keeper { folder: &folder.join(record.files_dir()), kept: HashMap::new(), taken: HashSet::new() };
    shorten_sources(record);
    for row in record.rows.iter_mut().filter(|row| row.log.is_some() || !row.files.is_empty()) {
        let own_folder = names::slug(&row.key().replace("::", "-").replace(['/', '='], "-"));
        let mut keep = |source: String, place: &str| match keeper.keep(&source, place) {
            Ok(name) => Some(name),
            Err(error) => {
                row.warnings.push(format!("{source} was not kept: {error}"));
                None
            }
        };
        // A job that never started has no log.
        row.log = row.log.take().filter(|log| Path::new(log).exists()).and_then(|log| keep(log, "logs"));
        row.files = std::mem::take(&mut row.files).into_iter().filter_map(|file| keep(file, &own_folder)).collect();
    }
}

/// As in aorta's records, a result file inside the project is named from its root.
fn shorten_sources(record: &mut Record) {
    let Ok(root) = std::env::current_dir() else { return };
    for source in record.rows.iter_mut().filter_map(|row| row.source.as_mut()) {
        if let Ok(inside) = Path::new(source).strip_prefix(&root) {
            *source = inside.display().to_string();
        }
    }
}

/// The reverse of [`keep_files`]: makes the rows name their kept files below `folder` by path.
pub(crate) fn locate_files(record: &mut Record, folder: &Path) {
    let folder = folder.join(record.files_dir());
    // A record is input, and must not lead to a file outside its own folder.
    let locate = |name: String| {
        let is_inside = Path::new(&name).components().all(|part| matches!(part, Component::Normal(_)));
        is_inside.then(|| folder.join(name).display().to_string())
    };
    for row in &mut record.rows {
        row.log = row.log.take().and_then(locate);
        row.files = std::mem::take(&mut row.files).into_iter().filter_map(locate).collect();
    }
}

struct Keeper<'a> {
    folder: &'a Path,
    /// By source, since all failed rows of a job name one log.
    kept: HashMap<String, String>,
    taken: HashSet<String>,
}

impl Keeper<'_> {
    fn keep(&mut self, source: &str, place: &str) -> anyhow::Result<String> {
        if let Some(name) = self.kept.get(source) {
            return Ok(name.clone());
        }
        let size = fs::metadata(source)?.len();
        anyhow::ensure!(
            size <= limits::PUBLISHED_FILE_BYTES,
            "it is over {} MiB, the limit",
            limits::PUBLISHED_FILE_BYTES >> 20
        );

        let path = Path::new(source);
        let stem = names::slug(&path.file_stem().unwrap_or_default().to_string_lossy());
        let extension = path.extension().map(|extension| format!(".{}", names::slug(&extension.to_string_lossy())));
        let mut name = format!("{place}/{stem}{}", extension.as_deref().unwrap_or_default());
        if !self.taken.insert(name.clone()) {
            name = format!("{place}/{stem}-{}{}", self.kept.len(), extension.unwrap_or_default());
        }
        fs::create_dir_all(self.folder.join(place))?;
        let copy = self.folder.join(&name);
        // Copying a file onto itself would empty it.
        if fs::canonicalize(&copy).ok() != Some(fs::canonicalize(source)?) {
            fs::copy(source, copy)?;
        }
        self.kept.insert(source.to_owned(), name.clone());
        Ok(name)
    }
}
