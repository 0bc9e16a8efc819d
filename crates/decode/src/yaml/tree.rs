//! A document as a tree that remembers lines and spellings.

use std::collections::{HashMap, HashSet};
use std::fmt;

use super::fault::excerpt;

#[derive(Debug)]
pub(super) struct Node {
    pub(super) line: usize,
    pub(super) content: Content,
}

#[derive(Debug)]
pub(super) enum Content {
    Null,
    Scalar(Box<str>, Meaning),
    List(Vec<Node>),
    Map(Vec<Pair>),
}

/// What a scalar means where any type would do.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Meaning {
    Bool(bool),
    Unsigned(u64),
    Negative(i64),
    Float(f64),
    /// Text without quotes, which YAML 1.1 may read as a boolean.
    Bare,
    Quoted,
}

#[derive(Debug)]
pub(super) struct Pair {
    pub(super) key: Node,
    pub(super) value: Node,
}

impl Pair {
    pub(super) fn name(&self) -> &str {
        match &self.key.content {
            Content::Scalar(text, _) => text,
            _ => "",
        }
    }

    fn is_merge(&self) -> bool {
        matches!(&self.key.content, Content::Scalar(text, Meaning::Bare) if &**text == "<<")
    }
}

impl Node {
    /// Reports duplicate keys and applies merges, innermost first so that chains resolve.
    pub(super) fn resolve_keys(&mut self, fault: &mut impl FnMut(usize, String)) {
        match &mut self.content {
            Content::List(items) => items.iter_mut().for_each(|item| item.resolve_keys(fault)),
            Content::Map(pairs) => {
                pairs.iter_mut().for_each(|pair| pair.value.resolve_keys(fault));
                drop_duplicates(pairs, fault);
                if let Some(position) = pairs.iter().position(Pair::is_merge) {
                    merge(pairs, position, fault);
                }
            }
            Content::Null | Content::Scalar(..) => {}
        }
    }

    pub(super) fn has(&self, keys: &[&str]) -> bool {
        let Some((key, rest)) = keys.split_first() else { return true };
        let Content::Map(pairs) = &self.content else { return false };
        pairs.iter().any(|pair| (*key == "*" || pair.name() == *key) && pair.value.has(rest))
    }

    pub(super) fn drop_keys(&mut self, is_comment: &impl Fn(&str) -> bool) {
        if let Content::Map(pairs) = &mut self.content {
            pairs.retain(|pair| !is_comment(pair.name()));
            pairs.iter_mut().for_each(|pair| pair.value.drop_keys(is_comment));
        }
    }

    /// How a message refers to this value.
    pub(super) fn description(&self) -> String {
        match &self.content {
            Content::Null => "empty".to_owned(),
            Content::Scalar(text, Meaning::Quoted) => format!("the text \"{}\"", excerpt(text)),
            Content::Scalar(text, _) => format!("`{}`", excerpt(text)),
            Content::List(_) => "a list".to_owned(),
            Content::Map(_) => "a mapping".to_owned(),
        }
    }
}

impl fmt::Display for Node {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.content {
            Content::Null => f.write_str("~"),
            Content::Scalar(text, _) => write!(f, "{text:?}"),
            Content::List(items) => {
                f.write_str("[")?;
                items.iter().try_for_each(|item| write!(f, "{item},"))?;
                f.write_str("]")
            }
            Content::Map(pairs) => {
                f.write_str("{")?;
                pairs.iter().try_for_each(|pair| write!(f, "{}:{},", pair.key, pair.value))?;
                f.write_str("}")
            }
        }
    }
}

fn drop_duplicates(pairs: &mut Vec<Pair>, fault: &mut impl FnMut(usize, String)) {
    if pairs.len() < 2 {
        return;
    }
    let mut first_lines = HashMap::with_capacity(pairs.len());
    let mut is_first = Vec::with_capacity(pairs.len());
    for pair in pairs.iter() {
        let earlier = first_lines.get(pair.name()).copied();
        match earlier {
            Some(line) => fault(
                pair.key.line,
                format!(
                    "duplicate key `{}`, first on line {line}; keep one of them",
                    excerpt(pair.name())
                ),
            ),
            None => drop(first_lines.insert(pair.name(), pair.key.line)),
        }
        is_first.push(earlier.is_none());
    }
    let mut is_first = is_first.into_iter();
    pairs.retain(|_| is_first.next().unwrap_or(true));
}

/// A mapping's own keys win over merged ones, and earlier sources over later ones.
fn merge(pairs: &mut Vec<Pair>, position: usize, fault: &mut impl FnMut(usize, String)) {
    let Pair { key, value } = pairs.remove(position);
    let sources = match value.content {
        Content::List(sources) => sources,
        _ => vec![value],
    };
    let mut names: HashSet<String> = pairs.iter().map(|pair| pair.name().to_owned()).collect();
    let mut merged = Vec::new();
    for source in sources {
        match source.content {
            Content::Map(more) => {
                merged.extend(more.into_iter().filter(|pair| names.insert(pair.name().to_owned())))
            }
            _ => fault(
                key.line,
                format!("`<<` merges mappings, not {}; write `<<: *anchor`", source.description()),
            ),
        }
    }
    pairs.splice(position..position, merged);
}
