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
    has_backslash: bool,
}

/// Where a character stands in a value.
#[derive(Clone, Copy)]
struct Place {
    character: usize,
    byte: usize,
}

const START: Place = Place { character: 0, byte: 0 };
const ELLIPSES: [&[u8]; 2] = [b"...", "…".as_bytes()];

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
        Self {
            text: text.to_owned(),
            escapes: text.chars().map(escapes_of).collect(),
            has_backslash: text.contains('\\'),
        }
    }

    pub(crate) fn text(&self) -> &str {
        &self.text
    }

    pub(crate) fn is_word(&self) -> bool {
        self.text.len() < LONGER_THAN_A_WORD
            && self.text.chars().all(|c| c.is_alphabetic() || "_-".contains(c))
    }

    pub(crate) fn whole_in(&self, text: &[u8]) -> Vec<Range<usize>> {
        self.starts(text).filter_map(|start| self.span(text, start, START, |_| false)).collect()
    }

    /// Also its start before a cut, and its end or middle after an ellipsis.
    pub(crate) fn whole_or_cut_in(&self, text: &[u8]) -> Vec<Range<usize>> {
        let is_cut_before = |rest: &[u8]| {
            rest.is_empty() || ELLIPSES.iter().any(|ellipsis| rest.starts_with(ellipsis))
        };
        let resumptions = after_ellipses(text).flat_map(|start| {
            let places = self.text.char_indices().enumerate();
            places
                .map(|(character, (byte, _))| Place { character, byte })
                .filter(move |&from| self.first_bytes(from).any(|first| first == text[start]))
                .map(move |from| (start, from))
        });
        self.starts(text)
            .map(|start| (start, START))
            .chain(resumptions)
            .filter_map(|(start, from)| self.span(text, start, from, is_cut_before))
            .collect()
    }

    /// What the character at `place` may begin with in a text.
    fn first_bytes(&self, place: Place) -> impl Iterator<Item = u8> {
        let escaped = self.escapes[place.character].iter().map(|form| form.as_bytes()[0]);
        escaped.chain([self.text.as_bytes()[place.byte]])
    }

    fn starts(&self, text: &[u8]) -> impl Iterator<Item = usize> {
        let mut may_start = [false; 256];
        self.first_bytes(START).for_each(|first| may_start[usize::from(first)] = true);
        (0..text.len()).filter(move |&start| may_start[usize::from(text[start])])
    }

    fn span(
        &self,
        text: &[u8],
        start: usize,
        from: Place,
        is_cut_before: impl Fn(&[u8]) -> bool,
    ) -> Option<Range<usize>> {
        let readings = if self.has_backslash { &READINGS[..] } else { &READINGS[..2] };
        let found =
            readings.iter().map(|&reading| self.agreement(&text[start..], from, reading)).max()?;
        let end = start + found.text_bytes;
        let is_ended =
            from.byte + found.value_bytes == self.text.len() || is_cut_before(&text[end..]);
        (found.value_bytes >= SHORTEST && is_ended).then_some(start..end)
    }

    fn agreement(&self, text: &[u8], from: Place, reading: Reading) -> Agreement {
        let (value, mut found) = (&self.text[from.byte..], Agreement::default());
        for (character, escapes) in value.chars().zip(&self.escapes[from.character..]) {
            let rest = &text[found.text_bytes..];
            let plain = &value.as_bytes()[found.value_bytes..][..character.len_utf8()];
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

/// Where a shortened text goes on. Rows of dots and `test ... ok` are too common to search.
fn after_ellipses(text: &[u8]) -> impl Iterator<Item = usize> {
    (3..text.len()).filter(|&at| {
        ELLIPSES
            .iter()
            .any(|ellipsis| text[at - 1] == ellipsis[2] && text[..at].ends_with(ellipsis))
            && text[at] > b' '
            && text[at] != b'.'
    })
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
