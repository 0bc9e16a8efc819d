//! Reading a large JSON file one item at a time, with keys in any letter case and errors that name
//! their line.

use std::fmt;

use decode::json::{JsonError, Unique, non_finite};
use eval_model::{Details, Value};
use serde::Deserializer;
use serde::de::{self, MapAccess, SeqAccess, Visitor};
use serde_json::Value as Tree;
use serde_json::value::RawValue;

use crate::collect::Collector;
use crate::problem::{Lines, Problem, Result};

/// A file's repaired text. Each `part` below is a slice of it.
pub(crate) struct Json<'a> {
    pub(crate) text: &'a str,
    pub(crate) lines: Lines<'a>,
}

impl<'a> Json<'a> {
    pub(crate) fn new(text: &'a str) -> Self {
        Self { text, lines: Lines::new(text) }
    }

    /// The fields of an object, whose values are not yet parsed.
    pub(crate) fn fields(&self, part: &'a str) -> Result<Fields<'a>> {
        self.visit(part, FieldsVisitor { allow_repeats: false })
    }

    /// Like [`Json::fields`], where a key may come twice.
    pub(crate) fn fields_with_repeats(&self, part: &'a str) -> Result<Fields<'a>> {
        self.visit(part, FieldsVisitor { allow_repeats: true })
    }

    fn visit(&self, part: &'a str, visitor: FieldsVisitor) -> Result<Fields<'a>> {
        let mut reader = serde_json::Deserializer::from_str(part);
        let fields =
            reader.deserialize_map(visitor).and_then(|fields| reader.end().map(|()| fields));
        fields.map_err(|error| self.problem(part, error))
    }

    /// The JSON value that `text` begins with.
    pub(crate) fn first_document(&self, text: &'a str) -> Result<&'a str> {
        let first = serde::Deserialize::deserialize(&mut serde_json::Deserializer::from_str(text));
        first.map(RawValue::get).map_err(|error| self.problem(text, error))
    }

    /// A small part as a whole.
    pub(crate) fn tree(&self, part: &str) -> Result<Tree> {
        serde_json::from_str(part)
            .map(|Unique(tree)| tree)
            .map_err(|error| self.problem(part, error))
    }

    /// Calls `read` on each item of a list. An item's problem is reported, and the next is read.
    pub(crate) fn each_part(
        &self,
        list: &'a str,
        out: &mut Collector,
        mut read: impl FnMut(&'a str, &mut Collector) -> Result,
    ) -> Result {
        let mut reader = serde_json::Deserializer::from_str(list);
        let visited = reader.deserialize_seq(ItemsVisitor(|part| {
            out.line = Some(self.lines.of(part));
            let result = read(part, out);
            out.report(result);
            !out.is_done()
        }));
        out.line = None;
        if out.is_done() {
            return Ok(());
        }
        visited.and_then(|()| reader.end()).map_err(|error| self.problem(list, error))
    }

    /// Like [`Json::each_part`], for a list of small objects.
    pub(crate) fn each(
        &self,
        list: &'a str,
        out: &mut Collector,
        mut read: impl FnMut(Object<'_>, &mut Collector) -> Result,
    ) -> Result {
        self.each_part(list, out, |part, out| read(Object::of(&self.tree(part)?)?, out))
    }

    pub(crate) fn problem(&self, part: &str, error: serde_json::Error) -> Problem {
        let error = JsonError::from(error);
        Problem::at(self.lines.of(part) + error.line.saturating_sub(1), error.message)
    }
}

pub(crate) struct Fields<'a>(pub(crate) Vec<(String, &'a str)>);

impl<'a> Fields<'a> {
    /// The text of a value that is not null.
    pub(crate) fn get(&self, key: &str) -> Option<&'a str> {
        self.0
            .iter()
            .find(|(own, _)| same_key(own, key))
            .map(|&(_, part)| part)
            .filter(|&part| part != "null")
    }

    pub(crate) fn has(&self, key: &str) -> bool {
        self.0.iter().any(|(own, _)| same_key(own, key))
    }

    pub(crate) fn list(&self, key: &str) -> Result<&'a str> {
        let list = self.get(key).filter(|part| part.starts_with('['));
        list.ok_or_else(|| format!("there is no list `{key}`").into())
    }
}

fn same_key(own: &str, wanted: &str) -> bool {
    own.trim().eq_ignore_ascii_case(wanted)
}

struct FieldsVisitor {
    allow_repeats: bool,
}

impl<'a> Visitor<'a> for FieldsVisitor {
    type Value = Fields<'a>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(
        self,
        mut entries: A,
    ) -> std::result::Result<Fields<'a>, A::Error> {
        let (mut fields, mut seen) = (Vec::new(), std::collections::HashSet::new());
        while let Some((key, part)) = entries.next_entry::<String, &RawValue>()? {
            if !self.allow_repeats && !seen.insert(key.to_ascii_lowercase()) {
                return Err(de::Error::custom(format_args!(
                    "the key {key:?} is given twice; keep one"
                )));
            }
            fields.push((key, part.get()));
        }
        Ok(Fields(fields))
    }
}

/// Hands each item to a function, until that returns false.
struct ItemsVisitor<F>(F);

impl<'a, F: FnMut(&'a str) -> bool> Visitor<'a> for ItemsVisitor<F> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list")
    }

    fn visit_seq<A: SeqAccess<'a>>(mut self, mut items: A) -> std::result::Result<(), A::Error> {
        while items.next_element::<&RawValue>()?.is_some_and(|item| (self.0)(item.get())) {}
        Ok(())
    }
}

/// A parsed object. A null value counts as absent, and one of the wrong type is a problem.
#[derive(Clone, Copy)]
pub(crate) struct Object<'a>(pub(crate) &'a Details);

impl<'a> Object<'a> {
    pub(crate) fn of(tree: &'a Tree) -> Result<Self> {
        tree.as_object()
            .map(Self)
            .ok_or_else(|| format!("expected an object, found {}", describe(tree)).into())
    }

    pub(crate) fn get(self, key: &str) -> Option<&'a Tree> {
        self.0
            .iter()
            .find(|(own, _)| same_key(own, key))
            .map(|(_, tree)| tree)
            .filter(|tree| !tree.is_null())
    }

    pub(crate) fn has(self, key: &str) -> bool {
        self.0.keys().any(|own| same_key(own, key))
    }

    fn typed<T>(
        self,
        key: &str,
        expected: &str,
        convert: impl Fn(&'a Tree) -> Option<T>,
    ) -> Result<Option<T>> {
        let mut values = self.0.iter().filter(|(own, _)| same_key(own, key)).map(|(_, tree)| tree);
        let (first, second) = (values.next(), values.next());
        if second.is_some() {
            return Err(format!("the key {key:?} is given twice; keep one").into());
        }
        let wrong = |tree| format!("`{key}` must be {expected}, not {}", describe(tree)).into();
        first
            .filter(|tree| !tree.is_null())
            .map(|tree| convert(tree).ok_or_else(|| wrong(tree)))
            .transpose()
    }

    pub(crate) fn text(self, key: &str) -> Result<Option<&'a str>> {
        self.typed(key, "a text", Tree::as_str)
    }

    /// A text that must be there.
    pub(crate) fn name(self, key: &str) -> Result<&'a str> {
        self.text(key)?.ok_or_else(|| missing(key))
    }

    /// A text, or a number as it is spelt.
    pub(crate) fn word(self, key: &str) -> Result<Option<String>> {
        self.typed(key, "a text", word)
    }

    pub(crate) fn flag(self, key: &str) -> Result<Option<bool>> {
        self.typed(key, "true or false", Tree::as_bool)
    }

    /// A number, which may be spelt as a text.
    pub(crate) fn number(self, key: &str) -> Result<Option<Value>> {
        self.typed(key, "a number such as 1.5", number)
    }

    pub(crate) fn float(self, key: &str) -> Result<Option<f64>> {
        self.typed(key, "a number such as 1.5", float)
    }

    pub(crate) fn count(self, key: &str) -> Result<Option<u64>> {
        let whole = |number: &f64| *number >= 0.0 && number.fract() == 0.0;
        self.typed(key, "a whole number", |tree| {
            float(tree).filter(whole).map(|number| number as u64)
        })
    }

    pub(crate) fn object(self, key: &str) -> Result<Option<Self>> {
        self.typed(key, "an object", |tree| tree.as_object().map(Self))
    }

    pub(crate) fn list(self, key: &str) -> Result<&'a [Tree]> {
        Ok(self.typed(key, "a list", Tree::as_array)?.map_or(&[], Vec::as_slice))
    }

    pub(crate) fn objects(self, key: &str) -> Result<Vec<Self>> {
        self.list(key)?.iter().map(Self::of).collect()
    }

    pub(crate) fn texts(self, key: &str) -> Result<Vec<&'a str>> {
        let texts = |tree: &'a Tree| match tree {
            Tree::String(text) => Some(vec![text.as_str()]),
            _ => tree.as_array()?.iter().map(Tree::as_str).collect(),
        };
        Ok(self.typed(key, "a list of texts", texts)?.unwrap_or_default())
    }

    /// The fields of the object under `key`, if there is one.
    pub(crate) fn entries(
        self,
        key: &str,
    ) -> Result<impl Iterator<Item = (&'a String, &'a Tree)> + use<'a>> {
        Ok(self.object(key)?.into_iter().flat_map(|object| object.0))
    }
}

pub(crate) fn missing(key: &str) -> Problem {
    format!("`{key}` is missing").into()
}

/// A number or a text, exactly as written.
pub(crate) fn value(tree: &Tree) -> Option<Value> {
    match tree {
        Tree::String(text) => {
            Some(non_finite(text).map_or_else(|| text.as_str().into(), Value::Float))
        }
        Tree::Number(number) => {
            number.as_i128().map(Value::Int).or_else(|| number.as_f64().map(Value::Float))
        }
        _ => None,
    }
}

pub(crate) fn number(tree: &Tree) -> Option<Value> {
    let Some(text) = tree.as_str().map(str::trim) else { return value(tree) };
    let digits = text.strip_prefix('-').unwrap_or(text);
    if !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit()) {
        let exact =
            text.parse::<u64>().map(Value::from).or_else(|_| text.parse::<i64>().map(Value::from));
        return Some(exact.unwrap_or_else(|_| text.into()));
    }
    text.parse().ok().map(Value::Float)
}

pub(crate) fn float(tree: &Tree) -> Option<f64> {
    tree.as_f64().or_else(|| tree.as_str()?.trim().parse().ok())
}

pub(crate) fn word(tree: &Tree) -> Option<String> {
    match tree {
        Tree::String(text) => Some(text.clone()),
        Tree::Number(_) | Tree::Bool(_) => Some(tree.to_string()),
        _ => None,
    }
}

pub(crate) fn describe(tree: &Tree) -> String {
    match tree {
        Tree::Array(_) => "a list".to_owned(),
        Tree::Object(_) => "an object".to_owned(),
        other => other.to_string().chars().take(60).collect(),
    }
}
