//! Most rows of a record are the same text but for their names and numbers. Once one has been
//! parsed, those like it are compared with it, and only what differs is parsed.
//!
//! A stencil has a hole only where [`Hole::at`] knows what any value there would do to the skimmed
//! row. So a row with a new field or another verdict does not fit.

use std::collections::{HashMap, HashSet};

use serde::Deserialize;
use serde_json::value::RawValue;

use super::pairs::{Pairs, Text};
use crate::skimmed::{NewRow, Values};
use crate::{Row, STEP_TIME, Value, WALL_CLOCK};

pub(super) struct Stencil<'a> {
    /// Each hole, with the text before it.
    holes: Vec<(&'a str, Hole)>,
    end: &'a str,
    /// The position of the row that it was cut from.
    pattern: usize,
}

/// What a hole holds. Metrics are counted from the row's first.
enum Hole {
    Entry,
    Cell,
    Param(String),
    FormerName(usize),
    /// A time beside the summary, where null means that there is no such metric.
    Time(usize),
    Metric(usize),
    Spread(usize),
    /// These two are only checked, since a skimmed row does not keep them.
    AnyText,
    AnyNumber,
}

impl<'a> Stencil<'a> {
    /// `text` is that of the plain row at `pattern`. None if it names anything twice, since it is
    /// then unclear which counts.
    pub(super) fn cut(text: &'a str, pattern: usize, values: &Values) -> Option<Self> {
        let metrics = values.of_row(pattern).map(|point| point.name).zip(0..).collect();
        let mut stencil = Self { holes: Vec::new(), end: text, pattern };
        stencil.cut_part(text, &[], &metrics).map(|()| stencil)
    }

    /// `part` is the value at `path`, in which a list's items go by their numbers.
    fn cut_part(&mut self, part: &'a str, path: &[&str], metrics: &Metrics<'_>) -> Option<()> {
        let children: Vec<(_, &RawValue)> = match part.as_bytes()[0] {
            b'{' => serde_json::from_str::<Pairs<'_, _>>(part).ok()?.0,
            b'[' => {
                let items: Vec<_> = serde_json::from_str(part).ok()?;
                (0..).map(|number: usize| number.to_string().into()).zip(items).collect()
            }
            _ => {
                if let Some(hole) = Hole::at(path, part, metrics) {
                    let (before, rest) = self.end.split_at(offset(part, self.end));
                    self.holes.push((before, hole));
                    self.end = &rest[part.len()..];
                }
                return Some(());
            }
        };
        let is_summary = path == ["metrics", "summary"];
        let mut names =
            HashSet::from_iter([STEP_TIME, WALL_CLOCK].into_iter().filter(|_| is_summary));
        children.iter().try_for_each(|(name, child)| {
            HashSet::<&str>::insert(&mut names, name).then_some(())?;
            self.cut_part(child.get(), &[path, &[name]].concat(), metrics)
        })
    }

    /// Skims the row that `text` begins with, and returns the text after it. If the row does not
    /// fit, nothing changes.
    pub(super) fn skim<'t>(
        &self,
        text: &'t str,
        rows: &mut Vec<Row>,
        values: &mut Values,
    ) -> Option<&'t str> {
        rows.extend_from_within(self.pattern..=self.pattern);
        let rest = self.fill(text, rows.last_mut()?, values.repeat_row(self.pattern));
        if rest.is_none() {
            rows.pop();
            values.drop_row();
        }
        rest
    }

    fn fill<'t>(
        &self,
        mut text: &'t str,
        row: &mut Row,
        mut metrics: NewRow<'_>,
    ) -> Option<&'t str> {
        let replace = |old: &mut String, Text(new)| (*new).clone_into(old);
        for (before, hole) in &self.holes {
            text = text.strip_prefix(before)?;
            let text = &mut text;
            match *hole {
                Hole::Entry => replace(&mut row.entry, take(text)?),
                Hole::Cell => replace(row.cell.as_mut()?, take(text)?),
                Hole::Param(ref name) => replace(row.params.get_mut(name)?, take(text)?),
                Hole::FormerName(at) => replace(row.formerly.get_mut(at)?, take(text)?),
                Hole::Time(at) => metrics.set_value(at, take::<Option<Value>>(text)??),
                Hole::Metric(at) => metrics.set_value(at, take(text)?),
                Hole::Spread(at) => metrics.set_spread(at, take(text)?),
                Hole::AnyText => drop(take::<Text<'_>>(text)?),
                Hole::AnyNumber => drop(take::<f64>(text)?),
            }
        }
        text.strip_prefix(self.end)
    }
}

/// The places of a row's metrics, by their names.
type Metrics<'a> = HashMap<&'a str, usize>;

impl Hole {
    /// None for a `value` that must stay as it is.
    fn at(path: &[&str], value: &str, metrics: &Metrics<'_>) -> Option<Self> {
        let is_text = value.starts_with('"');
        let is_number = value.starts_with(|first: char| first == '-' || first.is_ascii_digit());
        let metric = |name| metrics.get(name).copied();
        Some(match *path {
            ["metrics", "summary", name] => Self::Metric(metric(name)?),
            _ if !is_text && !is_number => return None,
            ["entry"] => Self::Entry,
            ["cell"] => Self::Cell,
            ["owlet", "params", name] => Self::Param(name.to_owned()),
            ["owlet", "formerly", number] => Self::FormerName(number.parse().ok()?),
            ["metrics", name @ (STEP_TIME | WALL_CLOCK)] => Self::Time(metric(name)?),
            ["owlet", "metrics", name, "spread"] => Self::Spread(metric(name)?),
            ["recipe" | "reasons" | "deltas" | "matrix_path" | "duration_sec", ..]
            | ["owlet", "warnings" | "reproduce" | "details", ..]
            | ["owlet", "metrics", _, "range" | "note", ..] => match is_text {
                true => Self::AnyText,
                false => Self::AnyNumber,
            },
            _ => return None,
        })
    }
}

/// Parses the value that `text` begins with, and leaves the rest.
#[inline]
pub(super) fn take<'a, T: Deserialize<'a>>(text: &mut &'a str) -> Option<T> {
    let mut values = serde_json::Deserializer::from_str(text).into_iter();
    let value = values.next()?.ok()?;
    *text = &text[values.byte_offset()..];
    Some(value)
}

/// Where `part` begins in the text that it is a slice of.
pub(super) fn offset(part: &str, whole: &str) -> usize {
    part.as_ptr().addr() - whole.as_ptr().addr()
}
