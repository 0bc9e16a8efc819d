//! A value together with its line, whose fault does not end the reading.

use std::fmt;
use std::marker::PhantomData;

use serde::de::{Deserialize, Deserializer, SeqAccess, Visitor};

/// The name under which [`Found`] asks our deserializer for a line and then a value.
pub(super) const MARKER: &str = "$owlet::yaml::Found";

/// What stood at a key or in a list. Only [`Document::decode`](super::Document::decode) can read
/// one.
#[derive(Debug, Clone, PartialEq)]
pub struct Found<T> {
    /// The line of its key, or its own in a list.
    pub line: usize,
    /// Whether nothing, `~` or `null` was written.
    pub is_null: bool,
    /// None if it is null, or wrong; the document then holds the fault.
    pub value: Option<T>,
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Found<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_newtype_struct(MARKER, FoundVisitor(PhantomData))
    }
}

struct FoundVisitor<T>(PhantomData<T>);

impl<'de, T: Deserialize<'de>> Visitor<'de> for FoundVisitor<T> {
    type Value = Found<T>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a value of a YAML document")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut parts: A) -> Result<Found<T>, A::Error> {
        let line = parts.next_element()?.unwrap_or_default();
        let value = parts.next_element();
        Ok(Found { line, is_null: matches!(value, Ok(None)), value: value.ok().flatten() })
    }
}
