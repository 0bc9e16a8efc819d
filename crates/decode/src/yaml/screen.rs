//! A pass over the parser's events, for what valid YAML may do and a configuration may not.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use serde_saphyr::granit_parser::{self, ErrorKind, Event, Parser, ScanError};

use super::explain;
use super::fault::Fault;

/// The text, unless it has a tag, a repeated anchor or merge, or an alias bomb.
pub(super) fn screened(file: &Path, mut text: String, max_bytes: usize) -> Result<String, Fault> {
    while needs_screening(&text) {
        match refusal(&text, max_bytes) {
            Ok(Some((line, message))) => return Err(Fault::at(file, line, message)),
            // YAML 1.1 allows `[cat, -]`, and commands are written so.
            Err(error) if *error.kind() == ErrorKind::PlainScalarStartsWithDashFlowIndicator => {
                let Some(at) = error.marker().byte_offset() else { break };
                text.replace_range(at..=at, "'-'");
            }
            // Decoding meets any other error of syntax again.
            Ok(None) | Err(_) => break,
        }
    }
    Ok(text)
}

/// The pass adds a third to the time, and most large files have no anchor, tag or lone dash.
fn needs_screening(text: &str) -> bool {
    ["&", "!", "-,", "-]", "-}"].iter().any(|mark| text.contains(mark))
}

fn refusal(text: &str, max_bytes: usize) -> Result<Option<(usize, String)>, ScanError> {
    /// What a value takes on a line of its own: indentation, dash and line break.
    const VALUE_BYTES: usize = 12;
    let options = granit_parser::options! { emit_anchor_events: true };
    let (mut names, mut merging) = (HashSet::new(), HashSet::new());
    // The open collections with their anchors and starts, and how many values each anchor holds.
    let (mut open, mut sizes, mut values) = (Vec::new(), HashMap::new(), 0);
    for parsed in Parser::new_from_str_with_options(text, options) {
        let (event, span) = parsed?;
        let aliased = event.alias_id().and_then(|id| sizes.get(&id).copied());
        values += aliased.unwrap_or(event.is_node().into());
        if matches!(event, Event::SequenceStart { .. } | Event::MappingStart { .. }) {
            open.push((event.anchor_id(), values - 1));
        } else if matches!(event, Event::SequenceEnd { .. } | Event::MappingEnd { .. }) {
            sizes.extend(open.pop().and_then(|(id, before)| Some((id?, values - before))));
        }
        let message = match &event {
            Event::Anchor { name, .. } if !names.insert(name.clone()) => {
                format!("the anchor `&{name}` is defined twice; give each its own name")
            }
            Event::Scalar { value, style, .. }
                if value == "<<" && style.is_plain() && !merging.insert(open.last().copied()) =>
            {
                "duplicate key `<<`; merge both with `<<: [*first, *second]`".to_owned()
            }
            _ if event.tag().is_some_and(|tag| !tag.is_yaml_core_schema()) => {
                "tags are not supported; put a value that starts with `!` in quotes".to_owned()
            }
            _ if values > text.len() + max_bytes / VALUE_BYTES => explain::too_large(max_bytes),
            _ => continue,
        };
        return Ok(Some((span.start.line(), message)));
    }
    Ok(None)
}

pub(super) fn canonical(text: &str) -> String {
    let spelt = |(event, _)| match event {
        Event::Scalar { value, .. } => format!("{value:?}"),
        Event::Alias { anchor_id, .. } => format!("*{anchor_id}"),
        Event::SequenceEnd { .. } | Event::MappingEnd { .. } => ")".to_owned(),
        Event::SequenceStart { .. } | Event::MappingStart { .. } => "(".to_owned(),
        _ => String::new(),
    };
    Parser::new_from_str(text).flatten().map(spelt).collect()
}
