//! One key of a configuration file: its value, and the line for faults about it.

use std::borrow::Cow;
use std::ops::Deref;
use std::time::Duration;

use decode::yaml::{Document, Spanned};
use indexmap::IndexMap;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Deserializer, de};
use serde_with::{As, Map, Same};

/// A key that may be absent or null. Which of those is a fault is for its reader to say.
#[derive(Debug, Clone, Deserialize)]
#[serde(from = "Spanned<Option<T>>")]
pub(crate) struct Field<T> {
    line: usize,
    value: Option<T>,
}

pub(crate) type List<T> = Field<Vec<Field<T>>>;

/// A mapping with names of the user's own. Each value has the line of its name.
#[derive(Debug, JsonSchema)]
#[schemars(transparent, inline, description = "")]
pub(crate) struct Table<T>(Field<IndexMap<String, Field<T>>>);

impl<T> Field<T> {
    pub(crate) fn get(&self) -> Option<&T> {
        self.value.as_ref()
    }

    pub(crate) fn cloned(&self) -> Option<T>
    where
        T: Clone,
    {
        self.get().cloned()
    }

    /// 0 if the key is absent.
    pub(crate) fn line(&self) -> usize {
        self.line
    }

    pub(crate) fn is_null(&self) -> bool {
        self.line > 0 && self.value.is_none()
    }

    pub(crate) fn is_given(&self) -> bool {
        self.value.is_some()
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
        let rule = "this Owlet reads `version: 1` only; upgrade Owlet";
        self.checked(document, |&version| version == 1, rule);
    }
}

impl<T> List<T> {
    /// The items, each with its line.
    pub(crate) fn items<'a>(
        &'a self,
        document: &'a Document,
    ) -> impl Iterator<Item = (usize, &'a T)> {
        let items = self.get().into_iter().flatten();
        items.filter_map(|item| Some((item.line(), item.filled(document, "an item of this list")?)))
    }
}

impl<T> Table<T> {
    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        self.get().into_iter().flat_map(IndexMap::keys).map(String::as_str)
    }

    /// The pairs, each with its line.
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
        Self { line: 0, value: None }
    }
}

impl<T> From<Spanned<Option<T>>> for Field<T> {
    fn from(Spanned { value, defined, .. }: Spanned<Option<T>>) -> Self {
        Self { line: defined.line() as usize, value }
    }
}

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self(Field::default())
    }
}

impl<T> Deref for Table<T> {
    type Target = Field<IndexMap<String, Field<T>>>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

#[derive(Deserialize)]
#[serde(transparent, bound = "T: Deserialize<'de>")]
struct Pairs<T>(#[serde(with = "As::<Map<Same, Same>>")] Vec<(Field<String>, Option<T>)>);

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Table<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Field { line, value } = Field::deserialize(deserializer)?;
        let table = value.map(Pairs::into_table).transpose().map_err(de::Error::custom)?;
        Ok(Self(Field { line, value: table }))
    }
}

impl<T> Pairs<T> {
    fn into_table(mut self) -> Result<IndexMap<String, Field<T>>, String> {
        // The library gives merged keys last, but they are written first.
        self.0.sort_by_key(|(key, _)| key.line);
        let mut table = IndexMap::with_capacity(self.0.len());
        for (Field { line, value: name }, value) in self.0 {
            let name = name
                .ok_or_else(|| format!("the key on line {line} reads as null; put it in quotes"))?;
            // To YAML, `1` and `"1"` are two keys.
            if table.insert(name, Field { line, value }).is_some() {
                return Err(format!("duplicate key on line {line}; keep one of them"));
            }
        }
        Ok(table)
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
