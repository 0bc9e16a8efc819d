//! The stored form of a record: aorta's `schema_version: 1`, with our additions under `owlet`.

mod pairs;
mod record;
mod row;
mod scalar;
mod skim;
mod stencil;

use serde::Deserialize;

use crate::Record;

const SCHEMA_VERSION: u64 = 1;
const FORMAT: u64 = 1;

/// Why a text is not a record that this version can use.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ReadError {
    /// A later release wrote it.
    #[error("it has {field} {found}, which is newer than this Owlet reads; upgrade Owlet")]
    #[non_exhaustive]
    Newer {
        /// `schema_version` or `owlet.format`.
        field: &'static str,
        /// The version in the file.
        found: u64,
    },
    /// It is damaged, or is something else.
    #[error("it is not a run record: {0}")]
    Invalid(String),
}

impl Record {
    /// Reads the stored form, as written by Owlet or by aorta.
    pub fn from_json(text: &str) -> Result<Self, ReadError> {
        // A newer file may fail to parse in any way, so its version explains the failure best.
        serde_json::from_str(text).map_err(|error| {
            let versions = serde_json::from_str::<Versions>(text).ok();
            let newer =
                versions.and_then(|v| check_versions(v.schema_version, v.owlet.format).err());
            newer.unwrap_or_else(|| ReadError::Invalid(error.to_string()))
        })
    }

    /// The stored form, which is always valid JSON.
    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("a record has only text keys") + "\n"
    }
}

#[derive(Deserialize)]
struct Versions {
    schema_version: u64,
    #[serde(default)]
    owlet: FormatVersion,
}

#[derive(Default, Deserialize)]
struct FormatVersion {
    format: u64,
}

fn check_versions(schema_version: u64, format: u64) -> Result<(), ReadError> {
    if schema_version > SCHEMA_VERSION {
        Err(ReadError::Newer { field: "schema_version", found: schema_version })
    } else if format > FORMAT {
        Err(ReadError::Newer { field: "owlet.format", found: format })
    } else {
        Ok(())
    }
}
