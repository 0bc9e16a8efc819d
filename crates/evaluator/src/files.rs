//! Reading records, and writing files so that a crash or a full disk leaves the old ones whole.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anyhow::Context;
use eval_model::{Record, limits};
use secrets::Secrets;

use crate::conceal;
use crate::trim::{self, Counted};

/// The record is masked, as it may come from a machine that did not know this one's secrets.
pub fn read_record(path: &Path, secrets: &Secrets) -> anyhow::Result<Record> {
    let text = decode::text::read(path, limits::RESULT_FILE_BYTES)?;
    let record = Record::from_json(&decode::json::repair_to_null(&text));
    let mut record = record.with_context(|| format!("cannot use {}", path.display()))?;
    conceal::record(&mut record, secrets);
    Ok(record)
}

/// Streams the record, whose text can be several times the size of the results that it came from.
/// One that would be too large to publish is written trimmed.
pub fn write_record(path: &Path, record: &Record) -> anyhow::Result<()> {
    write_within_limit(path, record, File::sync_all)
}

/// Like [`write_record`], but does not wait for the disk, as that would hold up the next job.
pub(crate) fn write_checkpoint(path: &Path, record: &Record) -> anyhow::Result<()> {
    write_within_limit(path, record, |_| Ok(()))
}

fn write_within_limit(
    path: &Path,
    record: &Record,
    settle: fn(&File) -> io::Result<()>,
) -> anyhow::Result<()> {
    // A stream cannot be written twice.
    let limit = if is_stream(path) { u64::MAX } else { limits::PUBLISHED_FILE_BYTES };
    let mut is_too_large = false;
    let whole = |file: &mut BufWriter<&File>| {
        let mut file = Counted::up_to(limit, file);
        let written = serde_json::to_writer_pretty(&mut file, record).map_err(io::Error::from);
        let written = written.and_then(|()| file.write_all(b"\n"));
        is_too_large = file.has_overflowed();
        written
    };
    let written = replace(path, whole, settle);
    if !is_too_large {
        return written;
    }
    let mut record = record.clone();
    trim::to_fit(&mut record, limit);
    replace(
        path,
        |file| Ok(serde_json::to_writer(Counted::up_to(limits::RESULT_FILE_BYTES, file), &record)?),
        settle,
    )
}

/// Keeps other Owlets from changing `path` until the result is dropped. Its folder is locked, which
/// leaves no file.
pub fn lock_for_change(path: &Path) -> anyhow::Result<File> {
    let target = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let folder =
        fs::create_dir_all(folder_of(&target)).and_then(|()| File::open(folder_of(&target)));
    let folder = folder.with_context(|| cannot_write(path))?;
    // Some network file systems have no locks, which is no reason to stop.
    let _ = folder.lock();
    Ok(folder)
}

/// Replaces `path` in one step, creating its folder if needed.
pub fn write_whole(path: &Path, content: impl AsRef<[u8]>) -> anyhow::Result<()> {
    replace(path, |file| file.write_all(content.as_ref()), File::sync_all)
}

fn replace(
    path: &Path,
    write: impl FnOnce(&mut BufWriter<&File>) -> io::Result<()>,
    settle: fn(&File) -> io::Result<()>,
) -> anyhow::Result<()> {
    let fill = |file: &File| {
        let mut buffered = BufWriter::with_capacity(1 << 16, file);
        write(&mut buffered).and_then(|()| buffered.flush())
    };
    let written = if is_stream(path) {
        File::create(path).and_then(|file| fill(&file))
    } else {
        // Where the path is a link, its target is replaced.
        let target = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        draft_beside(&target).and_then(|draft| {
            fill(draft.as_file())?;
            settle(draft.as_file())?;
            draft.persist(&target).map(drop).map_err(|failure| failure.error)
        })
    };
    written.with_context(|| cannot_write(path))
}

/// Whether `path` is something like /dev/stdout, which can be written once but not replaced.
pub(crate) fn is_stream(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|found| !found.is_file())
}

/// Finds an unwritable output before any GPU time is spent on it.
pub fn check_writable(path: &Path) -> anyhow::Result<()> {
    match fs::metadata(path) {
        Ok(found) if found.is_dir() => {
            anyhow::bail!("cannot write {}: it is a folder; name a file", path.display())
        }
        Ok(found) if !found.is_file() => Ok(()),
        _ => draft_beside(path).map(drop).with_context(|| cannot_write(path)),
    }
}

/// Creates `folder` if needed, and makes sure that files can be made in it.
pub fn check_folder_writable(folder: &Path) -> anyhow::Result<()> {
    draft_beside(&folder.join("probe"))
        .map(drop)
        .with_context(|| format!("cannot write in the folder {}; name another", folder.display()))
}

/// The folder that holds `path`.
pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

fn draft_beside(path: &Path) -> io::Result<tempfile::NamedTempFile> {
    fs::create_dir_all(folder_of(path))?;
    tempfile::Builder::new()
        .prefix(".owlet-draft")
        .permissions(fs::Permissions::from_mode(0o666))
        .tempfile_in(folder_of(path))
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}; check that its folder is writable and has room", path.display())
}
