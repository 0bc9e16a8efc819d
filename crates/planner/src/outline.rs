//! A YAML file as lines, grouped by key, so that one entry can change and the rest stay as they
//! were written.
//!
//! This knows layout and not meaning, so an edit counts only after [`read_back`] has read it.

use std::path::Path;

use decode::yaml::Document;
use eval_model::limits::CONFIG_FILE_BYTES;

use crate::error::{Error, faultless};

type Lines<'a> = &'a [&'a str];

/// The entries of a mapping in block style.
pub(crate) struct Mapping<'a> {
    pub(crate) indent: usize,
    pub(crate) entries: Vec<Entry<'a>>,
    /// The comments after the last entry.
    pub(crate) below: Lines<'a>,
}

pub(crate) struct Entry<'a> {
    pub(crate) key: String,
    /// The comments and blank lines before it.
    pub(crate) above: Lines<'a>,
    /// Its key's lines, and then its body.
    pub(crate) lines: Lines<'a>,
    pub(crate) body: Lines<'a>,
    /// The last line of its key: up to the colon, the value on it, and its comment with the space
    /// before that.
    pub(crate) head: [&'a str; 3],
}

impl<'a> Mapping<'a> {
    /// None if the lines hold anything else, or nothing.
    pub(crate) fn of(lines: Lines<'a>) -> Option<Self> {
        let indent = indent(lines.iter().find(|line| is_content(line))?);
        let starts_entry = |line: &str| {
            is_content(line)
                && self::indent(line) <= indent
                && !line.trim_start().starts_with(['}', ']'])
                && !is_continued(line)
        };
        let starts: Vec<usize> = (0..lines.len()).filter(|&at| starts_entry(lines[at])).collect();
        let (mut entries, mut done) = (Vec::new(), 0);
        let nexts = starts.iter().skip(1).copied().chain([lines.len()]);
        for (&start, next) in starts.iter().zip(nexts) {
            let is_own = |line: &&&str| {
                is_content(line) || (self::indent(line) > indent && !line.trim().is_empty())
            };
            let last = start + lines[start..next].iter().rposition(|line| is_content(line))?;
            let end = last + lines[last..next].iter().take_while(is_own).count();
            entries.push(Entry::of(&lines[done..start], &lines[start..end])?);
            done = end;
        }
        (!entries.is_empty()).then_some(Self { indent, entries, below: &lines[done..] })
    }
}

impl<'a> Entry<'a> {
    fn of(above: Lines<'a>, lines: Lines<'a>) -> Option<Self> {
        let first = lines[0].trim_start();
        // A long key stands after `?`, with its colon on the next line.
        let (spelling, last, colon) = match first.strip_prefix("? ") {
            Some(long) => (split_comment(long).0, 1, lines.get(1)?.find(':')?),
            None if first.starts_with(['{', '[']) => return None,
            None => {
                let after_quotes = quoted_length(first).unwrap_or(0);
                let is_end =
                    |at: &usize| first[at + 1..].chars().next().is_none_or(char::is_whitespace);
                let colons = first.match_indices(':').map(|(at, _)| at);
                let colon = colons.filter(|&at| at >= after_quotes).find(is_end)?;
                (first[..colon].trim_end(), 0, lines[0].len() - first.len() + colon)
            }
        };
        let (key, rest) = lines[last].split_at(colon + 1);
        let (value, comment) = split_comment(rest);
        let head = [key, value.trim(), comment];
        Some(Self { key: unquoted(spelling)?, above, lines, body: &lines[last + 1..], head })
    }

    /// The mapping below it, unless its value is on its own line.
    pub(crate) fn children(&self) -> Option<Mapping<'a>> {
        Mapping::of(self.body).filter(|_| self.head[1] == self.anchor())
    }

    /// Its key with another value, and with its own anchor and comment.
    pub(crate) fn head_with(&self, value: &str) -> String {
        let [key, _, comment] = self.head;
        let long_key = &self.lines[..self.lines.len() - self.body.len() - 1];
        let long_key: String = long_key.iter().map(|line| format!("{line}\n")).collect();
        let values = [self.anchor(), value].into_iter().filter(|it| !it.is_empty());
        let values: String = values.map(|it| format!(" {it}")).collect();
        format!("{long_key}{key}{values}{comment}")
    }

    fn anchor(&self) -> &'a str {
        self.head[1].split(' ').next().filter(|word| word.starts_with('&')).unwrap_or_default()
    }
}

pub(crate) fn is_content(line: &str) -> bool {
    let is_marker =
        ["---", "...", ""].contains(&split_comment(line).0.trim_end()) || line.starts_with('%');
    !is_marker && !line.trim_start().starts_with('#')
}

/// An item of a list, or the colon of a long key, may stand at its key's own depth.
fn is_continued(line: &str) -> bool {
    matches!(line.split_whitespace().next(), Some("-" | ":"))
}

pub(crate) fn indent(line: &str) -> usize {
    line.len() - line.trim_start_matches(' ').len()
}

/// The line without its comment, and the comment with the space before it.
fn split_comment(line: &str) -> (&str, &str) {
    let mut resume = 0;
    for (at, mark) in line.match_indices(['#', '"', '\'']) {
        let before = line[..at].trim_end();
        match mark {
            _ if at < resume => {}
            "#" if at == 0 || before.len() < at => return line.split_at(before.len()),
            _ if before.is_empty() || before.ends_with([':', '{', '[', ',', '-', '?']) => {
                resume = at + quoted_length(&line[at..]).unwrap_or(0);
            }
            _ => {}
        }
    }
    (line, "")
}

/// The length of the quoted text that `text` starts with.
fn quoted_length(text: &str) -> Option<usize> {
    let quote = text.bytes().next().filter(|first| b"\"'".contains(first))?;
    let escape: &[u8] = if quote == b'"' { b"\\" } else { b"''" };
    let mut at = 1;
    loop {
        match text.as_bytes().get(at..)? {
            rest if rest.starts_with(escape) => at += 2,
            rest if *rest.first()? == quote => return Some(at + 1),
            _ => at += 1,
        }
    }
}

fn unquoted(spelling: &str) -> Option<String> {
    if !spelling.starts_with(['"', '\'']) {
        return Some(spelling.to_owned());
    }
    Document::parse(Path::new(""), spelling, CONFIG_FILE_BYTES).peek()
}

pub(crate) fn copied<'a>(lines: Lines<'a>) -> impl Iterator<Item = String> {
    lines.iter().map(|&line| line.to_owned())
}

/// Lines of ours, moved so that the first starts at `to`.
pub(crate) fn indented<'a>(lines: Lines<'a>, to: usize) -> impl Iterator<Item = String> {
    let from = lines.first().map_or(0, |first| indent(first));
    lines.iter().map(move |line| format!("{:to$}{}", "", &line[from.min(indent(line))..]))
}

/// Every comment among `lines`, each on a line of its own.
pub(crate) fn comments(lines: Lines<'_>, indent: usize) -> Vec<String> {
    let found =
        lines.iter().map(|line| split_comment(line).1.trim()).filter(|comment| !comment.is_empty());
    found.map(|comment| format!("{:indent$}{comment}", "")).collect()
}

/// The lines as a text, with the line ends that `old` has.
pub(crate) fn joined(lines: &[String], old: &str) -> String {
    let text = lines.join("\n") + "\n";
    if old.contains("\r\n") { text.replace('\n', "\r\n") } else { text }
}

/// Empty if there is no file, or if it is something like /dev/stdout.
pub(crate) fn text_of(path: &Path) -> Result<String, Error> {
    if !path.is_file() {
        return Ok(String::new());
    }
    decode::text::read(path, CONFIG_FILE_BYTES).map_err(|error| Error::general(error.to_string()))
}

/// What `decode` would make of `text`, were it written to `path`.
pub(crate) fn read_back<T>(
    path: &Path,
    text: &str,
    decode: impl FnOnce(&Document) -> T,
) -> Result<T, Error> {
    if text.len() as u64 > CONFIG_FILE_BYTES {
        return Err(Error::general(format!(
            "{} is unchanged, as it would pass the limit of {} MiB and could not be read again; \
             split the suite, or gate fewer entries (--perf-gate-entry)",
            path.display(),
            CONFIG_FILE_BYTES >> 20
        )));
    }
    faultless(&Document::parse(path, text, CONFIG_FILE_BYTES), decode)
        .map_err(|error| Error::general(format!("{}: {error}", unreadable(path))))
}

pub(crate) fn unreadable(path: &Path) -> Error {
    let path = path.display();
    Error::general(format!("{path} is unchanged, as its new text would not read back as it should"))
}
