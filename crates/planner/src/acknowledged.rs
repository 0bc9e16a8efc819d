//! The reviewed file of levels that someone accepted.

use std::fmt::Write;
use std::path::Path;

use decode::yaml::{Document, float_scalar, text_scalar};
use eval_model::Acknowledgement;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::error::{Error, faultless, is_absent, open};
use crate::field::{Field, List};
use crate::outline::{self, Entry, Mapping};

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
    faultless(&open(path), decode)
}

fn decode(document: &Document) -> Vec<Acknowledgement> {
    if document.is_empty() {
        return Vec::new();
    }
    let file: AcknowledgedFile = document.decode().unwrap_or_default();
    file.version.check_version(document);
    let checked = |(line, accepted): (usize, &Acknowledgement)| {
        if !accepted.level.is_finite() {
            document.fault(line, "`level` must be a finite number");
        }
        accepted.clone()
    };
    file.acknowledged.items(document).map(checked).collect()
}

/// The text of a file that [`read_acknowledged`] reads back as `levels`.
pub fn acknowledged_text(levels: &[Acknowledgement]) -> String {
    let mut text =
        "# Levels accepted with `owlet acknowledge`. A further move the wrong way alerts again.\n"
            .to_owned();
    text += if levels.is_empty() {
        "version: 1\nacknowledged: []\n"
    } else {
        "version: 1\nacknowledged:\n"
    };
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

/// The text of the file at `path` with `added` at the end of its list, and all else as it was
/// written.
pub fn acknowledged_text_with(path: &Path, added: &[Acknowledgement]) -> Result<String, Error> {
    let all = [read_acknowledged(path)?.as_slice(), added].concat();
    let (old, whole, only_added) =
        (outline::text_of(path)?, acknowledged_text(&all), acknowledged_text(added));
    let lines: Vec<&str> = old.lines().collect();
    let anew = || {
        outline::comments(&lines, 0).into_iter().chain(whole.lines().map(str::to_owned)).collect()
    };
    let reads_back = |lines: Vec<String>| {
        let text = outline::joined(&lines, &old);
        (outline::read_back(path, &text, decode)? == all)
            .then_some(text)
            .ok_or_else(|| outline::unreadable(path))
    };
    // A list in brackets cannot be added to, but its comments can be kept.
    let appended = appended(&lines, &only_added.lines().collect::<Vec<_>>());
    appended.and_then(|lines| reads_back(lines).ok()).map_or_else(|| reads_back(anew()), Ok)
}

fn appended(old: &[&str], added: &[&str]) -> Option<Vec<String>> {
    let (old, added) = (Mapping::of(old)?, Mapping::of(added)?);
    let is_list = |entry: &&Entry<'_>| entry.key == "acknowledged";
    let added = added.entries.iter().find(is_list)?;
    let mut lines = Vec::new();
    for entry in &old.entries {
        lines.extend(outline::copied(entry.above));
        let first_item = entry.body.iter().find(|line| outline::is_content(line));
        match first_item.map(|item| outline::indent(item)) {
            _ if !is_list(&entry) => lines.extend(outline::copied(entry.lines)),
            Some(indent) => {
                lines.extend(outline::copied(entry.lines));
                lines.extend(outline::indented(added.body, indent));
            }
            None => {
                lines.push(entry.head_with(""));
                lines.extend(outline::copied(entry.body));
                lines.extend(outline::indented(added.body, old.indent + 2));
            }
        }
    }
    lines.extend(outline::copied(old.below));
    if !old.entries.iter().any(|entry| is_list(&entry)) {
        lines.extend(outline::indented(added.lines, old.indent));
    }
    Some(lines)
}
