//! A run as tidy rows, one for each value, which `export` writes and `import` reads.

use std::borrow::Cow;
use std::fmt::Write;

use serde::Serialize;

use crate::skimmed::{Point, SkimmedRow};
use crate::{Record, Row, Value, Verdict, names};

/// The first line of a CSV file.
pub const HEADER: &str = "suite,run,date,commit,device,entry,cell,verdict,metric,value,unit\n";

/// What a spreadsheet takes for the start of a formula, and the mark that prevents it.
const GUARDED: [char; 8] = ['=', '+', '-', '@', '\t', '\r', ' ', '\''];

/// DuckDB takes a column's type from a few more lines than this.
const SAMPLED_LINES: usize = 20_000;

/// One value, or the verdict of a row that has none.
#[derive(Debug, Clone, Serialize)]
pub struct Line<'a> {
    pub suite: &'a str,
    pub run: &'a str,
    pub date: &'a str,
    pub commit: Option<&'a str>,
    pub device: Option<&'a str>,
    pub entry: &'a str,
    /// None for a whole job, unless that has parameters.
    pub cell: Option<&'a str>,
    pub verdict: Verdict,
    pub metric: Option<&'a str>,
    pub value: Option<Cow<'a, Value>>,
    pub unit: Option<&'a str>,
}

/// What all lines of one record share.
pub struct Run<'a> {
    suite: &'a str,
    record: &'a Record,
    date: String,
}

impl<'a> Run<'a> {
    pub fn of(suite: &'a str, record: &'a Record) -> Self {
        // Of one length, since pandas takes the first date's form for all.
        Self { suite, record, date: format!("{:.6}", record.generated_at) }
    }

    /// The lines of one of its rows, under the name `key`.
    pub fn lines(&'a self, key: &'a str, row: &'a Row) -> impl Iterator<Item = Line<'a>> {
        self.lines_of(key, row.verdict, row.metrics.iter().map(Point::of))
    }

    /// The same, where the record is that of a skimmed run.
    pub fn skimmed_lines(
        &'a self,
        key: &'a str,
        row: SkimmedRow<'a>,
    ) -> impl Iterator<Item = Line<'a>> {
        self.lines_of(key, row.like.verdict, row.points())
    }

    fn lines_of(
        &'a self,
        key: &'a str,
        verdict: Verdict,
        metrics: impl ExactSizeIterator<Item = Point<'a>>,
    ) -> impl Iterator<Item = Line<'a>> {
        let (entry, cell) = names::split_key(key);
        let bare = Line {
            suite: self.suite,
            run: &self.record.run_id,
            date: &self.date,
            commit: self.record.commit.as_deref(),
            device: self.record.machine.device.as_deref(),
            entry,
            cell,
            verdict,
            metric: None,
            value: None,
            unit: None,
        };
        let alone = (metrics.len() == 0).then(|| bare.clone());
        let measured = metrics.map(move |Point { name, value, unit, .. }| Line {
            metric: Some(name),
            value: Some(value).filter(|value| !value.is_non_finite()),
            unit,
            ..bare
        });
        measured.chain(alone)
    }
}

/// Lines as text.
#[derive(Debug, Default, Clone)]
pub struct Rows {
    pub text: String,
    count: usize,
    /// Among the lines that a reader samples: where the first whole value ends, and whether any
    /// value is something else.
    first_whole: Option<usize>,
    has_other_values: bool,
}

impl Rows {
    pub fn add_json<'a>(&mut self, lines: impl Iterator<Item = Line<'a>>) {
        for line in lines {
            self.text += &serde_json::to_string(&line).expect("it has only text keys");
            let unit = serde_json::to_string(&line.unit).expect("it is a text");
            self.count_line(&line, self.text.len() - unit.len() - r#","unit":}"#.len());
            self.text.push('\n');
        }
    }

    /// `lines` are those of one row, and so differ only in their ends.
    pub fn add_csv<'a>(&mut self, lines: impl Iterator<Item = Line<'a>>) {
        let mut shared = None;
        for line in lines {
            match shared.clone() {
                Some(start) => self.text.extend_from_within(start),
                None => {
                    let from = self.text.len();
                    line.write_start(&mut self.text);
                    shared = Some(from..self.text.len());
                }
            }
            line.write_value(&mut self.text);
            self.count_line(&line, self.text.len());
            self.text.push(',');
            field(&mut self.text, line.unit.unwrap_or_default(), false);
            self.text.push('\n');
        }
    }

    fn count_line(&mut self, line: &Line<'_>, value_end: usize) {
        match line.value.as_deref().filter(|_| self.count < SAMPLED_LINES) {
            // A larger one would come back with other digits.
            Some(Value::Int(whole)) if whole.abs() < 1 << 53 => {
                self.first_whole = self.first_whole.or(Some(value_end))
            }
            Some(Value::Int(_)) | None => {}
            Some(_) => self.has_other_values = true,
        }
        self.count += 1;
    }

    /// For the start of a file, which is held back until it [`Self::is_beyond_a_sample`].
    pub fn append(&mut self, later: &Self) {
        self.first_whole = self.first_whole.or(later.first_whole.map(|end| self.text.len() + end));
        let is_first = self.count == 0;
        self.count += later.count;
        self.has_other_values |= later.has_other_values && (is_first || !self.is_beyond_a_sample());
        self.text += &later.text;
    }

    pub fn is_beyond_a_sample(&self) -> bool {
        self.count > SAMPLED_LINES
    }

    /// The start of a file. DuckDB would round every later value if it saw only whole ones here.
    pub fn into_start(mut self) -> String {
        if let Some(end) =
            self.first_whole.filter(|_| self.is_beyond_a_sample() && !self.has_other_values)
        {
            self.text.insert_str(end, ".0");
        }
        self.text
    }
}

impl Line<'_> {
    fn write_start(&self, out: &mut String) {
        let Self { suite, run, date, commit, device, entry, cell, verdict, .. } = *self;
        let texts = [Some(suite), Some(run), Some(date), commit, device, Some(entry), cell];
        for text in texts.into_iter().chain([Some(verdict.as_str())]) {
            field(out, text.unwrap_or_default(), false);
            out.push(',');
        }
    }

    fn write_value(&self, out: &mut String) {
        field(out, self.metric.unwrap_or_default(), false);
        out.push(',');
        match self.value.as_deref() {
            Some(Value::Text(text)) => {
                field(out, text, text.is_empty() || is_numeral(text) || text.parse::<f64>().is_ok())
            }
            Some(Value::Float(float)) => drop(write!(out, "{float:?}")),
            Some(whole) => drop(write!(out, "{whole}")),
            None => {}
        }
    }
}

/// A `'` goes before a text that could be taken for a formula, or that `would_be_misread`.
fn field(out: &mut String, text: &str, would_be_misread: bool) {
    // Some spreadsheets split at a semicolon or a tab, whatever the file's own delimiter.
    let is_quoted =
        text.bytes().any(|byte| matches!(byte, b',' | b'"' | b'\n' | b'\r' | b';' | b'\t'));
    out.extend(is_quoted.then_some('"'));
    out.extend((would_be_misread || text.starts_with(GUARDED)).then_some('\''));
    if is_quoted {
        out.push_str(&text.replace('"', "\"\""));
        out.push('"');
    } else {
        out.push_str(text);
    }
}

/// The text of a field, without its guard.
pub fn text(field: &str) -> &str {
    field.strip_prefix('\'').unwrap_or(field)
}

/// Whether a field is a number in some country's spelling.
pub fn is_numeral(field: &str) -> bool {
    let fits = |c: char| c.is_ascii_digit() || c.is_whitespace() || ".,+-eE".contains(c);
    field.contains(|c: char| c.is_ascii_digit()) && field.chars().all(fits)
}

/// What a field of the column `value` holds.
pub fn value(field: &str) -> Value {
    let digits = field.strip_prefix('-').unwrap_or(field);
    let number = match !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit()) {
        true => {
            field.parse::<u64>().map(Value::from).or(field.parse::<i64>().map(Value::from)).ok()
        }
        false => field.parse().ok().map(Value::Float),
    };
    number.unwrap_or_else(|| text(field).into())
}
