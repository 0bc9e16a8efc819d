//! Tree to types. Each fault is added to the document where it is met.

use std::fmt;

use serde::de::{
    self, DeserializeSeed, Deserializer, IntoDeserializer, MapAccess, SeqAccess, Visitor,
};

use super::fault::{excerpt, suggestion};
use super::tree::{Content, Meaning, Node, Pair};
use super::{Document, found};

#[derive(Debug, thiserror::Error)]
pub(super) enum Error {
    /// Still without its place.
    #[error("{0}")]
    Plain(String),
    /// The value is not of this kind.
    #[error("expected {0}")]
    Wanted(String),
    /// The mapping lacks this key.
    #[error("missing key {0}")]
    Lacks(&'static str),
    #[error("already among the document's faults")]
    Reported,
}

impl de::Error for Error {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self::Plain(message.to_string())
    }
    fn invalid_type(_: de::Unexpected<'_>, wanted: &dyn de::Expected) -> Self {
        Self::Wanted(wanted.to_string())
    }
    fn unknown_variant(name: &str, known: &'static [&'static str]) -> Self {
        Self::Plain(format!(
            "unknown value `{}`; {}",
            excerpt(name),
            suggestion(name, known.iter().copied())
        ))
    }
    fn unknown_field(name: &str, known: &'static [&'static str]) -> Self {
        Self::Plain(format!(
            "unknown key `{}`; {}",
            excerpt(name),
            suggestion(name, known.iter().copied())
        ))
    }
    fn missing_field(name: &'static str) -> Self {
        Self::Lacks(name)
    }
}

/// What a message calls a value.
#[derive(Clone, Copy)]
enum Role<'a> {
    File,
    Value(&'a str),
    Item(&'a str),
}

impl fmt::Display for Role<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File => f.write_str("the file"),
            Self::Value(key) => write!(f, "`{}`", excerpt(key)),
            Self::Item(key) => write!(f, "an item of `{}`", excerpt(key)),
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Reader<'a> {
    document: &'a Document,
    node: &'a Node,
    line: usize,
    role: Role<'a>,
}

impl<'a> Reader<'a> {
    pub(super) fn root(document: &'a Document, node: &'a Node) -> Self {
        Self { document, node, line: node.line, role: Role::File }
    }

    pub(super) fn read<S: DeserializeSeed<'a>>(self, seed: S) -> Result<S::Value, Error> {
        seed.deserialize(self).inspect_err(|error| self.report(error)).map_err(|_| Error::Reported)
    }

    fn report(self, error: &Error) {
        let message = match error {
            Error::Plain(message) => message.clone(),
            Error::Wanted(kind) => {
                format!("{} must be {kind}, but is {}", self.role, self.node.description())
            }
            Error::Lacks(key) => format!("{} lacks the key `{key}`; add it", self.role),
            Error::Reported => return,
        };
        self.document.fault(self.line, message);
    }

    fn meaning(self) -> Option<Meaning> {
        match self.node.content {
            Content::Scalar(_, meaning) => Some(meaning),
            _ => None,
        }
    }

    fn unsigned<V: Visitor<'a>>(self, most: u64, visitor: V) -> Result<V::Value, Error> {
        match self.meaning() {
            Some(Meaning::Unsigned(number)) if number <= most => visitor.visit_u64(number),
            Some(Meaning::Unsigned(_)) => wanted(&format!("at most {most}")),
            _ => wanted("a whole number, 0 or more"),
        }
    }

    fn mapping<V: Visitor<'a>>(
        self,
        known: Option<&'static [&'static str]>,
        visitor: V,
    ) -> Result<V::Value, Error> {
        let Content::Map(pairs) = &self.node.content else {
            return match known {
                Some([first, ..]) => wanted(&format!("a mapping such as `{{{first}: ...}}`")),
                _ => wanted("a mapping"),
            };
        };
        // All unknown keys are reported first: a fault in a value may end the visit.
        for pair in pairs.iter().filter(|pair| !is_known(pair, known)) {
            let error = de::Error::unknown_field(pair.name(), known.unwrap_or_default());
            Self { line: pair.key.line, ..self }.report(&error);
        }
        visitor.visit_map(Pairs { parent: self, pairs: pairs.iter(), known, value: None })
    }
}

fn is_known(pair: &Pair, known: Option<&[&str]>) -> bool {
    known.is_none_or(|known| known.contains(&pair.name()))
}

fn wanted<T>(kind: &str) -> Result<T, Error> {
    Err(Error::Wanted(kind.to_owned()))
}

impl<'a> Deserializer<'a> for Reader<'a> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Error> {
        match &self.node.content {
            Content::Null => visitor.visit_unit(),
            Content::Scalar(_, Meaning::Bool(value)) => visitor.visit_bool(*value),
            Content::Scalar(_, Meaning::Unsigned(value)) => visitor.visit_u64(*value),
            Content::Scalar(_, Meaning::Negative(value)) => visitor.visit_i64(*value),
            Content::Scalar(_, Meaning::Float(value)) => visitor.visit_f64(*value),
            Content::Scalar(text, Meaning::Bare | Meaning::Quoted) => {
                visitor.visit_borrowed_str(text)
            }
            Content::List(_) => self.deserialize_seq(visitor),
            Content::Map(_) => self.mapping(None, visitor),
        }
    }

    fn deserialize_bool<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Error> {
        match &self.node.content {
            Content::Scalar(_, Meaning::Bool(value)) => visitor.visit_bool(*value),
            Content::Scalar(text, Meaning::Bare) => match &**text {
                "yes" | "Yes" | "YES" | "on" | "On" | "ON" => visitor.visit_bool(true),
                "no" | "No" | "NO" | "off" | "Off" | "OFF" => visitor.visit_bool(false),
                _ => wanted("true or false"),
            },
            _ => wanted("true or false, without quotes"),
        }
    }

    fn deserialize_u32<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Error> {
        self.unsigned(u32::MAX.into(), visitor)
    }

    fn deserialize_u64<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Error> {
        self.unsigned(u64::MAX, visitor)
    }

    fn deserialize_i64<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.meaning() {
            Some(Meaning::Unsigned(_) | Meaning::Negative(_)) => self.deserialize_any(visitor),
            _ => wanted("a whole number"),
        }
    }

    fn deserialize_f64<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.meaning() {
            Some(Meaning::Float(number)) if !number.is_finite() => wanted("a finite number"),
            Some(Meaning::Unsigned(_) | Meaning::Negative(_) | Meaning::Float(_)) => {
                self.deserialize_any(visitor)
            }
            _ => wanted("a number"),
        }
    }

    fn deserialize_str<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Error> {
        match &self.node.content {
            Content::Scalar(text, _) => visitor.visit_borrowed_str(text),
            _ => wanted("a text (in quotes, if it could be read as anything else)"),
        }
    }

    fn deserialize_string<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Error> {
        self.deserialize_str(visitor)
    }

    fn deserialize_option<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Error> {
        if matches!(self.node.content, Content::Null) {
            visitor.visit_none()
        } else {
            visitor.visit_some(self)
        }
    }

    fn deserialize_newtype_struct<V: Visitor<'a>>(
        self,
        name: &'static str,
        visitor: V,
    ) -> Result<V::Value, Error> {
        if name == found::MARKER {
            visitor.visit_seq(LineThenValue { line: Some(self.line), value: self })
        } else {
            visitor.visit_newtype_struct(self)
        }
    }

    fn deserialize_seq<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Error> {
        match &self.node.content {
            Content::List(items) => visitor.visit_seq(Items { parent: self, items: items.iter() }),
            _ => wanted("a list such as `[a, b]`"),
        }
    }

    fn deserialize_map<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Error> {
        self.mapping(None, visitor)
    }

    fn deserialize_struct<V: Visitor<'a>>(
        self,
        _: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.mapping(Some(fields), visitor)
    }

    fn deserialize_enum<V: Visitor<'a>>(
        self,
        _: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        match &self.node.content {
            Content::Scalar(text, _) => visitor.visit_enum((**text).into_deserializer()),
            _ => wanted(&format!("one of {}", variants.join(", "))),
        }
    }

    fn deserialize_ignored_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_unit()
    }

    serde::forward_to_deserialize_any! {
        <V: Visitor<'a>>
        i8 i16 i32 i128 u8 u16 u128 f32 char bytes byte_buf unit unit_struct tuple tuple_struct identifier
    }
}

struct LineThenValue<'a> {
    line: Option<usize>,
    value: Reader<'a>,
}

impl<'a> SeqAccess<'a> for LineThenValue<'a> {
    type Error = Error;

    fn next_element_seed<S: DeserializeSeed<'a>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Error> {
        match (self.line.take(), &self.value.node.content) {
            (Some(line), _) => seed.deserialize(line.into_deserializer()).map(Some),
            (None, Content::Null) => Ok(None),
            (None, _) => self.value.read(seed).map(Some),
        }
    }
}

struct Items<'a> {
    parent: Reader<'a>,
    items: std::slice::Iter<'a, Node>,
}

impl<'a> SeqAccess<'a> for Items<'a> {
    type Error = Error;

    fn next_element_seed<S: DeserializeSeed<'a>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Error> {
        let role = match self.parent.role {
            Role::Value(key) | Role::Item(key) => Role::Item(key),
            Role::File => Role::Item("the list"),
        };
        self.items
            .next()
            .map(|node| Reader { node, line: node.line, role, ..self.parent }.read(seed))
            .transpose()
    }
}

struct Pairs<'a> {
    parent: Reader<'a>,
    pairs: std::slice::Iter<'a, Pair>,
    known: Option<&'static [&'static str]>,
    value: Option<Reader<'a>>,
}

impl<'a> MapAccess<'a> for Pairs<'a> {
    type Error = Error;

    fn next_key_seed<S: DeserializeSeed<'a>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Error> {
        let Some(pair) = self.pairs.find(|pair| is_known(pair, self.known)) else {
            return Ok(None);
        };
        let key = Reader {
            node: &pair.key,
            line: pair.key.line,
            role: Role::Value(pair.name()),
            ..self.parent
        };
        self.value = Some(Reader { node: &pair.value, ..key });
        key.read(seed).map(Some)
    }

    fn next_value_seed<S: DeserializeSeed<'a>>(&mut self, seed: S) -> Result<S::Value, Error> {
        self.value
            .take()
            .ok_or_else(|| Error::Plain("a value was asked for before its key".to_owned()))?
            .read(seed)
    }
}
