//! Finds secrets by their names, and masks them in text. This crate never reads the environment
//! itself.
//!
//! [`Secrets`] learns values from variables and commands. It masks those, however they are escaped,
//! and the credentials of any URL. A [`Masker`] does the same for output that arrives in pieces.

mod names;
mod stream;
#[cfg(test)]
mod tests;
mod urls;
mod value;

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use names::is_name;
use percent_encoding::percent_decode_str;
pub use stream::Masker;
use value::{SHORTEST, Value};

/// What stands in a secret's place. It needs no escaping in a shell, JSON, XML, Markdown or a
/// file's name.
pub const MASK: &str = "REDACTED";

/// The values to mask. Clones are cheap.
#[derive(Clone, Default)]
pub struct Secrets {
    values: Vec<Arc<Value>>,
}

impl fmt::Debug for Secrets {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} secrets", self.values.len())
    }
}

impl Secrets {
    /// Learns the value if the name is a secret's, and any secret within it: a URL's credentials,
    /// or a setting such as `Password=value` or `Bearer value`.
    pub fn learn_variable(&mut self, name: &str, value: &str) {
        self.learn_named(name, value);
        self.learn_urls(value);
        let words: Vec<&str> = value.split([' ', '\n', ';']).collect();
        for (name, value) in settings(&words).filter(|(_, value)| !value.starts_with('$')) {
            self.learn_named(name, value);
        }
    }

    fn learn_named(&mut self, name: &str, value: &str) {
        if value.len() >= SHORTEST && names::is_secret(name) {
            // A key of many lines, or a list of keys, is often printed one at a time.
            let parts = value.lines().chain(value.split(',')).chain([value]);
            let after_scheme = ["Basic ", "Token ", "token "].map(|word| value.strip_prefix(word));
            parts
                .chain(after_scheme.into_iter().flatten())
                .for_each(|part| self.learn(part.trim()));
        }
    }

    /// Learns the credentials of any URL in `text`, so that they are masked outside it too.
    pub fn learn_urls(&mut self, text: &str) {
        for span in urls::credentials(text.as_bytes()) {
            self.learn(&text[span.clone()]);
            self.learn(&percent_decode_str(&text[span]).decode_utf8_lossy());
        }
    }

    /// Learns from a command's `NAME=value`, `--name=value`, `--name value` and `Bearer value`,
    /// unless `is_public` knows the value.
    pub fn learn_command(&mut self, words: &[String], is_public: impl Fn(&str) -> bool) {
        // A word may be a shell's script, with words of its own.
        let words: Vec<&str> = words.iter().flat_map(|word| word.split_whitespace()).collect();
        let options = words
            .windows(2)
            .filter(|pair| {
                pair[0].starts_with("--") && is_name(pair[0]) && !pair[1].starts_with('-')
            })
            .map(|pair| (pair[0], unquoted(pair[1])));
        for (name, value) in settings(&words).chain(options) {
            if !is_public(value) && !value.starts_with('$') {
                self.learn_variable(name, value);
            }
        }
        words.iter().for_each(|word| self.learn_urls(word));
    }

    /// Learns all that `others` knows.
    pub fn extend(&mut self, others: &Self) {
        others.values.iter().for_each(|value| self.learn(value.text()));
    }

    fn learn(&mut self, text: &str) {
        if text.chars().count() >= SHORTEST
            && text != MASK
            && self.values.iter().all(|known| known.text() != text)
        {
            self.values.push(Arc::new(Value::new(text)));
        }
    }

    /// Masks a text. A part of a secret is masked too where the rest was cut away.
    pub fn mask(&self, text: &mut String) {
        replace_in(text, self.spans(text.as_bytes()));
    }

    /// Like [`Self::mask`], for a copy.
    pub fn masked(&self, text: impl Into<String>) -> String {
        let mut text = text.into();
        self.mask(&mut text);
        text
    }

    /// Masks a name that keys baselines and history, and so must not change without need: only for
    /// a whole, known value that is no ordinary word, as the password `postgres` is.
    pub fn mask_name(&self, name: &mut String) {
        let values = self.values.iter().filter(|value| !value.is_word());
        replace_in(name, values.flat_map(|value| value.whole_in(name.as_bytes())).collect());
    }

    /// Masks text in any encoding that extends ASCII.
    pub fn mask_bytes<'a>(&self, bytes: &'a [u8]) -> Cow<'a, [u8]> {
        replaced(bytes, self.spans(bytes))
    }

    fn spans(&self, bytes: &[u8]) -> Vec<Range<usize>> {
        self.values
            .iter()
            .flat_map(|value| value.whole_or_cut_in(bytes))
            .chain(urls::credentials(bytes))
            .collect()
    }
}

/// The name and value of each `name=value` and `Bearer value`.
fn settings<'a>(words: &[&'a str]) -> impl Iterator<Item = (&'a str, &'a str)> {
    let assigned = words.iter().filter_map(|word| word.split_once('='));
    let borne = words.windows(2).filter(|pair| pair[0].ends_with("Bearer"));
    assigned
        .chain(borne.map(|pair| ("bearer", pair[1])))
        .map(|(name, value)| (unquoted(name), unquoted(value)))
        .filter(|(name, _)| is_name(name))
}

fn unquoted(word: &str) -> &str {
    word.trim_matches(['"', '\'', ';'])
}

fn replace_in(text: &mut String, spans: Vec<Range<usize>>) {
    if let Cow::Owned(bytes) = replaced(text.as_bytes(), spans) {
        *text = String::from_utf8_lossy(&bytes).into_owned();
    }
}

/// Spans that overlap get one mask.
fn replaced(bytes: &[u8], mut spans: Vec<Range<usize>>) -> Cow<'_, [u8]> {
    if spans.is_empty() {
        return bytes.into();
    }
    spans.sort_by_key(|span| span.start);
    let (mut masked, mut done) = (Vec::with_capacity(bytes.len()), 0);
    for span in spans {
        if span.start >= done {
            masked.extend_from_slice(&bytes[done..span.start]);
            masked.extend_from_slice(MASK.as_bytes());
        }
        done = done.max(span.end);
    }
    masked.extend_from_slice(&bytes[done..]);
    masked.into()
}
