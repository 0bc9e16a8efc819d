//! Adopting the issue that aorta's bot left open.

use eval_model::{Timestamp, names};

use crate::hashes::hash;
use crate::memory::{Memory, Origin, Streak, Watched, has_marker};

const BOT: &str = "github-actions[bot]";

/// What such an issue knows; none for any other. Its title is `Nightly regression <date> (<n>
/// failing)`.
pub(crate) fn adopt(author: &str, title: &str, body: &str) -> Option<Memory> {
    let (date, count) =
        title.strip_prefix("Nightly regression ")?.strip_suffix(" failing)")?.split_once(" (")?;
    let since: Timestamp = format!("{date}T00:00:00Z").parse().ok()?;
    if author != BOT || has_marker(body) || count.parse::<u64>().is_err() {
        return None;
    }
    let watch = |key: String| {
        let origin = Origin { entry: hash(names::split_key(&key).0), params: None };
        Watched { key: hash(&key), origin, streak: Streak::first(since) }
    };
    let cells: Vec<_> = body.lines().filter_map(key_in_table).map(watch).collect();
    // Without the keys, only a run that skips nothing proves them fixed.
    let overflow = cells.is_empty().then(Default::default);
    let words = body.split(|c: char| !c.is_ascii_digit() && !"TZ:.+-".contains(c));
    let ended = words
        .filter(|word| word.starts_with(date))
        .find_map(|word| word.trim_end_matches('.').parse().ok());
    Some(Memory { run_at: ended.unwrap_or(since), cells, overflow, ..Memory::default() })
}

/// The first column of a row. aorta escapes `\` and `|`, and writes a whole job as the cell `None`.
fn key_in_table(line: &str) -> Option<String> {
    let (mut chars, mut column) = (line.trim().strip_prefix('|')?.chars(), String::new());
    loop {
        match chars.next()? {
            '|' => break,
            '\\' => column.push(chars.next()?),
            c => column.push(c),
        }
    }
    match names::split_key(column.trim().trim_matches('`')) {
        (_, None) => None,
        (entry, Some("None")) => Some(entry.to_owned()),
        (entry, Some(cell)) => Some(names::key(entry, cell)),
    }
}
