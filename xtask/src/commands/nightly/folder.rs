//! A suite's part of `nightly`'s output folder.

use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};

use anyhow::Context;
use evaluator::files;

use crate::past::DEFAULT_OUT_DIR;

pub(super) fn work_dir(out_dir: &Path, suite: &str) -> PathBuf {
    out_dir.join("work").join(suite)
}

/// For the work trees and logs of its last investigation.
pub(super) fn investigation_dir(out_dir: &Path, suite: &str) -> PathBuf {
    out_dir.join("work").join(".investigation").join(suite)
}

/// Two runs of one suite in one folder would replace each other's record.
pub(super) fn claim(out_dir: &Path, suite: &str) -> anyhow::Result<File> {
    files::check_folder_writable(&out_dir.join("work"))?;
    if out_dir == Path::new(DEFAULT_OUT_DIR) {
        files::write_whole(&out_dir.join(".gitignore"), "*\n")?;
    }
    let lock = out_dir.join("work").join(format!(".{suite}.lock"));
    let claim = File::create(&lock)
        .with_context(|| format!("cannot write {}; name another --out-dir", lock.display()))?;
    // Some network file systems have no locks, which is no reason to lose a night.
    let is_taken = matches!(claim.try_lock(), Err(TryLockError::WouldBlock));
    let folder = out_dir.display();
    anyhow::ensure!(
        !is_taken,
        "another Owlet is running {suite} in {folder}; wait, or name another --out-dir"
    );
    Ok(claim)
}
