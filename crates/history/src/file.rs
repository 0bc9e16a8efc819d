//! One stored file: its record, or why it is set aside.

use std::path::Path;

use eval_model::{Record, SetAside, limits};

pub(crate) fn read_record(path: &Path) -> Result<Record, String> {
    let text = decode::text::read(path, limits::RESULT_FILE_BYTES)
        .map_err(|error| error.kind.to_string())?;
    // Bare NaN is rare, so only a file that fails pays for the search.
    let repaired = |_| Record::from_json(&decode::json::repair_to_null(&text));
    Record::from_json(&text).or_else(repaired).map_err(|error| error.to_string())
}

pub(crate) fn set_aside(file: &str, reason: String) -> SetAside {
    let mut aside = SetAside::default();
    aside.file = file.to_owned();
    aside.reason = reason;
    aside
}
