//! The reviewed file of levels that someone accepted.

use std::fmt::Write;
use std::path::Path;

use decode::yaml::{Document, float_scalar, text_scalar};
use eval_model::Acknowledgement;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::error::{Error, is_absent, reading, strictly};
use crate::field::{Field, List};

/// Lasting changes that are accepted.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct AcknowledgedFile {
    /// Always 1.
    version: Field<u32>,
    /// The accepted levels.
    acknowledged: List<Acknowledgement>,
}

/// Reads accepted levels. No file means none.
pub fn read_acknowledged(path: &Path) -> Result<Vec<Acknowledgement>, Error> {
    if is_absent(path) {
        return Ok(Vec::new());
    }
    strictly(|faults| reading(path, faults, |document| decode(document)))
}

fn decode(document: &Document) -> Vec<Acknowledgement> {
    let file: AcknowledgedFile = document.decode::<Option<_>>().flatten().unwrap_or_default();
    file.version.check_version(document);
    file.acknowledged.items(document).map(|(_, level)| level.clone()).collect()
}

/// The text of a file that [`read_acknowledged`] reads back as `levels`.
pub fn acknowledged_text(levels: &[Acknowledgement]) -> String {
    let mut text =
        "# Levels accepted with `owlet acknowledge`. A further move the wrong way alerts again.\n".to_owned();
    text += if levels.is_empty() { "version: 1\nacknowledged: []\n" } else { "version: 1\nacknowledged:\n" };
    for level in levels {
        let _ = writeln!(text, "  - cell: {}", text_scalar(&level.cell));
        let _ = writeln!(text, "    metric: {}", text_scalar(&level.metric));
        let _ = writeln!(text, "    level: {}", float_scalar(level.level));
        if let Some(unit) = &level.unit {
            let _ = writeln!(text, "    unit: {}", text_scalar(unit));
        }
        if let Some(time) = level.as_of {
            let _ = writeln!(text, "    as_of: \"{time}\"");
        }
        let _ = writeln!(text, "    reason: {}", text_scalar(&level.reason));
    }
    text
}
