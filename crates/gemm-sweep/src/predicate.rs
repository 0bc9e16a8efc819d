//! Tensile's predicates, read without knowing their kinds.

use std::fmt;

use serde::de::{Error, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

/// Real lists have under fifty.
const MOST_CHILDREN: usize = 1000;

/// A map `{type, value, index}`, or any value within one.
#[derive(Debug, Default)]
pub(crate) struct Predicate<'a> {
    /// Empty for a mere value.
    pub(crate) kind: &'a str,
    pub(crate) index: i64,
    pub(crate) text: &'a str,
    /// The value, or the first two of a list.
    pub(crate) numbers: [Option<i64>; 2],
    pub(crate) children: Vec<Self>,
}

impl Predicate<'_> {
    /// Shows `see` each predicate that must hold for this one to.
    pub(crate) fn each_conjunct(&self, see: &mut impl FnMut(&Self)) {
        match self.kind {
            "And" | "AMDGPU" => self.children.iter().for_each(|child| child.each_conjunct(see)),
            _ => see(self),
        }
    }

    fn number(number: i64) -> Self {
        Self { numbers: [Some(number), None], ..Self::default() }
    }
}

impl<'de: 'a, 'a> Deserialize<'de> for Predicate<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(AnyValue)
    }
}

struct AnyValue;

impl<'de> Visitor<'de> for AnyValue {
    type Value = Predicate<'de>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a predicate or its value")
    }

    fn visit_bool<E>(self, value: bool) -> Result<Self::Value, E> {
        Ok(Predicate::number(value.into()))
    }

    fn visit_i64<E>(self, value: i64) -> Result<Self::Value, E> {
        Ok(Predicate::number(value))
    }

    fn visit_u64<E>(self, value: u64) -> Result<Self::Value, E> {
        Ok(Predicate::number(value.try_into().unwrap_or(i64::MAX)))
    }

    fn visit_f64<E>(self, value: f64) -> Result<Self::Value, E> {
        Ok(Predicate::number(value as i64))
    }

    fn visit_borrowed_str<E>(self, text: &'de str) -> Result<Self::Value, E> {
        Ok(Predicate { text, ..Predicate::default() })
    }

    fn visit_bytes<E>(self, _: &[u8]) -> Result<Self::Value, E> {
        Ok(Predicate::default())
    }

    fn visit_unit<E>(self) -> Result<Self::Value, E> {
        Ok(Predicate::default())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Self::Value, A::Error> {
        let mut list = Predicate::default();
        while let Some(item) = items.next_element::<Predicate>()? {
            if item.kind.is_empty() {
                if let Some(free) = list.numbers.iter_mut().find(|number| number.is_none()) {
                    *free = item.numbers[0];
                }
            } else if list.children.len() < MOST_CHILDREN {
                list.children.push(item);
            } else {
                return Err(Error::custom(format!("it lists over {MOST_CHILDREN} predicates")));
            }
        }
        Ok(list)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<Self::Value, A::Error> {
        let (mut kind, mut index, mut value) = ("", 0, Predicate::default());
        while let Some(name) = fields.next_key::<&[u8]>()? {
            match name {
                b"type" => kind = fields.next_value()?,
                b"index" => index = fields.next_value()?,
                b"value" => value = fields.next_value()?,
                _ => drop(fields.next_value::<IgnoredAny>()?),
            }
        }
        if !value.kind.is_empty() {
            value = Predicate { children: vec![value], ..Predicate::default() };
        }
        Ok(Predicate { kind, index, ..value })
    }
}
