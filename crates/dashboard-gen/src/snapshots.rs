//! The stored snapshots of CI health, and the two files that are derived from them.

use std::fs;
use std::path::Path;

use eval_model::ci_health::{SHOWN_DAYS, SNAPSHOTS_DIR, Snapshot, Trend};
use eval_model::{SetAside, limits};

use crate::Error;
use crate::draft::Draft;

/// The stored snapshots of CI health.
#[derive(Default)]
pub struct CiHealth {
    pub snapshots: Vec<Snapshot>,
    pub set_aside: Vec<SetAside>,
}

impl CiHealth {
    /// From an exported history branch, which need not have any.
    pub fn read(branch_dir: &Path) -> Result<Self, Error> {
        let (folder, mut health) = (branch_dir.join(SNAPSHOTS_DIR), Self::default());
        if !folder.exists() {
            return Ok(health);
        }
        let listed = fs::read_dir(&folder)
            .and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
        let mut files: Vec<std::path::PathBuf> =
            listed.map_err(|error| Error::read(&folder, error))?;
        files.retain(|path| path.extension().is_some_and(|extension| extension == "json"));
        files.sort();
        for path in &files[files.len().saturating_sub(SHOWN_DAYS)..] {
            let text = decode::text::read(path, limits::PUBLISHED_FILE_BYTES)
                .map_err(|error| error.kind.to_string());
            match text
                .and_then(|text| Snapshot::from_json(&text).map_err(|error| error.to_string()))
            {
                Ok(snapshot) => health.snapshots.push(snapshot),
                Err(reason) => {
                    let mut aside = SetAside::default();
                    let file = path.strip_prefix(branch_dir).unwrap_or(path);
                    (aside.file, aside.reason) = (file.display().to_string(), reason);
                    health.set_aside.push(aside);
                }
            }
        }
        Ok(health)
    }

    pub(crate) fn write_data(&self, draft: &Draft) -> Result<(), Error> {
        let (Some(newest), Some(trend)) =
            (Snapshot::newest(&self.snapshots), Trend::of(&self.snapshots))
        else {
            return Ok(());
        };
        draft.stream("ci-health/status.json", |out| {
            Ok(serde_json::to_writer_pretty(out, newest)?)
        })?;
        draft.stream("ci-health/history.json", |out| Ok(serde_json::to_writer(out, &trend)?))
    }
}
