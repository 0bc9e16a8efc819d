//! One stored file: its record, or why it is set aside.

use std::path::Path;

use eval_model::skimmed::Skimmed;
use eval_model::{Record, SetAside, limits};

/// A run, as much of it as was asked for.
pub(crate) enum Read {
    Whole(Record),
    Skimmed(Skimmed),
}

impl Read {
    pub(crate) fn record(&mut self) -> &mut Record {
        let (Self::Whole(record) | Self::Skimmed(Skimmed { record, .. })) = self;
        record
    }
}

pub(crate) fn skim_record(path: &Path) -> Result<Read, String> {
    with_text(path, |text| {
        Skimmed::from_json(text)
            .map_or_else(|| parse(text).map(Read::Whole), |it| Ok(Read::Skimmed(it)))
    })
}

pub(crate) fn read_record(path: &Path) -> Result<Record, String> {
    with_text(path, parse)
}

fn with_text<T>(path: &Path, read: impl Fn(&str) -> Result<T, String>) -> Result<T, String> {
    let bytes = decode::text::read_bytes(path, limits::RESULT_FILE_BYTES);
    let bytes = bytes.map_err(|error| error.kind.to_string())?;
    read(&decode::text::view(&bytes).map_err(|kind| kind.to_string())?)
}

fn parse(text: &str) -> Result<Record, String> {
    // Bare NaN is rare, so only a file that fails pays for the search.
    let repaired = |_| Record::from_json(&decode::json::repair_to_null(text));
    Record::from_json(text).or_else(repaired).map_err(|error| error.to_string())
}

pub(crate) fn set_aside(file: &str, reason: String) -> SetAside {
    let mut aside = SetAside::default();
    aside.file = file.to_owned();
    aside.reason = reason;
    aside
}
