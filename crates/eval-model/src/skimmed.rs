//! A stored run as a history needs it. Most of the cost of a whole [`Record`] is a map of metrics
//! for each row, so here they all lie in one list.

use std::ops::Range;

use crate::{Better, Metric, Record, Value};

/// An older run of a history.
#[derive(Debug)]
pub struct Skimmed {
    /// Its rows have no metrics, and those that passed say little besides.
    pub record: Record,
    pub(crate) values: Values,
}

/// A metric, wherever it is held.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Point<'a> {
    pub(crate) name: &'a str,
    pub(crate) value: &'a Value,
    pub(crate) unit: Option<&'a str>,
    pub(crate) better: Option<Better>,
    pub(crate) spread: Option<f64>,
    pub(crate) samples: &'a [f64],
}

impl<'a> Point<'a> {
    pub(crate) fn of((name, metric): (&'a String, &'a Metric)) -> Self {
        let Metric { value, unit, better, spread, samples, .. } = metric;
        Self { name, value, unit: unit.as_deref(), better: *better, spread: *spread, samples }
    }
}

/// The metrics of every row.
#[derive(Debug, Default)]
pub(crate) struct Values {
    /// Their names and units, end to end.
    words: String,
    points: Vec<(Span, Value)>,
    /// Few runs have any, so they end at the last point that has.
    notes: Vec<Notes>,
    /// Where each row's points end.
    ends: Vec<usize>,
}

type Span = Range<u32>;

#[derive(Debug, Default, Clone)]
struct Notes {
    unit: Option<Span>,
    better: Option<Better>,
    spread: Option<f64>,
    samples: Box<[f64]>,
}

/// The metrics of the last row, counted from its first.
pub(crate) struct NewRow<'a> {
    points: &'a mut [(Span, Value)],
    notes: &'a mut [Notes],
}

impl NewRow<'_> {
    pub(crate) fn set_value(&mut self, metric: usize, value: Value) {
        self.points[metric].1 = value;
    }

    /// For a metric that has one.
    pub(crate) fn set_spread(&mut self, metric: usize, spread: f64) {
        self.notes[metric].spread = Some(spread);
    }
}

impl Values {
    pub(crate) fn add(&mut self, name: &str, value: Value) {
        let name = self.word(name);
        self.points.push((name, value));
    }

    /// Says more of the metric `name` of the row that is being added. It is likely the `guess`th.
    pub(crate) fn annotate(
        &mut self,
        (guess, name): (usize, &str),
        unit: Option<&str>,
        (better, spread, samples): (Option<Better>, Option<f64>, Vec<f64>),
    ) {
        let row = self.ends.last().copied().unwrap_or_default()..self.points.len();
        let mut likeliest_first = row.clone().skip(guess).chain(row.take(guess));
        let Some(at) = likeliest_first.find(|&at| self.text(&self.points[at].0) == name) else {
            return;
        };
        self.notes.resize(self.points.len(), Notes::default());
        let unit = unit.map(|unit| self.word(unit));
        self.notes[at] = Notes { unit, better, spread, samples: samples.into() };
    }

    pub(crate) fn end_row(&mut self) {
        self.ends.push(self.points.len());
    }

    /// Adds a row with the metrics of an earlier one, and returns it to be changed.
    pub(crate) fn repeat_row(&mut self, row: usize) -> NewRow<'_> {
        let (first, places) = (self.points.len(), self.places(row));
        if self.notes.len() > places.start {
            self.notes.resize(first, Notes::default());
            self.notes.extend_from_within(places.clone());
        }
        self.points.extend_from_within(places);
        self.end_row();
        let notes = self.notes.get_mut(first..).unwrap_or_default();
        NewRow { points: &mut self.points[first..], notes }
    }

    pub(crate) fn drop_row(&mut self) {
        self.ends.pop();
        let end = self.ends.last().copied().unwrap_or_default();
        self.points.truncate(end);
        self.notes.truncate(end);
    }

    fn places(&self, row: usize) -> Range<usize> {
        row.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[row]
    }

    pub(crate) fn of_row(&self, row: usize) -> impl Iterator<Item = Point<'_>> {
        self.places(row).map(|at| {
            let ((name, value), notes) = (&self.points[at], self.notes.get(at));
            Point {
                name: self.text(name),
                value,
                unit: notes.and_then(|notes| Some(self.text(notes.unit.as_ref()?))),
                better: notes.and_then(|notes| notes.better),
                spread: notes.and_then(|notes| notes.spread),
                samples: notes.map_or(&[], |notes| &notes.samples),
            }
        })
    }

    /// A record is far smaller than 4 GiB.
    fn word(&mut self, text: &str) -> Span {
        let start = self.words.len() as u32;
        self.words.push_str(text);
        start..self.words.len() as u32
    }

    fn text(&self, span: &Span) -> &str {
        &self.words[span.start as usize..span.end as usize]
    }
}
