//! Most rows of a record are the same text but for their names and numbers. Once one has been
//! parsed, those like it are compared with it, and only what differs is parsed.
//!
//! A stencil has a hole only where [`Hole::at`] knows what any value there would do to the skimmed
//! row. So a row with a new field or another verdict does not fit.

use std::collections::{HashMap, HashSet};

use serde_json::value::RawValue;

use super::pairs::Pairs;
use super::scalar::{take, take_text, take_value};
use crate::skimmed::{Line, Lines, names_in};
use crate::{Row, STEP_TIME, WALL_CLOCK};

pub(super) struct Stencil<'a> {
    /// Each hole, with the text before it.
    holes: Vec<(&'a str, Hole)>,
    end: &'a str,
    /// The row that it was cut from, and how many names that has.
    pattern: Line,
    names: usize,
}

/// What a hole holds. Names and metrics are counted from the row's first.
enum Hole {
    Name(usize),
    /// A time beside the summary, where null means that there is no such metric.
    Time(usize),
    Metric(usize),
    Spread(usize),
    /// These two are only checked, since a skimmed row does not keep them.
    AnyText,
    AnyNumber,
}

impl<'a> Stencil<'a> {
    /// `text` is that of the plain `row`. None if it names anything twice, since it is then unclear
    /// which counts.
    pub(super) fn cut(text: &'a str, row: &Row, pattern: Line, lines: &Lines) -> Option<Self> {
        let known = Known { row, metrics: lines.metric_names(pattern).zip(0..).collect() };
        let names = names_in(row).count();
        let mut stencil = Self { holes: Vec::new(), end: text, pattern, names };
        stencil.cut_part(text, &[], &known).map(|()| stencil)
    }

    /// `part` is the value at `path`, in which a list's items go by their numbers.
    fn cut_part(&mut self, part: &'a str, path: &[&str], known: &Known<'_>) -> Option<()> {
        let children: Vec<(_, &RawValue)> = match part.as_bytes()[0] {
            b'{' => serde_json::from_str::<Pairs<'_, _>>(part).ok()?.0,
            b'[' => {
                let items: Vec<_> = serde_json::from_str(part).ok()?;
                (0..).map(|number: usize| number.to_string().into()).zip(items).collect()
            }
            _ => {
                if let Some(hole) = Hole::at(path, part, known) {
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
            self.cut_part(child.get(), &[path, &[name]].concat(), known)
        })
    }

    /// Skims the row that `text` begins with, and returns the text after it. If the row does not
    /// fit, nothing changes.
    pub(super) fn skim<'t>(&self, text: &'t str, lines: &mut Lines) -> Option<&'t str> {
        let line = lines.repeat(self.pattern, self.names);
        let rest = self.fill(text, line, lines);
        if rest.is_none() {
            lines.drop_last();
        }
        rest
    }

    fn fill<'t>(&self, mut text: &'t str, line: Line, lines: &mut Lines) -> Option<&'t str> {
        for (before, hole) in &self.holes {
            text = text.strip_prefix(before)?;
            let text = &mut text;
            match *hole {
                Hole::Name(at) => lines.set_name(line, at, &take_text(text)?),
                Hole::Time(_) if text.trim_ascii_start().starts_with('n') => return None,
                Hole::Time(at) | Hole::Metric(at) => lines.set_value(line, at, take_value(text)?),
                Hole::Spread(at) => lines.set_spread(line, at, take(text)?),
                Hole::AnyText => drop(take_text(text)?),
                Hole::AnyNumber => drop(take_value(text)?.as_f64()?),
            }
        }
        text.strip_prefix(self.end)
    }
}

/// The row that a stencil is cut from, and the places of its metrics by their names.
struct Known<'a> {
    row: &'a Row,
    metrics: HashMap<&'a str, usize>,
}

impl Hole {
    /// None for a `value` that must stay as it is.
    fn at(path: &[&str], value: &str, Known { row, metrics }: &Known<'_>) -> Option<Self> {
        let params = 1 + usize::from(row.cell.is_some());
        let is_text = value.starts_with('"');
        let is_number = value.starts_with(|first: char| first == '-' || first.is_ascii_digit());
        let metric = |name| metrics.get(name).copied();
        Some(match *path {
            ["metrics", "summary", name] => Self::Metric(metric(name)?),
            _ if !is_text && !is_number => return None,
            ["entry"] => Self::Name(0),
            ["cell"] => Self::Name(1),
            ["owlet", "params", name] => {
                Self::Name(params + row.params.keys().position(|it| it == name)?)
            }
            ["owlet", "formerly", number] => {
                Self::Name(params + row.params.len() + number.parse::<usize>().ok()?)
            }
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

/// Where `part` begins in the text that it is a slice of.
pub(super) fn offset(part: &str, whole: &str) -> usize {
    part.as_ptr().addr() - whole.as_ptr().addr()
}
