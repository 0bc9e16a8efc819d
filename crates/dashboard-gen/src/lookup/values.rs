//! A suite's values as 32-bit floats in Base64: by run for a comparison, by series for a chart.

use std::ops::Range;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use eval_core::compare::{USUAL_NIGHTS, relative_noise};
use eval_model::{CellHistory, Value, Verdict, names};
use serde::Serialize;

use crate::speed::sign_of;
use crate::suite::SuiteView;

pub(super) const SERIES_PER_FILE: usize = 200;
/// Each value is written twice.
const VALUE_BYTES: usize = 11;
/// A series' neighbouring runs share a cache line, and all runs at once would double the memory.
const RUNS_AT_ONCE: usize = 48;

/// As it is written.
type Float = [u8; 4];

pub(super) struct Series<'a> {
    cell: &'a CellHistory,
    pub(super) metric: &'a str,
    pub(super) past: &'a eval_model::Series,
    /// 1 where more is better, -1 where less is, and otherwise 0.
    pub(super) sign: i8,
    /// NaN is a gap.
    by_month: Vec<f32>,
}

pub(super) struct Table<'a> {
    suite: &'a SuiteView<'a>,
    pub(super) series: Vec<Series<'a>>,
    /// The oldest run that there is room for.
    pub(super) first: usize,
}

/// A file's values, and what else it says.
pub(super) struct Floats {
    pub(super) values: String,
    pub(super) beside: Beside,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum Beside {
    /// Of one run, a [`letter`] for each cell. A month has none.
    Verdicts(Option<String>),
    /// Of some series, one after another, the runs in which each one's cell failed.
    Failed(Vec<Vec<usize>>),
}

impl<'a> Table<'a> {
    pub(super) fn of(suite: &'a SuiteView<'a>, most_bytes: usize) -> Self {
        let cells = suite.history.cells();
        let count: usize = cells.values().map(|cell| cell.series.len()).sum();
        let room = (most_bytes / (1 + cells.len() + count * VALUE_BYTES)).max(2);
        let first = suite.runs.len().saturating_sub(room);
        let series = cells.iter().flat_map(|(key, cell)| {
            cell.series.iter().map(move |(metric, past)| {
                let medians = suite.long_view.medians(key, metric, past);
                let by_month = medians.into_iter().map(|median| median as f32).collect();
                let sign = sign_of(&suite.settings.thresholds, key, metric, past).unwrap_or(0.0);
                Series { cell, metric, past, sign: sign as i8, by_month }
            })
        });
        Self { suite, series: series.collect(), first }
    }

    fn kept(&self) -> Range<usize> {
        self.first..self.suite.runs.len()
    }

    pub(super) fn runs(&self) -> impl Iterator<Item = (usize, Floats)> {
        let jobs: Vec<_> = self.suite.history.cells().values().filter(|cell| cell.is_job).collect();
        let columns = self.kept().step_by(RUNS_AT_ONCE).flat_map(|start| {
            let runs = start..self.kept().end.min(start + RUNS_AT_ONCE);
            let mut columns = vec![vec![[0; 4]; self.series.len()]; runs.len()];
            let mut values = Vec::new();
            for (at, series) in self.series.iter().enumerate() {
                values.clear();
                add_by_run(&mut values, series.past, runs.clone());
                columns.iter_mut().zip(&values).for_each(|(column, value)| column[at] = *value);
            }
            runs.zip(columns)
        });
        columns.map(move |(run, values)| {
            let beside = Beside::Verdicts(Some(self.verdicts(run, &jobs)));
            (run, Floats { values: encode(values), beside })
        })
    }

    fn verdicts(&self, run: usize, jobs: &[&CellHistory]) -> String {
        let (history, summary) = (self.suite.history, &self.suite.runs[run]);
        let is_whole = summary.is_sound() && jobs.iter().all(|job| job.verdict(run).is_none());
        let is_absent = |key| is_whole || (summary.is_decisive && history.proves_absence(key, run));
        history.cells().iter().map(|(key, cell)| letter(cell, run, || is_absent(key))).collect()
    }

    pub(super) fn months(&self) -> impl Iterator<Item = Floats> {
        let values = |month: usize| {
            encode(self.series.iter().map(|it| it.by_month[month].to_le_bytes()).collect())
        };
        let months = 0..self.suite.long_view.months().count();
        months.map(move |month| Floats { values: values(month), beside: Beside::Verdicts(None) })
    }

    pub(super) fn rows(&self) -> impl Iterator<Item = Floats> {
        let failed = |series: &Series<'_>| {
            self.kept().filter(|&run| series.cell.verdict(run) == Some(Verdict::Fail)).collect()
        };
        self.series.chunks(SERIES_PER_FILE).map(move |some| {
            let mut values = Vec::with_capacity(some.len() * self.kept().len());
            for series in some {
                add_by_run(&mut values, series.past, self.kept());
                values.extend(series.by_month.iter().map(|median| median.to_le_bytes()));
            }
            let of_cell = |own: &[Series<'_>]| vec![failed(&own[0]); own.len()];
            let failed = some.chunk_by(|a, b| std::ptr::eq(a.cell, b.cell)).flat_map(of_cell);
            Floats { values: encode(values), beside: Beside::Failed(failed.collect()) }
        })
    }

    /// For each series, how far a night strays on today's device, as a share of its level.
    pub(super) fn noise(&self) -> String {
        let runs = self.suite.runs;
        let today = runs.iter().rfind(|run| run.is_measured_night()).map(|it| &it.conditions);
        let is_alike = |&run: &usize| {
            runs[run].scheduled
                && today.is_some_and(|it| it.changes(&runs[run].conditions).is_empty())
        };
        let nights: Vec<_> = (0..runs.len()).filter(is_alike).collect();
        let noise = |series: &Series<'_>| {
            let newest_first = nights.iter().rev().filter_map(|&run| series.past.number(run));
            let mut values = Vec::with_capacity(USUAL_NIGHTS);
            values.extend(newest_first.take(USUAL_NIGHTS));
            values.reverse();
            relative_noise(&values).map_or(f32::NAN, |noise| noise as f32).to_le_bytes()
        };
        encode(self.series.iter().map(noise).collect())
    }
}

/// A checksum or a text stands as a number that is the same wherever it is the same.
fn add_by_run(values: &mut Vec<Float>, series: &eval_model::Series, runs: Range<usize>) {
    if !series.is_exact() {
        return values.extend(series.numbers(runs).map(|number| (number as f32).to_le_bytes()));
    }
    let mut known: Option<(Value, f32)> = None;
    let mut stand_in = move |value: Value| {
        known.take_if(|(last, _)| !last.matches(&value));
        let digest = |value: Value| {
            let digest = names::digest(value.to_string().as_bytes());
            (value, u32::from_str_radix(&digest[..6], 16).unwrap_or_default() as f32)
        };
        known.get_or_insert_with(|| digest(value)).1
    };
    values.extend(runs.map(|run| series.value(run).map_or(f32::NAN, &mut stand_in).to_le_bytes()));
}

/// Passed, failed, skipped, recorded, excused, not run; `j` for a job that has no row of its own,
/// and `-` for a cell that the run lacks.
fn letter(cell: &CellHistory, run: usize, is_absent: impl Fn() -> bool) -> char {
    match cell.verdict(run) {
        Some(_) if cell.excuse(run).is_some() => 'e',
        Some(Verdict::Pass) => 'p',
        Some(Verdict::Fail) => 'f',
        Some(Verdict::Skip) => 's',
        Some(Verdict::Record) => 'r',
        None if !is_absent() => 'n',
        None if cell.is_job => 'j',
        None => '-',
    }
}

fn encode(values: Vec<Float>) -> String {
    STANDARD.encode(values.as_flattened())
}
