//! What a workload says of a run, in a form that both Markdown and HTML can show.
//!
//! Every text here is inert: the renderers escape it. It is also clipped, so none can swell a page.

use eval_model::details::Detail;
use eval_model::words::clip;
use eval_model::{Comparison, Counts, Finding, JobReport, Record, Row};

/// A run, with what its history says of it, where that is known.
#[derive(Debug, Clone, Copy)]
pub struct Run<'a> {
    pub record: &'a Record,
    pub changed: Option<&'a Comparison>,
    pub findings: &'a [Finding],
}

/// A block of a summary. One that is empty is not shown.
#[derive(Debug, Clone)]
pub enum Part<'a> {
    Heading(Piece<'a>),
    Note(Piece<'a>),
    /// The few numbers that matter most, each with its label.
    Figures(Vec<(String, Piece<'a>)>),
    Facts(Vec<(&'static str, Piece<'a>)>),
    Table(Table<'a>),
}

/// A column that is empty in every row is not shown.
#[derive(Debug, Clone)]
pub struct Table<'a> {
    /// It is seen only when folded, so the columns must say what the table lists.
    pub title: &'static str,
    pub columns: Vec<(&'static str, Column)>,
    /// Worst first.
    pub rows: Vec<Vec<Piece<'a>>>,
    /// How many rows a page shows.
    pub most: usize,
    /// Whether it is closed until the reader opens it.
    pub is_folded: bool,
}

/// A minor column is left out on a narrow screen.
#[derive(Debug, Clone, Copy)]
pub enum Column {
    Plain,
    Tight,
    Number,
    Minor,
    MinorNumber,
}

impl<'a> Part<'a> {
    pub fn table<const N: usize>(
        title: &'static str,
        columns: [(&'static str, Column); N],
        rows: impl IntoIterator<Item = [Piece<'a>; N]>,
        most: usize,
    ) -> Self {
        let rows = rows.into_iter().map(Vec::from).collect();
        Self::Table(Table { title, columns: columns.into(), rows, most, is_folded: false })
    }

    #[must_use]
    pub fn folded(self) -> Self {
        match self {
            Self::Table(table) => Self::Table(Table { is_folded: true, ..table }),
            other => other,
        }
    }
}

/// A value within a part.
#[derive(Debug, Clone)]
pub enum Piece<'a> {
    Text(String),
    Code(String),
    Quiet(String),
    Badge(Tone, String),
    /// On a page, it leads to the cell with this key.
    Link(String, Box<Self>),
    Verdict(&'a Row),
    /// How several cells did.
    Verdicts(Counts),
    /// A row's kept files.
    Files(&'a Row),
    /// Side by side.
    Words(Vec<Self>),
    /// One below the other.
    Lines(Vec<Self>),
    /// With commas. Only the first few are shown.
    List(Vec<Self>),
}

/// Worst first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tone {
    Failing,
    Regressed,
    Flaky,
    Partial,
    Passing,
    Skipped,
    Unknown,
}

impl Piece<'_> {
    pub const NONE: Self = Self::Text(String::new());

    pub fn text(text: impl ToString) -> Self {
        Self::Text(clip(&text.to_string(), 200))
    }

    pub fn code(name: &str) -> Self {
        Self::Code(clip(name, 200))
    }

    pub fn quiet(text: &str) -> Self {
        Self::Quiet(clip(text, 200))
    }

    /// A text that is worth reading to its end, such as a finding.
    pub fn message(text: &str) -> Self {
        Self::Text(clip(text, 500))
    }

    /// A row's key, which leads to its cell.
    pub fn cell(row: &Row) -> Self {
        Self::code(&row.key()).leading_to(Some(row))
    }

    #[must_use]
    pub fn leading_to(self, row: Option<&Row>) -> Self {
        match row {
            Some(row) => Self::Link(row.key(), Box::new(self)),
            None => self,
        }
    }
}

/// The jobs that have this detail.
pub fn jobs_with<T: Detail>(record: &Record) -> impl Iterator<Item = (&JobReport, T)> {
    record.jobs.iter().filter_map(|job| Some((job, T::read(&job.details)?)))
}

/// The rows that have this detail.
pub fn rows_with<T: Detail>(record: &Record) -> impl Iterator<Item = (&Row, T)> {
    record.rows.iter().filter_map(|row| Some((row, T::read(&row.details)?)))
}
