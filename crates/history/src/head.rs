//! A record's place and suite from its first bytes, so that files are put in order before any is
//! parsed.

use std::fmt;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use eval_model::order::Place;
use eval_model::{Timestamp, names};
use serde::Deserializer;
use serde::de::{DeserializeSeed, Error, IgnoredAny, MapAccess, Visitor};

use crate::file::read_record;

/// aorta's lane and subfolder for runs on unreleased stacks, which never gate.
pub const CANARY: &str = "canary";
const HEAD_BYTES: u64 = 8192;

pub(crate) struct Head {
    pub(crate) place: Place,
    pub(crate) suite: String,
}

/// Reads the whole file only if its fields are in an unusual order, or it is damaged.
pub(crate) fn of(path: &Path) -> Result<Head, String> {
    match peek(path) {
        Some(head) => Ok(head),
        None => read_record(path).map(|record| Head { place: record.place(), suite: record.suite }),
    }
}

fn peek(path: &Path) -> Option<Head> {
    let mut bytes = Vec::new();
    File::open(path).ok()?.take(HEAD_BYTES).read_to_end(&mut bytes).ok()?;
    let mut found = Found::default();
    // The visitor stops the parser with an error once it has seen enough.
    let _ = serde_json::Deserializer::from_slice(&bytes).deserialize_map(&mut found);
    Some(Head {
        place: Place::new(found.time?, found.ordered_at),
        suite: found.suite.filter(|suite| names::is_safe(suite))?,
    })
}

#[derive(Default)]
struct Found {
    time: Option<Timestamp>,
    ordered_at: Option<Timestamp>,
    suite: Option<String>,
    is_canary: bool,
    inside_additions: bool,
}

impl<'de> DeserializeSeed<'de> for &mut Found {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, additions: D) -> Result<(), D::Error> {
        self.inside_additions = true;
        additions.deserialize_map(self)
    }
}

impl<'de> Visitor<'de> for &mut Found {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        while self.suite.is_none() {
            match (self.inside_additions, map.next_key::<String>()?.as_deref()) {
                (_, None) => break,
                (false, Some("generated_at")) => self.time = Some(map.next_value()?),
                (false, Some("owlet")) => map.next_value_seed(&mut *self)?,
                (false, Some("build")) => {
                    self.is_canary = map.next_value::<serde_json::Value>()?["lane"] == CANARY
                }
                (false, Some("entries")) => {
                    self.suite =
                        Some(if self.is_canary { CANARY } else { names::DEFAULT_SUITE }.to_owned());
                }
                (true, Some("ordered_at")) => self.ordered_at = map.next_value()?,
                (true, Some("suite")) => self.suite = Some(map.next_value()?),
                _ => drop(map.next_value::<IgnoredAny>()?),
            }
        }
        Err(A::Error::custom("seen enough"))
    }
}
