//! Parses the JSON value that a text begins with, and leaves the rest. Setting up a parser costs
//! more than the plain names and decimals that make up nearly all of a record.

use std::borrow::Cow;

use serde::Deserialize;

use super::pairs::Text;
use crate::Value;

pub(super) fn take<'a, T: Deserialize<'a>>(text: &mut &'a str) -> Option<T> {
    let mut values = serde_json::Deserializer::from_str(text).into_iter();
    let value = values.next()?.ok()?;
    *text = &text[values.byte_offset()..];
    Some(value)
}

#[inline]
pub(super) fn take_text<'a>(text: &mut &'a str) -> Option<Cow<'a, str>> {
    let inside = text.strip_prefix('"').unwrap_or_default();
    // With no early exit, the check is vectorised.
    let is_plain =
        |text: &[u8]| text.iter().fold(true, |all, &it| all & (it >= b' ') & (it != b'\\'));
    let end = memchr::memchr(b'"', inside.as_bytes());
    match end.filter(|&end| is_plain(&inside.as_bytes()[..end])) {
        Some(end) => {
            *text = &inside[end + 1..];
            Some(inside[..end].into())
        }
        None => take(text).map(|Text(text)| text),
    }
}

#[inline]
pub(super) fn take_value(text: &mut &str) -> Option<Value> {
    let whole = text.bytes().take_while(u8::is_ascii_digit).count();
    let is_decimal = matches!(text.as_bytes()[whole..], [b'.', b'0'..=b'9', ..])
        && (whole == 1 || (whole > 1 && !text.starts_with('0')));
    if !is_decimal {
        return take(text);
    }
    let (number, length) = fast_float2::parse_partial::<f64, _>(*text).ok()?;
    *text = &text[length..];
    number.is_finite().then_some(Value::Float(number))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// What is taken, if a comma follows it.
    fn taken<'a, T>(mut text: &'a str, take: impl Fn(&mut &'a str) -> Option<T>) -> Option<T> {
        take(&mut text).filter(|_| text == ",")
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 2000, ..ProptestConfig::default() })]

        #[test]
        fn a_number_is_what_the_parser_makes_of_it(
            text in "[-+]?[0-9]{0,3}([0-9]{18})?\\.?[0-9]{0,24}([eE][-+]?[0-9]{0,3})?,",
        ) {
            prop_assert_eq!(taken(&text, take_value), taken(&text, take::<Value>));
        }

        #[test]
        fn a_text_is_what_the_parser_makes_of_it(text in "\"?[an\"\\\\\né\\x1f ]{0,5}\"?,") {
            prop_assert_eq!(taken(&text, take_text), taken(&text, take::<String>).map(Cow::Owned));
        }
    }
}
