//! The metrics of one cell: a chart for each that has a trend, and a table of the rest.

use std::collections::HashMap;

use eval_model::{
    Better, CellHistory, Check, Finding, Policy, Row, Series, Shape, Shift, Verdict, names,
};

use super::{cells, changes};
use crate::chart::{Plot, Slot, Step, Timeline};
use crate::html::{Html, html};
use crate::layout::{CHARTED_RUNS, has_trend};
use crate::suite::At;
use crate::view::{Block, Chart, Table};
use crate::words;

const LISTED_METRICS: usize = 200;

/// A suite whose charts are on a page.
pub(super) struct Source<'a> {
    pub(super) suite: At<'a>,
    pub(super) timeline: Timeline,
    /// The run in the first slot.
    first: usize,
}

impl<'a> Source<'a> {
    pub(super) fn new(suite: At<'a>) -> Self {
        let first = suite.runs.len().saturating_sub(CHARTED_RUNS);
        let slot = |run: usize| {
            let (summary, changes) = (&suite.runs[run], suite.toolchain_changes(run));
            let told: String =
                changes.iter().map(|it| format!(", {} {}", it.name, it.after)).collect();
            let date = summary.run.date();
            let doubt =
                if summary.disturbed.jobs().is_empty() { "" } else { ", a GPU was disturbed" };
            let manual = if summary.scheduled { "" } else { ", manual" };
            Slot {
                title: format!("{date}{manual}{doubt}{}", words::clip(&told, 80)),
                href: Some(suite.run_href(run)),
                manual: !summary.scheduled,
                toolchain_changed: !changes.is_empty(),
                date,
            }
        };
        let slots: Vec<_> = (first..suite.runs.len()).map(slot).collect();
        let timeline = Timeline::new(format!("runs-{}", names::slug(suite.name())), &slots);
        Self { timeline, first, suite }
    }

    fn cell<'s>(&'s self, key: &'s str) -> Option<Measured<'s>> {
        let mut shifts: HashMap<_, Vec<_>> = HashMap::new();
        for &(finding, shift) in self.suite.shifts_of(key) {
            shifts.entry(shift.metric.as_str()).or_default().push((finding, shift));
        }
        let past = self.suite.history.cells().get(key)?;
        Some(Measured { source: self, key, past, row: self.suite.rows.get(key).copied(), shifts })
    }
}

/// One cell in one suite.
struct Measured<'a> {
    source: &'a Source<'a>,
    key: &'a str,
    past: &'a CellHistory,
    row: Option<&'a Row>,
    shifts: HashMap<&'a str, Vec<(&'a Finding, &'a Shift)>>,
}

/// Each of at most `most` charts is followed by the same metric in the other `sources`.
pub(super) fn blocks(sources: &[Source<'_>], key: &str, most: usize) -> Vec<Block> {
    let devices: Vec<_> = sources.iter().filter_map(|source| source.cell(key)).collect();
    let Some(own) = devices.first() else { return Vec::new() };
    let mut metrics: Vec<_> =
        own.past.series.iter().map(|(name, series)| (name.as_str(), series)).collect();
    metrics.sort_by_key(|(name, series)| {
        (!own.shifts.contains_key(name), own.check(name).is_none(), series.better.is_none())
    });
    let (mut charts, mut listed, mut drawn) = (Vec::new(), Vec::new(), 0);
    for (name, series) in metrics {
        let side_by_side = devices.len() > 1;
        let beside = devices
            .iter()
            .filter(|_| drawn < most && has_trend(series, own.source.suite.runs.len()));
        let row: Vec<_> = beside.filter_map(|device| device.chart(name, side_by_side)).collect();
        if row.is_empty() {
            listed.push((name, series));
            continue;
        }
        drawn += 1;
        match charts.last_mut() {
            Some(Block::Charts(all)) if !side_by_side => all.extend(row),
            _ => charts.push(Block::Charts(row)),
        }
    }
    charts.push(table(&devices, listed));
    charts
}

fn table(devices: &[Measured<'_>], metrics: Vec<(&str, &Series)>) -> Block {
    let own = &devices[0];
    let values = devices.iter().map(|device| {
        (if devices.len() > 1 { device.source.suite.name() } else { "Value" }, "num")
    });
    let mut columns = vec![("Metric", "")];
    columns.extend(values);
    columns.extend([("Bound", "num wide"), ("Headroom", "num"), ("History", "num wide")]);
    Table::of("Metrics without a chart", &columns, metrics, LISTED_METRICS, |(name, series)| {
        let check = own.check(name);
        let mut row = vec![words::clipped(name, 100)];
        row.extend(devices.iter().map(|device| device.newest(name)));
        row.push(
            check.map(|check| cells::bound(check, series.unit.as_deref())).unwrap_or_default(),
        );
        row.extend([check.map(cells::meter).unwrap_or_default(), own.steadiness(series)]);
        row
    })
}

impl Measured<'_> {
    fn check(&self, metric: &str) -> Option<&Check> {
        self.row?.checks.iter().find(|check| check.metric == metric)
    }

    fn runs(&self) -> std::ops::Range<usize> {
        self.source.first..self.source.suite.runs.len()
    }

    /// The newest value, with its date if the newest results lack it.
    fn newest(&self, metric: &str) -> Html {
        let Some(series) = self.past.series.get(metric) else { return Html::default() };
        let unit = series.unit.as_deref();
        if let Some(tonight) = self.row.and_then(|row| row.metrics.get(metric)) {
            return cells::value(&tonight.value, unit, series.is_exact());
        }
        let Some((run, value)) = self.runs().rev().find_map(|run| Some((run, series.value(run)?)))
        else {
            return Html::default();
        };
        let date = words::day(&self.source.suite.runs[run].run.date());
        let value = cells::value(&value, unit, series.is_exact());
        html!("{} {}", value, words::quiet(format!("on {date}")))
    }

    /// Since when a checksum or a constant has had its value.
    fn steadiness(&self, series: &Series) -> Html {
        let mut values =
            self.runs().rev().filter_map(|run| Some((run, series.value(run)?))).peekable();
        let Some((mut since, newest)) = values.next().filter(|_| values.peek().is_some()) else {
            return Html::default();
        };
        for (run, value) in values {
            if !value.matches(&newest) {
                let before = cells::value(&value, series.unit.as_deref(), series.is_exact());
                return html!("{} until {}", before, self.source.suite.run_link(since));
            }
            since = run;
        }
        words::quiet("unchanged")
    }

    fn chart(&self, metric: &str, names_device: bool) -> Option<Chart> {
        let (suite, series) = (&self.source.suite, self.past.series.get(metric)?);
        let (name, check) = (words::clip(metric, 100), self.check(metric));
        let plot = self.plot(metric, series);
        let unit = series.unit.as_deref().map(|unit| format!(" in {}", words::clip(unit, 30)));
        let label = format!("{name}{} over {} runs", unit.unwrap_or_default(), plot.values.len());
        let svg = self.source.timeline.draw(&plot, &label)?;
        let direction = words::direction(series.better);
        let bound = check.map(|check| {
            html!("bound {} {}", cells::bound(check, series.unit.as_deref()), cells::meter(check))
        });
        let shifts = self.shifts.get(metric).into_iter().flatten();
        let shifts = shifts.take(2).map(|(finding, shift)| {
            let shape = match finding.shape {
                Shape::Drift => "drift from",
                Shape::Alternation => "two levels from",
                _ => "step on",
            };
            let movement = words::movement(shift.percent, shift.kind);
            html!("{} {} {}", shape, suite.ref_link(&finding.first_bad), movement)
        });
        let device =
            names_device.then(|| suite.runs.last()?.conditions.device.as_deref().map(words::name));
        let device = device.map(|device| {
            html!(" {} {}", words::tag(suite.name()), words::quiet(device.unwrap_or_default()))
        });
        let doubt = suite.runs.last().and_then(|run| run.disturbed.cell(self.key));
        let doubt = doubt.filter(|_| can_be_disturbed(series));
        let notes = shifts.chain(doubt.map(changes::disturbed)).chain(bound);
        let note = words::dotted(notes.chain([Html::text(direction)]));
        Some(Chart { title: html!("{}{}", name, device), value: self.newest(metric), svg, note })
    }

    fn plot(&self, metric: &str, series: &Series) -> Plot {
        let first = self.source.first;
        let has_spread = self.runs().any(|run| series.spread(run).is_some());
        let bound = self.check(metric).filter(|check| check.policy != Policy::Equal);
        let step = |&(finding, shift): &(&Finding, &Shift)| {
            (finding.shape != Shape::Alternation).then_some(())?;
            let slot = |run| self.source.suite.position_of(run)?.checked_sub(first);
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
        let is_disturbed = |&run: &usize| {
            can_be_disturbed(series)
                && self.source.suite.runs[run].disturbed.cell(self.key).is_some()
        };
        Plot {
            disturbed: self.runs().filter(is_disturbed).map(|run| run - first).collect(),
            values: self.runs().map(|run| series.number(run).unwrap_or(f64::NAN)).collect(),
            spreads: spread_runs.map(|run| series.spread(run).unwrap_or_default()).collect(),
            failed: failed.map(|run| run - first).collect(),
            bound: bound
                .and_then(|check| Some((check.policy.as_str(), check.bound.as_ref()?.as_f64()?))),
            steps: self.shifts.get(metric).into_iter().flatten().filter_map(step).collect(),
            is_percentage: false,
        }
    }
}

/// A busy GPU explains a time or a rate, but not a loss or a checksum.
fn can_be_disturbed(series: &Series) -> bool {
    matches!(series.better, Some(Better::Lower | Better::Higher))
}

pub(super) fn legend() -> Block {
    let dot = |class| html!("<path class=\"{}\" d=\"M11 6v0\"/>", class);
    let keys = [
        (html!("<path class=\"bound\" d=\"M0 6h22\"/>"), "bound"),
        (html!("<path class=\"spread\" d=\"M11 0v12\"/>"), "spread in a run"),
        (html!("<path class=\"step\" d=\"M0 10h9l4-8h9\"/>"), "lasting change"),
        (html!("<path class=\"tool\" d=\"M11 0v12\"/>"), "toolchain or machine changed"),
        (html!("{}{}", dot("ring"), dot("hole")), "manual run"),
        (html!("{}{}", dot("halo"), dot("dot")), "GPU disturbed"),
        (dot("bad"), "cell failed"),
    ];
    let keys = keys.map(|(shape, word)| {
        let picture = html!("<svg viewBox=\"0 0 22 12\" aria-hidden=\"true\">{}</svg>", shape);
        html!("<span>{}{}</span>", picture, word)
    });
    let keys = Html::join(keys, "");
    Block::Note(html!("<span class=\"legend\">{}<span>A point opens its run.</span></span>", keys))
}
