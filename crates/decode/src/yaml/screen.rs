//! A look at the raw text, for input that serde_yaml reads wrongly or too slowly, or explains
//! poorly.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use serde::de::IgnoredAny;

use super::parse::Refusal;

/// The scanner takes quadratic time over open brackets, before it applies its own depth limit.
pub(super) fn nesting(source: &str) -> Result<(), Refusal> {
    const MOST: usize = 1000;
    for (index, line) in source.lines().enumerate().filter(|(_, line)| line.len() > MOST) {
        let mut depth = 0usize;
        for byte in line.bytes() {
            match byte {
                b'[' | b'{' => depth += 1,
                b']' | b'}' => depth = depth.saturating_sub(1),
                _ => {}
            }
            if depth > MOST {
                return Err(Refusal {
                    line: index + 1,
                    message: "it is nested more than 128 levels deep".to_owned(),
                });
            }
        }
    }
    Ok(())
}

/// After an anchor is defined twice, serde_yaml points its aliases at the next anchor's value.
///
/// Only the parser knows whether `&name` is an anchor or part of a text or comment. `@` can start
/// no value, so with it in the place of `&`, parsing fails exactly at the first real anchor.
pub(super) fn anchors(source: &str) -> Result<(), Refusal> {
    const MOST_PARSES: usize = 32;
    let mut suspects = repeated_anchor_names(source);
    let mut defined = HashSet::new();
    for _ in 0..MOST_PARSES {
        if suspects.is_empty() {
            break;
        }
        let mut probe = source.as_bytes().to_vec();
        suspects.keys().for_each(|&offset| probe[offset] = b'@');
        let Some(place) =
            serde_yaml::from_slice::<IgnoredAny>(&probe).err().and_then(|error| error.location())
        else {
            break;
        };
        let Some(name) = suspects.remove(&place.index()) else { break };
        if !defined.insert(name) {
            let message = format!("the anchor `&{name}` is defined twice; give each its own name");
            return Err(Refusal { line: place.line(), message });
        }
    }
    Ok(())
}

/// By offset, each `&name` whose name occurs more than once.
fn repeated_anchor_names(source: &str) -> HashMap<usize, &str> {
    let mut places: HashMap<&str, Vec<usize>> = HashMap::new();
    for (offset, _) in source.match_indices('&') {
        let rest = &source[offset + 1..];
        let name = rest
            .split(|c: char| !c.is_ascii_alphanumeric() && c != '_' && c != '-')
            .next()
            .unwrap_or_default();
        if !name.is_empty() && source[..offset].ends_with([' ', '\t', '\n', '[', '{', ',']) {
            places.entry(name).or_default().push(offset);
        }
    }
    let repeated = places.into_iter().filter(|(_, offsets)| offsets.len() > 1);
    repeated
        .flat_map(|(name, offsets)| offsets.into_iter().map(move |offset| (offset, name)))
        .collect()
}

/// JSON escapes an emoji as two surrogates, which YAML refuses. Other documents are left as they
/// are.
pub(super) fn join_surrogates(source: &str) -> Cow<'_, str> {
    let is_json = || serde_json::from_str::<IgnoredAny>(source).is_ok();
    if !(source.contains("\\ud") || source.contains("\\uD")) || !is_json() {
        return source.into();
    }
    const PAIR: usize = r"\ud83d\ude00".len();
    let (mut joined, mut rest) = (String::with_capacity(source.len()), source);
    while let Some(start) = rest.find('\\') {
        let pair = rest
            .get(start..start + PAIR)
            .and_then(|pair| serde_json::from_str::<char>(&format!("\"{pair}\"")).ok());
        // In JSON, what follows a backslash is ASCII.
        let (kept, taken) =
            if pair.is_some() { (start, start + PAIR) } else { (start + 2, start + 2) };
        joined.push_str(&rest[..kept]);
        joined.extend(pair);
        rest = &rest[taken..];
    }
    (joined + rest).into()
}

/// The remedy for a usual slip on or just above the line of a syntax error. Most of them cannot be
/// seen.
pub(super) fn likely_cause(source: &str, line: usize) -> Option<&'static str> {
    source.lines().take(line).skip(line.saturating_sub(2)).find_map(|text| {
        match text.trim_start_matches(' ') {
            text if text.starts_with('\t') => Some("indent with spaces, not tabs"),
            text if text.starts_with("```") => Some("remove the Markdown fence"),
            text if text.starts_with("<<<<<<<") || text.starts_with("=======") => {
                Some("resolve the merge conflict")
            }
            text if text.contains('\u{a0}') => {
                Some("replace the no-break space there with a plain one")
            }
            text if text.contains("{{") && !text.starts_with('#') => {
                Some("put a value that holds `{{` in quotes")
            }
            _ => None,
        }
    })
}
