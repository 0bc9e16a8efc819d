//! The content of a shard, of a master and of a mapping.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::de::{DeserializeSeed, Error, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::file::{decode, decode_with};
use crate::solution::{Maker, Solution, Stored};

/// Of a target. The largest that is known has 85,000.
pub(super) const MOST_SOLUTIONS: usize = 1_000_000;
const MOST_SHARDS: usize = 100_000;
const NEWEST_FORMAT: u64 = 2;

/// A shard's solutions, each handed to `take` with its name as it is read, so that no tree is ever built.
pub(super) fn solutions(
    bytes: &[u8],
    take: &mut dyn FnMut(Solution, &str) -> Result<(), String>,
) -> Result<(), String> {
    let mut maker = Maker::default();
    let indexed = decode_with(Shard { maker: &mut maker, take }, bytes)?;
    if indexed.version > NEWEST_FORMAT {
        let version = indexed.version;
        return Err(format!("has format {version}, and this Owlet reads up to {NEWEST_FORMAT}"));
    }
    let (places, rest) = indexed.places.as_chunks();
    let claimed = places.iter().map(|[_, _, length]| u64::from(*length)).sum::<u64>();
    if !rest.is_empty() || claimed != indexed.blob.len() as u64 {
        return Err("is damaged: its `solutions_index` does not cover its `solutions_blob`".into());
    }
    for &[index, offset, length] in places {
        let slice =
            indexed.blob.get(offset as usize..).and_then(|rest| rest.get(..length as usize));
        let slice = slice.ok_or_else(|| format!("places solution {index} beyond its end"))?;
        let stored: Stored<'_> =
            decode(slice).map_err(|fault| format!("{fault}, at solution {index}"))?;
        let name = stored.name;
        let solution = maker.make(stored).map_err(|fault| format!("is damaged: {fault}"))?;
        if solution.index != index {
            return Err(format!("lists solution {index}, but holds {} there", solution.index));
        }
        take(solution, name).map_err(|fault| format!("is damaged: {fault}"))?;
    }
    Ok(())
}

struct Shard<'s, 'a> {
    maker: &'s mut Maker<'a>,
    take: &'s mut dyn FnMut(Solution, &str) -> Result<(), String>,
}

/// What format 2 has in place of `solutions`.
#[derive(Default)]
struct Indexed<'a> {
    version: u64,
    /// An index, an offset and a length for each solution.
    places: Vec<u32>,
    blob: &'a [u8],
}

impl<'a> DeserializeSeed<'a> for Shard<'_, 'a> {
    type Value = Indexed<'a>;

    fn deserialize<D: Deserializer<'a>>(self, deserializer: D) -> Result<Self::Value, D::Error> {
        deserializer.deserialize_map(self)
    }
}

impl<'a> Visitor<'a> for Shard<'_, 'a> {
    type Value = Indexed<'a>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a map with `solutions`")
    }

    fn visit_map<A: MapAccess<'a>>(self, mut fields: A) -> Result<Self::Value, A::Error> {
        let mut indexed = Indexed::default();
        while let Some(name) = fields.next_key::<&str>()? {
            match name {
                "format_version" => indexed.version = fields.next_value()?,
                _ if indexed.version > NEWEST_FORMAT => drop(fields.next_value::<IgnoredAny>()?),
                "solutions" => fields.next_value_seed(Each::new(|stored: Stored<'a>| {
                    let name = stored.name;
                    (self.take)(self.maker.make(stored)?, name)
                }))?,
                "solutions_index" => fields.next_value_seed(Each::new(|number| {
                    indexed.places.push(number);
                    within(indexed.places.len() / 3, MOST_SOLUTIONS, "solutions")
                }))?,
                "solutions_blob" => indexed.blob = fields.next_value()?,
                _ => drop(fields.next_value::<IgnoredAny>()?),
            }
        }
        Ok(indexed)
    }
}

pub(super) fn within(count: usize, most: usize, what: &str) -> Result<(), String> {
    if count <= most { Ok(()) } else { Err(format!("there are over {most} {what}, the limit")) }
}

/// Hands each item of a list to a function.
struct Each<T, F>(F, std::marker::PhantomData<T>);

impl<T, F: FnMut(T) -> Result<(), String>> Each<T, F> {
    fn new(take: F) -> Self {
        Self(take, std::marker::PhantomData)
    }
}

impl<'a, T: Deserialize<'a>, F: FnMut(T) -> Result<(), String>> DeserializeSeed<'a> for Each<T, F> {
    type Value = ();

    fn deserialize<D: Deserializer<'a>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_seq(self)
    }
}

impl<'a, T: Deserialize<'a>, F: FnMut(T) -> Result<(), String>> Visitor<'a> for Each<T, F> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list")
    }

    fn visit_seq<A: SeqAccess<'a>>(mut self, mut items: A) -> Result<(), A::Error> {
        while let Some(item) = items.next_element()? {
            self.0(item).map_err(Error::custom)?;
        }
        Ok(())
    }
}

/// The shards that a master names, wherever in its tree.
pub(super) fn placeholders(bytes: &[u8]) -> Result<BTreeSet<&str>, String> {
    let mut names = BTreeSet::new();
    decode_with(Tree(&mut names), bytes)?;
    Ok(names)
}

/// Its value is the text, if it is one.
struct Tree<'s, 'a>(&'s mut BTreeSet<&'a str>);

impl<'a> DeserializeSeed<'a> for Tree<'_, 'a> {
    type Value = Option<&'a str>;

    fn deserialize<D: Deserializer<'a>>(self, deserializer: D) -> Result<Self::Value, D::Error> {
        deserializer.deserialize_any(self)
    }
}

macro_rules! pass_over {
    ($($visit:ident($($scalar:ty)?)),*) => {
        $(fn $visit<E>(self $(, _: $scalar)?) -> Result<Self::Value, E> { Ok(None) })*
    };
}

impl<'a> Visitor<'a> for Tree<'_, 'a> {
    type Value = Option<&'a str>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a selection tree")
    }

    pass_over!(visit_bool(bool), visit_i64(i64), visit_u64(u64), visit_f64(f64));
    pass_over!(visit_bytes(&[u8]), visit_unit());

    fn visit_borrowed_str<E>(self, text: &'a str) -> Result<Self::Value, E> {
        Ok(Some(text))
    }

    fn visit_seq<A: SeqAccess<'a>>(self, mut items: A) -> Result<Self::Value, A::Error> {
        while items.next_element_seed(Tree(self.0))?.is_some() {}
        Ok(None)
    }

    fn visit_map<A: MapAccess<'a>>(self, mut fields: A) -> Result<Self::Value, A::Error> {
        let (mut kind, mut value) = (None, None);
        while let Some(name) = fields.next_key_seed(Tree(self.0))? {
            let text = fields.next_value_seed(Tree(self.0))?;
            match name {
                Some("type") => kind = text,
                Some("value") => value = text,
                _ => {}
            }
        }
        self.0.extend(value.filter(|_| kind == Some("Placeholder")));
        within(self.0.len(), MOST_SHARDS, "shards").map_err(Error::custom)?;
        Ok(None)
    }
}

/// Each shard's first index, by its name.
pub(super) fn mapping(bytes: &[u8]) -> Result<BTreeMap<&str, u32>, String> {
    // A real entry has about a hundred bytes.
    within(bytes.len() / 200, MOST_SHARDS, "shards")
        .map_err(|fault| format!("is damaged: {fault}"))?;
    let by_index: BTreeMap<u32, &str> = decode(bytes)?;
    Ok(by_index.into_iter().rev().map(|(first, name)| (name, first)).collect())
}
