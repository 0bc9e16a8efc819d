//! New baselines into a file that a person has edited. Only the lines whose meaning changes are
//! written anew.
//!
//! The old and the new baselines are both spelt by [`baselines_text`]. Where those two differ, the
//! file follows.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use decode::yaml::text_scalar;
use eval_model::{Baselines, Labels};

use super::{baselines_text, decode, read_baselines_to_refresh, without_lines};
use crate::error::Error;
use crate::outline::{self, Entry, Mapping};

/// The text that makes the file at `path` hold `new`, with its comments and its order. `aliases`
/// renames its cells.
///
/// It is an error if Owlet could not read that text back.
pub fn refreshed_baselines_text(
    path: &Path,
    new: &Baselines,
    aliases: &Labels,
) -> Result<String, Error> {
    let (written, old) = (outline::text_of(path)?, read_baselines_to_refresh(path)?);
    let (old_text, new_text) = (baselines_text(&old), baselines_text(new));
    let [file, before, after] =
        [&written, &old_text, &new_text].map(|text| text.lines().collect::<Vec<_>>());
    let attempt = |anew: HashSet<&str>| {
        let [in_file, was, will_be] = [&file, &before, &after].map(|lines| Mapping::of(lines));
        let edited = Edit { aliases, anew }.mapping(in_file, was, will_be);
        let lines = edited.unwrap_or_else(|| {
            outline::comments(&file, 0).into_iter().chain(outline::copied(&after)).collect()
        });
        let text = outline::joined(&lines, &written);
        outline::read_back(path, &text, |document| without_lines(decode(document)))
            .map(|read| (text, read))
    };

    // An anchor carries a change to the entries that use it, so those are then written out.
    let keys = || new.keys().map(String::as_str);
    let mut outcome = attempt(HashSet::new());
    if let Some((_, read)) = outcome.as_ref().ok().filter(|(_, read)| read != new) {
        outcome = attempt(keys().filter(|key| read.get(*key) != new.get(*key)).collect());
    }
    if !outcome.as_ref().is_ok_and(|(_, read)| read == new) {
        outcome = attempt(keys().collect());
    }
    let (text, read) = outcome?;
    if read == *new { Ok(text) } else { Err(outline::unreadable(path)) }
}

struct Edit<'a> {
    aliases: &'a Labels,
    /// The cells to write out in full, whether or not they have changed.
    anew: HashSet<&'a str>,
}

impl Edit<'_> {
    /// None unless the file and the new text both have a mapping here, and something is left of it.
    fn mapping(
        &self,
        file: Option<Mapping>,
        before: Option<Mapping>,
        after: Option<Mapping>,
    ) -> Option<Vec<String>> {
        let (file, after) = (file?, after?);
        let (was, will_be) = (before.as_ref().map(by_key).unwrap_or_default(), by_key(&after));
        let mut present: HashSet<&str> =
            file.entries.iter().map(|entry| entry.key.as_str()).collect();
        let renamed: HashMap<&str, &str> = (file.entries.iter())
            .filter_map(|entry| Some((entry.key.as_str(), self.aliases.get(&entry.key)?.as_str())))
            .filter(|(former, current)| !will_be.contains_key(former) && present.insert(current))
            .collect();
        // What the file leaves to a default, or takes from an anchor, needs no line until it
        // changes.
        let has_changed = |new: &Entry| was.get(&*new.key).is_none_or(|old| old.lines != new.lines);
        let is_needed = |new: &&Entry| self.anew.contains(&*new.key) || has_changed(new);
        let absent = after.entries.iter().filter(|new| !present.contains(&*new.key));
        let mut added = absent.filter(is_needed).peekable();
        let is_sorted =
            [&file, &after].iter().all(|it| it.entries.is_sorted_by_key(|entry| &entry.key));

        let mut lines = Vec::new();
        for entry in &file.entries {
            // A comment that opens the mapping stays first.
            let may_precede = is_sorted && (!lines.is_empty() || entry.above.is_empty());
            while let Some(new) = added.next_if(|new| may_precede && new.key < entry.key) {
                lines.extend(outline::indented(new.lines, file.indent));
            }
            let key = renamed.get(&*entry.key).copied().unwrap_or(&entry.key);
            lines.extend(outline::copied(entry.above));
            let mut own =
                self.entry(entry, was.get(&*entry.key).copied(), will_be.get(key).copied());
            let is_renamed = key != entry.key && will_be.contains_key(key);
            if is_renamed && let Some(head) = own.first_mut() {
                *head =
                    head.replacen(entry.head[0].trim_start(), &format!("{}:", text_scalar(key)), 1);
            }
            lines.extend(own);
        }
        lines.extend(added.flat_map(|new| outline::indented(new.lines, file.indent)));
        lines.extend(outline::copied(file.below));
        lines.iter().any(|line| outline::is_content(line)).then_some(lines)
    }

    fn entry(&self, file: &Entry, before: Option<&Entry>, after: Option<&Entry>) -> Vec<String> {
        let indent = outline::indent(file.lines[0]);
        let after = match (before, after) {
            (_, Some(after)) => after,
            // It spells out a default, or merges an anchor.
            (None, None) => return outline::copied(file.lines).collect(),
            // Its comments outlive it, and a blank line parts them from the next entry.
            (Some(_), None) => {
                let comments = outline::comments(file.lines, indent);
                let has_any = !comments.is_empty() || !outline::comments(file.above, 0).is_empty();
                return comments.into_iter().chain(has_any.then(String::new)).collect();
            }
        };
        let is_same = before
            .is_some_and(|before| before.head[1] == after.head[1] && before.body == after.body);
        let may_hold_anew = file.key == "baselines" && !self.anew.is_empty();
        let is_anew = self.anew.contains(&*after.key);
        if is_same && !is_anew && !may_hold_anew {
            return outline::copied(file.lines).collect();
        }
        let children = file.children().filter(|_| !is_anew);
        match self.mapping(children, before.and_then(Entry::children), after.children()) {
            Some(body) => [file.head_with("")].into_iter().chain(body).collect(),
            None => {
                let mut body = outline::comments(file.body, indent + 2);
                body.extend(outline::indented(after.body, indent + 2));
                [file.head_with(after.head[1])].into_iter().chain(body).collect()
            }
        }
    }
}

fn by_key<'m, 'a>(mapping: &'m Mapping<'a>) -> HashMap<&'m str, &'m Entry<'a>> {
    mapping.entries.iter().map(|entry| (entry.key.as_str(), entry)).collect()
}
