//! JSON as Python and C++ write it.
//!
//! What serde_json would refuse or round becomes a string: bare `NaN`, `Infinity` and `-Infinity`
//! (in any spelling, and numbers too large for a float), and integers beyond 64 bits.

use std::borrow::Cow;
use std::fmt;

use serde::de::{self, DeserializeOwned, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::error::Category;
use serde_json::{Map, Value};

/// Text that is not the JSON that was expected. Its message gives the place, but not the file.
#[derive(Debug, thiserror::Error)]
#[error("line {line}, column {column}: {message}")]
pub struct JsonError {
    pub line: usize,
    pub column: usize,
    pub message: String,
    /// Whether the text ends too soon.
    pub cut_off: bool,
}

impl From<serde_json::Error> for JsonError {
    fn from(error: serde_json::Error) -> Self {
        let (line, column) = (error.line(), error.column());
        let text = error.to_string();
        let text = text.strip_suffix(&format!(" at line {line} column {column}")).unwrap_or(&text);
        let message = match error.classify() {
            Category::Eof => "the JSON is cut off here; check that its writer finished".to_owned(),
            _ if text == "trailing characters" => {
                "more follows the end of the JSON; write one document to a file, and do not append"
                    .to_owned()
            }
            Category::Syntax => format!("this is not valid JSON ({text})"),
            Category::Data | Category::Io => text.to_owned(),
        };
        Self { line, column, message, cut_off: error.is_eof() }
    }
}

/// Repairs `text` and reads it as a `T`.
pub fn from_str<T: DeserializeOwned>(text: &str) -> Result<T, JsonError> {
    Ok(serde_json::from_str(&repair(text))?)
}

/// Repairs `text` and reads it as a tree. A key that an object holds twice is an error.
pub fn value(text: &str) -> Result<Value, JsonError> {
    from_str(text).map(|Unique(value)| value)
}

/// The number that [`repair`] spelt as this string, if it is not finite.
pub fn non_finite(text: &str) -> Option<f64> {
    let word = text.strip_prefix(['-', '+']).unwrap_or(text);
    ["nan", "inf", "infinity"]
        .iter()
        .any(|known| word.eq_ignore_ascii_case(known))
        .then(|| text.parse().ok())?
}

/// Valid JSON with the same lines, in which awkward numbers are strings. Sound text is not copied.
pub fn repair(text: &str) -> Cow<'_, str> {
    repair_with(text, |word| ["\"", word, "\""])
}

/// Like [`repair`], but a number that is not finite becomes `null`, as in a stored record.
pub fn repair_to_null(text: &str) -> Cow<'_, str> {
    repair_with(text, |word| {
        if non_finite(word).is_some() { ["null", "", ""] } else { ["\"", word, "\""] }
    })
}

fn repair_with(text: &str, spell: fn(&str) -> [&str; 3]) -> Cow<'_, str> {
    let bytes = text.as_bytes();
    let (mut repaired, mut copied, mut at) = (String::new(), 0, 0);
    while let Some(&byte) = bytes.get(at) {
        if byte == b'"' {
            at = end_of_string(text, at + 1);
        } else if is_word(byte) {
            let end = at + bytes[at..].iter().take_while(|&&byte| is_word(byte)).count();
            if let Some(word) = as_string(&text[at..end]) {
                repaired.push_str(&text[copied..at]);
                repaired.extend(spell(word));
                copied = end;
            }
            at = end;
        } else {
            at += 1;
        }
    }
    if copied == 0 { Cow::Borrowed(text) } else { Cow::Owned(repaired + &text[copied..]) }
}

fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'+' | b'.')
}

fn end_of_string(text: &str, mut at: usize) -> usize {
    while let Some(quote) = text[at..].find('"') {
        let escapes = text[at..at + quote].bytes().rev().take_while(|&byte| byte == b'\\').count();
        at += quote + 1;
        if escapes % 2 == 0 {
            return at;
        }
    }
    text.len()
}

fn as_string(word: &str) -> Option<&str> {
    let digits = word.strip_prefix('-').unwrap_or(word);
    if digits.bytes().all(|byte| byte.is_ascii_digit()) {
        return (digits.len() > 18 && word.parse::<u64>().is_err() && word.parse::<i64>().is_err())
            .then_some(word);
    }
    // Only an exponent of three digits can leave a float's range.
    let may_overflow = word.rsplit_once(['e', 'E']).is_some_and(|(_, power)| power.len() >= 3);
    match non_finite(word).or_else(|| may_overflow.then(|| word.parse().ok())?)? {
        number if number.is_nan() => Some("NaN"),
        f64::INFINITY => Some("Infinity"),
        f64::NEG_INFINITY => Some("-Infinity"),
        _ => None,
    }
}

/// A tree in which no object holds a key twice. serde_json alone would silently keep the last.
#[derive(Debug)]
pub struct Unique(pub Value);

impl<'de> Deserialize<'de> for Unique {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(UniqueVisitor).map(Self)
    }
}

struct UniqueVisitor;

impl<'de> Visitor<'de> for UniqueVisitor {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("JSON")
    }
    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }
    fn visit_bool<E>(self, flag: bool) -> Result<Value, E> {
        Ok(flag.into())
    }
    fn visit_i64<E>(self, int: i64) -> Result<Value, E> {
        Ok(int.into())
    }
    fn visit_u64<E>(self, int: u64) -> Result<Value, E> {
        Ok(int.into())
    }
    fn visit_f64<E>(self, float: f64) -> Result<Value, E> {
        Ok(float.into())
    }
    fn visit_str<E>(self, text: &str) -> Result<Value, E> {
        Ok(text.into())
    }
    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Value, A::Error> {
        let mut list = Vec::new();
        while let Some(Unique(item)) = items.next_element()? {
            list.push(item);
        }
        Ok(list.into())
    }
    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<Value, A::Error> {
        let mut object = Map::new();
        while let Some(key) = fields.next_key::<String>()? {
            if object.contains_key(&key) {
                return Err(de::Error::custom(format_args!(
                    "the key {key:?} is given twice; keep one"
                )));
            }
            object.insert(key, fields.next_value::<Unique>()?.0);
        }
        Ok(object.into())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn awkward_numbers_become_strings_and_strings_stay() {
        let text = r#"[NaN, -nan, -Infinity, 1e999, 1e-999, 18446744073709551615, 18446744073709551616, "a\" NaN\\", inf]"#;
        let expected = json!([
            "NaN",
            "NaN",
            "-Infinity",
            "Infinity",
            0.0,
            u64::MAX,
            "18446744073709551616",
            "a\" NaN\\",
            "Infinity"
        ]);
        assert_eq!(value(text).unwrap(), expected);
        assert_eq!(
            repair_to_null("[NaN, 18446744073709551616]"),
            r#"[null, "18446744073709551616"]"#
        );
        assert!(matches!(repair(r#"{"NaN": [true, false, null, -1.5e10]}"#), Cow::Borrowed(_)));
    }

    #[test]
    fn damage_is_explained_with_its_place() {
        let message = |text| value(text).unwrap_err().to_string();
        assert!(message("{\"a\":\n [1,").starts_with("line 2, column 4: the JSON is cut off"));
        assert!(message("{}\n{}").contains("do not append"));
        assert!(
            message(r#"{"passed": false, "passed": true}"#).contains("\"passed\" is given twice")
        );
    }
}
