//! A stored run as a history needs it. Most rows of a record are like an earlier one, so here they
//! keep only their names and values, which all lie in a few lists.

use std::borrow::Cow;
use std::ops::Range;

use crate::{Better, Metric, Record, Row, Value, names};

/// An older run of a history.
#[derive(Debug)]
pub struct Skimmed {
    /// Its rows have no metrics. Those that passed say little besides, and one stands for all that
    /// are like it.
    pub record: Record,
    pub(crate) lines: Lines,
}

impl Skimmed {
    /// Every row, in order.
    pub fn rows(&self) -> impl Iterator<Item = SkimmedRow<'_>> {
        self.lines.over(&self.record.rows)
    }
}

/// A metric, wherever it is held.
#[derive(Debug)]
pub(crate) struct Point<'a> {
    pub(crate) name: &'a str,
    pub(crate) value: Cow<'a, Value>,
    pub(crate) unit: Option<&'a str>,
    pub(crate) better: Option<Better>,
    pub(crate) spread: Option<f64>,
    pub(crate) samples: &'a [f64],
}

impl<'a> Point<'a> {
    pub(crate) fn of((name, metric): (&'a String, &'a Metric)) -> Self {
        let Metric { value, unit, better, spread, samples, .. } = metric;
        let value = Cow::Borrowed(value);
        Self { name, value, unit: unit.as_deref(), better: *better, spread: *spread, samples }
    }
}

/// What sets each row apart from its pattern: the parsed row that it is like, or is.
#[derive(Debug, Default)]
pub(crate) struct Lines {
    lines: Vec<Line>,
    /// The metrics of each pattern.
    heads: Vec<Vec<Head>>,
    /// For each pattern, bytes that are the same where names, units and directions are.
    shapes: Vec<Vec<u8>>,
    /// The text of `names`, end to end.
    words: String,
    /// For each line, its [`names_in`].
    names: Vec<Range<u32>>,
    values: Vec<Held>,
    others: Vec<Value>,
    /// Few runs have any, so they end at the last value that has.
    spreads: Vec<Option<f64>>,
}

/// A value in half the room, with nothing to free.
#[derive(Debug, Clone, Copy)]
enum Held {
    Float(f64),
    /// Its place among the others.
    Other(usize),
}

/// Its pattern, and where its own parts begin.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Line {
    pattern: usize,
    words: usize,
    names: usize,
    values: usize,
}

/// What a metric has in common with those of like rows.
#[derive(Debug, Default)]
pub(crate) struct Head {
    pub(crate) name: String,
    pub(crate) unit: Option<String>,
    pub(crate) better: Option<Better>,
    pub(crate) samples: Vec<f64>,
}

/// A parsed metric, with its value and its spread.
pub(crate) type Parsed = (Head, Value, Option<f64>);

/// The texts in which like rows differ.
pub(crate) fn names_in(row: &Row) -> impl Iterator<Item = &String> {
    [&row.entry].into_iter().chain(&row.cell).chain(row.params.values()).chain(&row.formerly)
}

fn shape_of(heads: &[Head]) -> Vec<u8> {
    // No text holds this byte, or the one before.
    const END: u8 = 0xff;
    let mut shape = Vec::new();
    for Head { name, unit, better, .. } in heads {
        shape.extend(name.bytes().chain([END, better.map_or(END, |better| better as u8)]));
        shape.extend(unit.iter().flat_map(|unit| unit.bytes().chain([END])).chain([END - 1]));
    }
    shape
}

impl Lines {
    /// Adds the next parsed row.
    pub(crate) fn add_pattern(&mut self, row: &Row, metrics: Vec<Parsed>) -> Line {
        let line = self.begin(self.heads.len());
        for name in names_in(row) {
            let word = self.word(name);
            self.names.push(word);
        }
        let mut heads = Vec::with_capacity(metrics.len());
        for (at, (head, value, spread)) in metrics.into_iter().enumerate() {
            heads.push(head);
            let held = self.hold(value);
            self.values.push(held);
            spread.inspect(|&spread| self.set_spread(line, at, spread));
        }
        self.shapes.push(shape_of(&heads));
        self.heads.push(heads);
        line
    }

    /// Adds a row with the values of a pattern's line, to be changed. It has so many `names`.
    pub(crate) fn repeat(&mut self, of: Line, names: usize) -> Line {
        let line = self.begin(of.pattern);
        self.names.extend_from_within(of.names..of.names + names);
        self.values.extend_from_within(of.values..of.values + self.heads[of.pattern].len());
        line
    }

    /// Makes room for so many more rows like the last.
    pub(crate) fn reserve(&mut self, rows: usize) {
        let Some(&last) = self.lines.last() else { return };
        self.words.reserve(rows * (self.words.len() - last.words));
        self.names.reserve(rows * (self.names.len() - last.names));
        self.values.reserve(rows * (self.values.len() - last.values));
        self.lines.reserve(rows);
    }

    fn begin(&mut self, pattern: usize) -> Line {
        let (words, names, values) = (self.words.len(), self.names.len(), self.values.len());
        *self.lines.push_mut(Line { pattern, words, names, values })
    }

    pub(crate) fn set_name(&mut self, line: Line, at: usize, name: &str) {
        self.names[line.names + at] = self.word(name);
    }

    pub(crate) fn set_value(&mut self, line: Line, metric: usize, value: Value) {
        self.values[line.values + metric] = self.hold(value);
    }

    fn hold(&mut self, value: Value) -> Held {
        if let Value::Float(float) = value {
            return Held::Float(float);
        }
        self.others.push(value);
        Held::Other(self.others.len() - 1)
    }

    pub(crate) fn set_spread(&mut self, line: Line, metric: usize, spread: f64) {
        self.spreads.resize(self.values.len(), None);
        self.spreads[line.values + metric] = Some(spread);
    }

    pub(crate) fn drop_last(&mut self) {
        let Some(line) = self.lines.pop() else { return };
        self.words.truncate(line.words);
        self.names.truncate(line.names);
        self.values.truncate(line.values);
        self.spreads.truncate(line.values);
    }

    pub(crate) fn metric_names(&self, line: Line) -> impl Iterator<Item = &str> {
        self.heads[line.pattern].iter().map(|head| &*head.name)
    }

    /// `patterns` are the parsed rows.
    pub(crate) fn over<'a>(&'a self, patterns: &'a [Row]) -> impl Iterator<Item = SkimmedRow<'a>> {
        let row = |line: &'a Line| SkimmedRow { like: &patterns[line.pattern], line, lines: self };
        self.lines.iter().map(row)
    }

    /// A record is far smaller than 4 GiB.
    fn word(&mut self, text: &str) -> Range<u32> {
        let start = self.words.len() as u32;
        self.words.push_str(text);
        start..self.words.len() as u32
    }
}

/// One row of a skimmed run.
#[derive(Clone, Copy)]
pub struct SkimmedRow<'a> {
    /// The same as this row but for its names and metrics.
    pub(crate) like: &'a Row,
    line: &'a Line,
    lines: &'a Lines,
}

impl<'a> SkimmedRow<'a> {
    fn name(self, at: usize) -> &'a str {
        let word = &self.lines.names[self.line.names + at];
        &self.lines.words[word.start as usize..word.end as usize]
    }

    pub(crate) fn entry(self) -> &'a str {
        self.name(0)
    }

    pub(crate) fn cell(self) -> Option<&'a str> {
        self.like.cell.as_ref().map(|_| self.name(1))
    }

    pub fn key(self) -> String {
        self.cell().map_or_else(|| self.to_row().key(), |cell| names::key(self.entry(), cell))
    }

    /// Whether their metrics have the same names, units and directions.
    pub(crate) fn is_shaped_like(self, other: Self) -> bool {
        self.lines.shapes[self.line.pattern] == other.lines.shapes[other.line.pattern]
    }

    /// With its own names, but no metrics.
    pub(crate) fn to_row(self) -> Row {
        let mut row = self.like.clone();
        let own = [&mut row.entry].into_iter().chain(&mut row.cell);
        let own = own.chain(row.params.values_mut()).chain(&mut row.formerly);
        own.enumerate().for_each(|(at, name)| self.name(at).clone_into(name));
        row
    }

    pub(crate) fn points(self) -> impl ExactSizeIterator<Item = Point<'a>> {
        let Lines { heads, values, others, spreads, .. } = self.lines;
        let heads = heads[self.line.pattern].iter().zip(self.line.values..values.len());
        heads.map(|(Head { name, unit, better, samples }, at)| Point {
            name,
            value: match values[at] {
                Held::Float(float) => Cow::Owned(Value::Float(float)),
                Held::Other(place) => Cow::Borrowed(&others[place]),
            },
            unit: unit.as_deref(),
            better: *better,
            spread: spreads.get(at).copied().flatten(),
            samples,
        })
    }
}
