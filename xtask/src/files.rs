//! Reading records, and writing files so that a crash or a full disk leaves the old ones whole.

use std::fs;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anyhow::Context;
use eval_model::Record;

pub(crate) fn read_record(path: &Path) -> anyhow::Result<Record> {
    let read = || anyhow::Ok(Record::from_json(&fs::read_to_string(path)?)?);
    read().with_context(|| format!("cannot read the record {}", path.display()))
}

/// Replaces `path` in one step, creating its folder if needed.
pub(crate) fn write_whole(path: &Path, content: impl AsRef<[u8]>) -> anyhow::Result<()> {
    let write = || {
        // A rename would replace a link or a device such as /dev/stdout, rather than write to it.
        if fs::metadata(path).is_ok_and(|found| !found.is_file()) {
            return fs::write(path, content.as_ref());
        }
        let target = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        let mut file = draft_beside(&target)?;
        file.write_all(content.as_ref())?;
        file.as_file().sync_all()?;
        file.persist(&target).map(drop).map_err(|failure| failure.error)
    };
    write().with_context(|| cannot_write(path))
}

/// Finds an unwritable output before any GPU time is spent on it.
pub(crate) fn check_writable(path: &Path) -> anyhow::Result<()> {
    match fs::metadata(path) {
        Ok(found) if found.is_dir() => anyhow::bail!("cannot write {}: it is a folder; name a file", path.display()),
        Ok(found) if !found.is_file() => Ok(()),
        _ => draft_beside(path).map(drop).with_context(|| cannot_write(path)),
    }
}

/// The folder that holds `path`.
pub(crate) fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

fn draft_beside(path: &Path) -> std::io::Result<tempfile::NamedTempFile> {
    fs::create_dir_all(folder_of(path))?;
    tempfile::Builder::new()
        .prefix(".owlet-draft")
        .permissions(fs::Permissions::from_mode(0o666))
        .tempfile_in(folder_of(path))
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}; check that its folder is writable and has room", path.display())
}
