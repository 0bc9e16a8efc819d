//! Text to tree, in two passes of serde_yaml.
//!
//! serde_yaml tells either what a scalar means or how it is spelt, never both. The first pass
//! lists the meanings and stops alias bombs before anything is built. The second asks for each
//! scalar as text; that text is borrowed from the source, so its address gives the line.

use std::fmt;

use serde::de::{self, DeserializeSeed, Deserializer, EnumAccess, MapAccess, SeqAccess, Visitor};

use super::screen;
use super::tree::{Content, Meaning, Node, Pair};

/// Why a text is no document. Line 0 stands for all of it.
pub(super) struct Refusal {
    pub(super) line: usize,
    pub(super) message: String,
}

pub(super) fn parse(source: &str, max_bytes: u64) -> Result<Node, Refusal> {
    screen::nesting(source)?;
    let source = &*screen::join_surrogates(source);
    let mut survey = Survey { shapes: Vec::new(), budget: Budget::new(source, max_bytes) };
    (&mut survey)
        .deserialize(serde_yaml::Deserializer::from_str(source))
        .map_err(|error| explain(&error, source, &survey.budget))?;
    screen::anchors(source)?;
    if matches!(survey.shapes[..], [Shape::Null]) {
        return Ok(Node { line: 0, content: Content::Null });
    }
    let mut builder = Builder {
        source,
        line_ends: source.match_indices('\n').map(|(offset, _)| offset).collect(),
        shapes: survey.shapes.into_iter(),
        last_line: 1,
        budget: Budget::new(source, max_bytes),
    };
    (&mut builder)
        .deserialize(serde_yaml::Deserializer::from_str(source))
        .map_err(|error| explain(&error, source, &builder.budget))
}

/// How large the document would be with its aliases written out.
struct Budget {
    max_bytes: u64,
    spent: u64,
    /// The source cannot hold more values than bytes; any more come from aliases.
    own_values: usize,
}

impl Budget {
    /// What a value takes beside its text on a line of its own: indentation, dash and line break.
    const LINE_BYTES: usize = 12;

    fn new(source: &str, max_bytes: u64) -> Self {
        Self { max_bytes, spent: 0, own_values: source.len() }
    }

    fn spend<E: de::Error>(&mut self, text_bytes: usize) -> Result<(), E> {
        self.own_values = self.own_values.saturating_sub(1);
        self.spent += (text_bytes + if self.own_values == 0 { Self::LINE_BYTES } else { 0 }) as u64;
        if self.spent > self.max_bytes { Err(E::custom("too large")) } else { Ok(()) }
    }
}

fn explain(error: &serde_yaml::Error, source: &str, budget: &Budget) -> Refusal {
    let text = error.to_string();
    if budget.spent > budget.max_bytes || text.starts_with("repetition limit") {
        let limit = budget.max_bytes as f64 / f64::from(1 << 20);
        let message = format!(
            "its aliases expand beyond the limit of {limit} MiB; repeat less, or split the file"
        );
        return Refusal { line: 0, message };
    }
    let line = error.location().map_or(0, |place| place.line());
    let message = if text.contains("more than one document") {
        "it holds more than one YAML document; remove the `---` between them".to_owned()
    } else if text.contains("recursion limit") {
        "it is nested more than 128 levels deep, or an alias refers to its own anchor".to_owned()
    } else if text.contains(KEY) {
        format!(
            "a mapping or a list stands where {KEY} should; put a value that starts with `{{{{` in quotes"
        )
    } else {
        let remedy = screen::likely_cause(source, line)
            .map(|remedy| format!("; {remedy}"))
            .unwrap_or_default();
        format!("not valid YAML: {text}{remedy}")
    };
    Refusal { line, message }
}

const KEY: &str = "a plain key";

/// One value of the document, in reading order. Keys are left out.
#[derive(Clone, Copy)]
enum Shape {
    Null,
    Scalar(Meaning),
    List(usize),
    Map(usize),
}

struct Survey {
    shapes: Vec<Shape>,
    budget: Budget,
}

impl Survey {
    fn note<E: de::Error>(&mut self, shape: Shape, text_bytes: usize) -> Result<(), E> {
        self.shapes.push(shape);
        self.budget.spend(text_bytes)
    }
}

impl<'de> DeserializeSeed<'de> for &mut Survey {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for &mut Survey {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a value")
    }
    fn visit_none<E: de::Error>(self) -> Result<(), E> {
        self.note(Shape::Null, 0)
    }
    fn visit_unit<E: de::Error>(self) -> Result<(), E> {
        self.note(Shape::Null, 0)
    }
    fn visit_bool<E: de::Error>(self, value: bool) -> Result<(), E> {
        self.note(Shape::Scalar(Meaning::Bool(value)), 4)
    }
    fn visit_u64<E: de::Error>(self, value: u64) -> Result<(), E> {
        self.note(Shape::Scalar(Meaning::Unsigned(value)), 1)
    }
    fn visit_i64<E: de::Error>(self, value: i64) -> Result<(), E> {
        self.note(Shape::Scalar(Meaning::Negative(value)), 2)
    }
    fn visit_u128<E: de::Error>(self, _: u128) -> Result<(), E> {
        self.note(Shape::Scalar(Meaning::Bare), 16)
    }
    fn visit_i128<E: de::Error>(self, _: i128) -> Result<(), E> {
        self.note(Shape::Scalar(Meaning::Bare), 16)
    }
    fn visit_f64<E: de::Error>(self, value: f64) -> Result<(), E> {
        self.note(Shape::Scalar(Meaning::Float(value)), 2)
    }
    fn visit_str<E: de::Error>(self, text: &str) -> Result<(), E> {
        self.note(Shape::Scalar(Meaning::Bare), text.len())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        let (position, mut count) = (self.shapes.len(), 0);
        self.note(Shape::List(0), 1)?;
        while items.next_element_seed(&mut *self)?.is_some() {
            count += 1;
        }
        self.shapes[position] = Shape::List(count);
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut pairs: A) -> Result<(), A::Error> {
        let (position, mut count) = (self.shapes.len(), 0);
        self.note(Shape::Map(0), 1)?;
        while let Some(key) = pairs.next_key_seed(Spelling)? {
            self.budget.spend(key.len())?;
            pairs.next_value_seed(&mut *self)?;
            count += 1;
        }
        self.shapes[position] = Shape::Map(count);
        Ok(())
    }

    fn visit_enum<A: EnumAccess<'de>>(self, _: A) -> Result<(), A::Error> {
        Err(de::Error::custom("tags are not supported; put a value that starts with `!` in quotes"))
    }
}

/// Reads a scalar as it is spelt, borrowed from the source unless it has escapes or spans lines.
struct Spelling;

type Spelt<'de> = std::borrow::Cow<'de, str>;

impl<'de> DeserializeSeed<'de> for Spelling {
    type Value = Spelt<'de>;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Spelt<'de>, D::Error> {
        deserializer.deserialize_str(self)
    }
}

impl<'de> Visitor<'de> for Spelling {
    type Value = Spelt<'de>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(KEY)
    }
    fn visit_borrowed_str<E: de::Error>(self, text: &'de str) -> Result<Spelt<'de>, E> {
        Ok(text.into())
    }
    fn visit_str<E: de::Error>(self, text: &str) -> Result<Spelt<'de>, E> {
        Ok(text.to_owned().into())
    }
}

struct Builder<'a> {
    source: &'a str,
    line_ends: Vec<usize>,
    shapes: std::vec::IntoIter<Shape>,
    /// Stands in for a value whose own place is not known.
    last_line: usize,
    budget: Budget,
}

impl Builder<'_> {
    fn scalar<E: de::Error>(&mut self, text: Spelt<'_>, meaning: Meaning) -> Result<Node, E> {
        self.budget.spend(text.len())?;
        let offset = text.as_ptr().addr().checked_sub(self.source.as_ptr().addr());
        let before = offset
            .filter(|_| matches!(text, Spelt::Borrowed(_)))
            .and_then(|offset| self.source.get(..offset));
        if let Some(before) = before {
            self.last_line = 1 + self.line_ends.partition_point(|&end| end < before.len());
        }
        let is_digits =
            || text.trim_start_matches(['-', '+']).bytes().all(|byte| byte.is_ascii_digit());
        let meaning = match meaning {
            Meaning::Bare if before.is_none_or(|before| before.ends_with(['"', '\''])) => {
                Meaning::Quoted
            }
            // An integer too long even for 128 bits would lose digits as a float.
            Meaning::Float(float) if float.abs() > 1e38 && is_digits() => Meaning::Bare,
            other => other,
        };
        Ok(Node { line: self.last_line, content: Content::Scalar(text.into(), meaning) })
    }
}

impl<'de> DeserializeSeed<'de> for &mut Builder<'_> {
    type Value = Node;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Node, D::Error> {
        match self.shapes.next() {
            Some(Shape::List(count)) => {
                deserializer.deserialize_seq(Collection { builder: self, count })
            }
            Some(Shape::Map(count)) => {
                deserializer.deserialize_map(Collection { builder: self, count })
            }
            Some(Shape::Scalar(meaning)) => {
                self.scalar(Spelling.deserialize(deserializer)?, meaning)
            }
            Some(Shape::Null) | None => {
                let line = self.scalar(Spelling.deserialize(deserializer)?, Meaning::Quoted)?.line;
                Ok(Node { line, content: Content::Null })
            }
        }
    }
}

struct Collection<'a, 'b> {
    builder: &'a mut Builder<'b>,
    count: usize,
}

impl<'de> Visitor<'de> for Collection<'_, '_> {
    type Value = Node;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("what the first pass found")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut access: A) -> Result<Node, A::Error> {
        let mut items = Vec::with_capacity(self.count);
        while let Some(item) = access.next_element_seed(&mut *self.builder)? {
            items.push(item);
        }
        let line = items.first().map_or(self.builder.last_line, |item| item.line);
        Ok(Node { line, content: Content::List(items) })
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<Node, A::Error> {
        let mut pairs = Vec::with_capacity(self.count);
        while let Some(key) = access.next_key_seed(Spelling)? {
            let key = self.builder.scalar(key, Meaning::Bare)?;
            pairs.push(Pair { key, value: access.next_value_seed(&mut *self.builder)? });
        }
        let line = pairs.first().map_or(self.builder.last_line, |pair| pair.key.line);
        Ok(Node { line, content: Content::Map(pairs) })
    }
}
