//! One secret, and where a text holds it, as it is or escaped.

use std::ops::Range;

/// A shorter value would be found in too much that is no secret.
pub(crate) const SHORTEST: usize = 8;
/// From this length on, even a value of letters alone is no ordinary word.
const LONGER_THAN_A_WORD: usize = 16;

pub(crate) struct Value {
    text: String,
    /// For each character, the ways to escape it, longest first.
    escapes: Vec<Vec<String>>,
}

/// A text may read in several ways: `\\` is one backslash or two, and `%25` one character or three.
#[derive(Clone, Copy)]
enum Reading {
    Plain,
    /// With a backslash spelt as this many.
    Escaped {
        backslash: usize,
    },
}

const READINGS: [Reading; 4] = [
    Reading::Plain,
    Reading::Escaped { backslash: 1 },
    Reading::Escaped { backslash: 2 },
    Reading::Escaped { backslash: 4 },
];

/// How much of a value a text starts with.
#[derive(Default, PartialEq, Eq, PartialOrd, Ord)]
struct Agreement {
    value_bytes: usize,
    text_bytes: usize,
}

impl Value {
    pub(crate) fn new(text: &str) -> Self {
        Self { text: text.to_owned(), escapes: text.chars().map(escapes_of).collect() }
    }

    pub(crate) fn text(&self) -> &str {
        &self.text
    }

    pub(crate) fn is_word(&self) -> bool {
        self.text.len() < LONGER_THAN_A_WORD
            && self.text.chars().all(|c| c.is_alphabetic() || "_-".contains(c))
    }

    pub(crate) fn whole_in(&self, text: &[u8]) -> Vec<Range<usize>> {
        self.find(text, |_| false)
    }

    pub(crate) fn whole_or_cut_in(&self, text: &[u8]) -> Vec<Range<usize>> {
        self.find(text, |rest| {
            rest.is_empty() || rest.starts_with(b"...") || rest.starts_with("…".as_bytes())
        })
    }

    fn find(&self, text: &[u8], is_cut_before: impl Fn(&[u8]) -> bool) -> Vec<Range<usize>> {
        let mut may_start = [false; 256];
        self.escapes[0]
            .iter()
            .chain([&self.text])
            .for_each(|form| may_start[usize::from(form.as_bytes()[0])] = true);
        let starts = (0..text.len()).filter(|&start| may_start[usize::from(text[start])]);
        let readings = if self.text.contains('\\') { &READINGS[..] } else { &READINGS[..2] };
        let span = |start: usize| {
            let found =
                readings.iter().map(|&reading| self.agreement(&text[start..], reading)).max()?;
            let end = start + found.text_bytes;
            let is_cut = found.value_bytes >= SHORTEST && is_cut_before(&text[end..]);
            (found.value_bytes == self.text.len() || is_cut).then_some(start..end)
        };
        starts.filter_map(span).collect()
    }

    fn agreement(&self, text: &[u8], reading: Reading) -> Agreement {
        let mut found = Agreement::default();
        for (character, escapes) in self.text.chars().zip(&self.escapes) {
            let rest = &text[found.text_bytes..];
            let plain = &self.text.as_bytes()[found.value_bytes..][..character.len_utf8()];
            let is_next = |form: &&String| {
                rest.get(..form.len())
                    .is_some_and(|next| next.eq_ignore_ascii_case(form.as_bytes()))
            };
            let is_of_reading = |form: &&String| match reading {
                Reading::Plain => false,
                Reading::Escaped { backslash } => !form.ends_with('\\') || form.len() == backslash,
            };
            match escapes.iter().filter(is_of_reading).find(is_next) {
                Some(form) => found.text_bytes += form.len(),
                None if rest.first() == plain.first() && rest.starts_with(plain) => {
                    found.text_bytes += plain.len()
                }
                None => break,
            }
            found.value_bytes += plain.len();
        }
        found
    }
}

/// As JSON (also twice over), XML, URLs and shells write it.
fn escapes_of(character: char) -> Vec<String> {
    if character.is_ascii_alphanumeric() {
        return Vec::new();
    }
    let code = u32::from(character);
    let named: &[&str] = match character {
        '&' => &["&amp;"],
        '<' => &["&lt;"],
        '>' => &["&gt;"],
        '"' => &["&quot;", "\"\""],
        '\'' => &["&apos;", "&#039;", r"'\''", r#"'"'"'"#],
        ' ' => &["+"],
        '\n' => &[r"\n"],
        '\t' => &[r"\t"],
        _ => &[],
    };
    let mut forms = vec![
        format!(r"\{character}"),
        format!(r"\\\{character}"),
        format!("&#{code};"),
        format!("&#x{code:x};"),
        character.encode_utf16(&mut [0; 2]).iter().map(|unit| format!(r"\u{unit:04x}")).collect(),
        character.to_string().bytes().map(|byte| format!("%{byte:02x}")).collect(),
    ];
    forms.extend(named.iter().map(|&form| form.to_owned()));
    forms.sort_by_key(|form| std::cmp::Reverse(form.len()));
    forms
}
