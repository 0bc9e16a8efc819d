//! One cell in one suite: its newest values, and the charts of its metrics.

use std::collections::HashMap;
use std::ops::Range;

use eval_model::{Better, CellHistory, Check, Finding, Policy, Row, Series, Shape, Shift, Verdict};

use super::cells;
use crate::chart::{Plot, Step, Timeline};
use crate::html::{Html, html};
use crate::layout::has_trend;
use crate::suite::At;
use crate::view::Chart;
use crate::words;

/// How many runs before a lasting change its small chart starts.
const LEAD_IN: usize = 20;

pub(super) struct Measured<'a> {
    pub(super) suite: &'a At<'a>,
    pub(super) position: usize,
    pub(super) key: &'a str,
    pub(super) past: &'a CellHistory,
    pub(super) row: Option<&'a Row>,
    shifts: HashMap<&'a str, Vec<(&'a Finding, &'a Shift)>>,
}

impl<'a> Measured<'a> {
    pub(super) fn at(suite: &'a At<'a>, position: usize) -> Self {
        let (key, past) = suite.cell(position);
        let mut shifts: HashMap<_, Vec<_>> = HashMap::new();
        for &(finding, shift) in suite.shifts_of(key) {
            shifts.entry(shift.metric.as_str()).or_default().push((finding, shift));
        }
        Self { suite, position, key, past, row: suite.rows.get(key).copied(), shifts }
    }

    pub(super) fn named(suite: &'a At<'a>, key: &str) -> Option<Self> {
        Some(Self::at(suite, suite.position_of_cell(key)?))
    }

    /// With no other finding's steps on its charts.
    pub(super) fn only(mut self, finding: &Finding) -> Self {
        self.shifts.values_mut().for_each(|shifts| shifts.retain(|(its, _)| its.id == finding.id));
        self
    }

    /// The most telling first: those that moved, have a bound, or have a direction.
    pub(super) fn metrics(&self) -> Vec<(&'a str, &'a Series)> {
        let mut metrics: Vec<_> =
            self.past.series.iter().map(|(name, series)| (name.as_str(), series)).collect();
        metrics.sort_by_cached_key(|(name, series)| {
            let is_unbound = self.check(name).is_none();
            (!self.shifts.contains_key(name), series.is_exact(), is_unbound, !is_directed(series))
        });
        metrics
    }

    /// Those of [`Self::metrics`] that are worth a chart, as far as the site has room.
    pub(super) fn trends(&self) -> impl Iterator<Item = &'a str> {
        let runs = self.suite.runs.len();
        let trends = self.metrics().into_iter().filter(move |(_, it)| has_trend(it, runs));
        trends.map(|(name, _)| name).take(self.suite.layout.charts(self.position))
    }

    pub(super) fn check(&self, metric: &str) -> Option<&'a Check> {
        self.row?.checks.iter().find(|check| check.metric == metric)
    }

    fn runs(&self) -> Range<usize> {
        self.suite.first_charted()..self.suite.runs.len()
    }

    /// The newest value, with its date unless it is current.
    pub(super) fn newest(&self, metric: &str) -> Html {
        let Some(series) = self.past.series.get(metric) else { return Html::default() };
        let dated =
            |value: Html, run: usize| html!("{} {}", value, words::on_day(self.suite.date(run)));
        let tonight = self.row.and_then(|row| row.metrics.get(metric)).zip(self.suite.measured);
        if let Some((tonight, (run, _))) = tonight {
            let unit = tonight.unit.as_deref().or(series.unit.as_deref());
            let value = cells::value(&tonight.value, unit, series.is_exact());
            return if self.suite.is_old() { dated(value, run) } else { value };
        }
        let last = (0..self.suite.runs.len()).rev().find_map(|run| Some((run, series.value(run)?)));
        last.map(|(run, it)| {
            dated(cells::value(&it, series.unit.as_deref(), series.is_exact()), run)
        })
        .unwrap_or_default()
    }

    /// The value that a checksum or a constant had before today's, and its last run.
    pub(super) fn steadiness(&self, series: &Series) -> Html {
        let mut values =
            self.runs().rev().filter_map(|run| Some((run, series.value(run)?))).peekable();
        let Some((_, newest)) = values.next().filter(|_| values.peek().is_some()) else {
            return Html::default();
        };
        let Some((run, before)) = values.find(|(_, value)| !value.matches(&newest)) else {
            return words::quiet("unchanged");
        };
        let before = cells::value(&before, series.unit.as_deref(), series.is_exact());
        html!("{} until {}", before, self.suite.run_link(run))
    }

    /// `about` tells it from the page's other charts of that metric.
    pub(super) fn chart(&self, metric: &str, timeline: &Timeline, about: Html) -> Option<Chart> {
        let (suite, series) = (self.suite, self.past.series.get(metric)?);
        let (name, plot) = (words::clip(metric, 100), self.plot(metric, series));
        let unit = series.unit.as_deref().map(|unit| format!(" in {}", words::clip(unit, 30)));
        let label = format!("{name}{} over {} runs", unit.unwrap_or_default(), plot.values.len());
        let svg = timeline.draw(&plot, &label)?;
        let bound = self.check(metric).map(|check| {
            html!("bound {} {}", cells::bound(check, series.unit.as_deref()), cells::meter(check))
        });
        let shifts = self.shifts.get(metric).into_iter().flatten();
        let shifts = shifts.take(2).map(|(finding, shift)| {
            let movement = words::movement(shift.percent, shift.kind);
            html!("{} {}", suite.finding_link(finding, words::onset(finding)), movement)
        });
        let doubt = suite.runs.last().and_then(|run| run.disturbed.cell(self.key));
        let doubt = doubt.filter(|_| is_directed(series));
        let notes = shifts.chain(doubt.map(words::disturbed)).chain(bound);
        Some(Chart {
            source: Chart::source(suite.name(), self.key, metric),
            title: Html::join([about, Html::text(name)], " "),
            value: self.newest(metric),
            svg,
            note: words::dotted(notes.chain([Html::text(words::direction(series.better))])),
        })
    }

    /// A point a month.
    pub(super) fn long_chart(&self, metric: &str, about: Html) -> Option<Chart> {
        let series = self.past.series.get(metric)?;
        let (name, values) =
            (words::clip(metric, 100), self.suite.long_view.medians(self.key, metric, series));
        let newest = *values.iter().rfind(|value| !value.is_nan())?;
        let label = format!("{name} over {} months", values.len());
        let plot = Plot { values, ..Plot::default() };
        Some(Chart {
            title: Html::join([about, Html::text(name)], " "),
            value: Html::text(words::amount(newest, series.unit.as_deref())),
            svg: self.suite.timeline_of_months().draw(&plot, &label)?,
            note: Html::text(words::direction(series.better)),
            ..Chart::default()
        })
    }

    /// From a little before the finding until today. None if that is before the charted runs.
    pub(super) fn small_chart(&self, metric: &str, finding: &Finding) -> Option<Html> {
        let plot = self.plot(metric, self.past.series.get(metric)?);
        let first = self.suite.slot_of(&finding.last_good)?.saturating_sub(LEAD_IN);
        let label = format!("{} around the change", words::clip(metric, 100));
        self.suite.bare_timeline().draw_small(&plot, first, &label)
    }

    fn plot(&self, metric: &str, series: &Series) -> Plot {
        let first = self.runs().start;
        let has_spread =
            series.has_spreads() && self.runs().any(|run| series.spread(run).is_some());
        let bound = self.check(metric).filter(|check| check.policy != Policy::Equal);
        let step = |&(finding, shift): &(&Finding, &Shift)| {
            (finding.shape != Shape::Alternation).then_some(())?;
            let slot = |run| self.suite.slot_of(run);
            let reached = if finding.shape == Shape::Drift {
                self.runs().len() - 1
            } else {
                slot(&finding.first_bad)?
            };
            let from = (slot(&finding.last_good)?, shift.before);
            Some(Step { from, to: (reached, shift.after) })
        };
        let spread_runs = self.runs().take_while(|_| has_spread);
        let failed = self.runs().filter(|&run| self.past.verdict(run) == Some(Verdict::Fail));
        // A busy GPU explains a time or a rate, but not a loss or a checksum.
        let disturbed = self.suite.disturbed.iter().filter(|_| is_directed(series));
        let disturbed =
            disturbed.filter(|&&run| self.suite.runs[run].disturbed.cell(self.key).is_some());
        Plot {
            disturbed: disturbed.filter_map(|run| run.checked_sub(first)).collect(),
            values: series.numbers(self.runs()).collect(),
            spreads: spread_runs.map(|run| series.spread(run).unwrap_or_default()).collect(),
            failed: failed.map(|run| run - first).collect(),
            bound: bound
                .and_then(|check| Some((check.policy.as_str(), check.bound.as_ref()?.as_f64()?))),
            steps: self.shifts.get(metric).into_iter().flatten().filter_map(step).collect(),
            ..Plot::default()
        }
    }
}

fn is_directed(series: &Series) -> bool {
    matches!(series.better, Some(Better::Lower | Better::Higher))
}
