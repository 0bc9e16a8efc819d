//! One key of a configuration file: its line and, if it could be read, its value.

use std::borrow::Cow;
use std::time::Duration;

use decode::yaml::{Document, Found};
use indexmap::IndexMap;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Deserializer};

/// A key that is absent, null or wrong has no value, so reading goes on and finds further faults.
#[derive(Debug, Clone)]
pub(crate) struct Field<T>(Option<Found<T>>);

pub(crate) type List<T> = Field<Vec<Field<T>>>;
pub(crate) type Table<T> = Field<IndexMap<String, Field<T>>>;

impl<T> Field<T> {
    pub(crate) fn get(&self) -> Option<&T> {
        self.0.as_ref()?.value.as_ref()
    }

    pub(crate) fn cloned(&self) -> Option<T>
    where
        T: Clone,
    {
        self.get().cloned()
    }

    /// 0 if the key is absent.
    pub(crate) fn line(&self) -> usize {
        self.0.as_ref().map_or(0, |found| found.line)
    }

    pub(crate) fn is_null(&self) -> bool {
        self.0.as_ref().is_some_and(|found| found.is_null)
    }

    /// Whether something is written there, right or wrong.
    pub(crate) fn is_given(&self) -> bool {
        self.0.is_some() && !self.is_null()
    }

    /// The value if `holds` accepts it; otherwise `rule` is a fault on its line.
    pub(crate) fn checked(
        &self,
        document: &Document,
        holds: impl FnOnce(&T) -> bool,
        rule: &str,
    ) -> Option<&T> {
        let value = self.get()?;
        if holds(value) {
            return Some(value);
        }
        document.fault(self.line(), rule);
        None
    }

    /// The value, in a place where a null would be dropped unnoticed.
    pub(crate) fn filled(&self, document: &Document, what: &str) -> Option<&T> {
        if self.is_null() {
            document.fault(self.line(), format!("{what} is empty; fill it in or remove it"));
        }
        self.get()
    }
}

impl Field<bool> {
    /// A null is refused: aorta reads it as false, whatever the default.
    pub(crate) fn or(&self, default: bool, document: &Document, key: &str) -> bool {
        if self.is_null() {
            document.fault(self.line(), format!("`{key}` must be true or false, but is empty"));
        }
        self.cloned().unwrap_or(default)
    }
}

impl Field<f64> {
    pub(crate) fn seconds(&self, document: &Document, key: &str) -> Option<Duration> {
        const YEAR: f64 = 365.0 * 86_400.0;
        let rule = format!("`{key}` must be more than 0 seconds and at most a year");
        self.checked(document, |&seconds| seconds > 0.0 && seconds <= YEAR, &rule)
            .copied()
            .map(Duration::from_secs_f64)
    }
}

impl Field<u32> {
    pub(crate) fn check_version(&self, document: &Document) {
        self.checked(
            document,
            |&version| version == 1,
            "this Owlet reads `version: 1` only; upgrade Owlet",
        );
    }
}

impl<T> List<T> {
    /// The items that could be read, each with its line.
    pub(crate) fn items<'a>(
        &'a self,
        document: &'a Document,
    ) -> impl Iterator<Item = (usize, &'a T)> {
        let items = self.get().into_iter().flatten();
        items.filter_map(|item| Some((item.line(), item.filled(document, "an item of this list")?)))
    }
}

impl<T> Table<T> {
    /// The pairs that could be read, each with its line.
    pub(crate) fn pairs<'a>(
        &'a self,
        document: &'a Document,
    ) -> impl Iterator<Item = (usize, &'a String, &'a T)> {
        let pairs = self.get().into_iter().flatten();
        pairs.filter_map(|(key, value)| {
            Some((value.line(), key, value.filled(document, &format!("`{key}`"))?))
        })
    }
}

impl<T> Default for Field<T> {
    fn default() -> Self {
        Self(None)
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Field<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Found::deserialize(deserializer).map(|found| Self(Some(found)))
    }
}

impl<T: JsonSchema> JsonSchema for Field<T> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        T::schema_name()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let mut schema = generator.subschema_for::<T>();
        // Any scalar serves as a text, as in `[sleep, 1]`.
        if let Some(kind) = schema.get_mut("type").filter(|kind| **kind == "string") {
            *kind = serde_json::json!(["string", "number", "boolean"]);
        }
        schema
    }
}
