//! Stores a record, with the files that it names in its own folder, from which the publisher takes
//! them.

use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::{Component, Path};

use eval_model::{Record, limits, names};
use secrets::Secrets;

use crate::{conceal, files, owned, trim};

/// Writes the record to `out`, with its kept files beside it, and with `secrets` masked in both.
pub fn store(
    record: &mut Record,
    root: &Path,
    out: &Path,
    secrets: &Secrets,
) -> anyhow::Result<()> {
    shorten_sources(record, root);
    keep_files(record, files::folder_of(out), secrets);
    conceal::record(record, secrets);
    trim::flatten(record);
    files::write_record(out, record)
}

/// Copies each row's log and files below `folder`, and makes the rows name the copies.
fn keep_files(record: &mut Record, folder: &Path, secrets: &Secrets) {
    let folder = &folder.join(record.files_dir());
    let mut keeper = Keeper { folder, secrets, kept: HashMap::new(), taken: HashSet::new() };
    for row in record.rows.iter_mut().filter(|row| row.log.is_some() || !row.files.is_empty()) {
        let own_folder =
            names::slug(&secrets.masked(row.key()).replace("::", "-").replace(['/', '='], "-"));
        let mut keep = |source: String, place: &str| match keeper.keep(&source, place) {
            Ok(name) => Some(name),
            Err(error) => {
                row.warnings.push(format!("{source} was not kept: {error:#}"));
                None
            }
        };
        // A job that never started has no log.
        row.log =
            row.log.take().filter(|log| Path::new(log).exists()).and_then(|log| keep(log, "logs"));
        row.files = std::mem::take(&mut row.files)
            .into_iter()
            .filter_map(|file| keep(file, &own_folder))
            .collect();
    }
    if folder.exists() {
        owned::hide(files::folder_of(folder), &record.run_id);
    }
}

/// As in aorta's records, a result file inside the project is named from its root.
fn shorten_sources(record: &mut Record, root: &Path) {
    for source in record.rows.iter_mut().filter_map(|row| row.source.as_mut()) {
        if let Ok(inside) = Path::new(source).strip_prefix(root) {
            *source = inside.display().to_string();
        }
    }
}

/// The reverse of [`keep_files`]: makes the rows name their kept files below `folder` by path.
pub fn locate_files(record: &mut Record, folder: &Path) {
    let folder = folder.join(record.files_dir());
    // A record is input, and must not lead to a file outside its own folder.
    let locate = |name: String| {
        let is_inside =
            Path::new(&name).components().all(|part| matches!(part, Component::Normal(_)));
        is_inside.then(|| folder.join(name).display().to_string())
    };
    for row in &mut record.rows {
        row.log = row.log.take().and_then(locate);
        row.files = std::mem::take(&mut row.files).into_iter().filter_map(locate).collect();
    }
}

struct Keeper<'a> {
    folder: &'a Path,
    secrets: &'a Secrets,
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
        let masked = |part: &OsStr| names::slug(&self.secrets.masked(part.to_string_lossy()));
        let stem = masked(path.file_stem().unwrap_or_default());
        let extension =
            path.extension().map(|extension| format!(".{}", masked(extension))).unwrap_or_default();
        let content = conceal::content(path, self.secrets)?;
        fs::create_dir_all(self.folder.join(place))?;

        let (mut name, mut number) = (format!("{place}/{stem}{extension}"), self.kept.len());
        while !(self.taken.insert(name.clone()) && put(&self.folder.join(&name), &content, path)?) {
            name = format!("{place}/{stem}-{number}{extension}");
            number += 1;
        }
        self.kept.insert(source.to_owned(), name.clone());
        Ok(name)
    }
}

/// False if another file has this name: all runs of one workflow attempt share their id, and so
/// this folder.
fn put(copy: &Path, content: &[u8], source: &Path) -> anyhow::Result<bool> {
    match File::create_new(copy) {
        Ok(mut file) => file.write_all(content)?,
        Err(error) if error.kind() != ErrorKind::AlreadyExists => return Err(error.into()),
        Err(_) if fs::canonicalize(copy)? == fs::canonicalize(source)? => {
            files::write_whole(copy, content)?
        }
        Err(_) => return Ok(fs::read(copy).is_ok_and(|there| there == content)),
    }
    Ok(true)
}
