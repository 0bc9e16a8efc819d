//! A workload's cells over all their years, a point a month.

use eval_model::summary::Basis;
use eval_model::{Series, names};

use super::paging::{pager, suite_page};
use crate::chart::{Plot, Slot, Timeline};
use crate::html::{Html, html};
use crate::layout::{Sheet, Shown, Workload, has_trend};
use crate::suite::{At, SuiteView};
use crate::view::{Block, Chart, Page, Section};
use crate::words;

fn file_of(sheet: &Sheet) -> String {
    format!("long-{}", sheet.file)
}

/// Whether a page of a workload has a long view.
pub(super) fn exists(suite: &SuiteView<'_>, workload: &Workload) -> bool {
    let has_charts = |sheet: &Sheet| sheet.cells.iter().any(|shown| shown.charts > 0);
    !suite.long_view.is_empty() && workload.pages.iter().any(has_charts)
}

pub(super) fn link(suite: &At<'_>, workload: &Workload, number: usize) -> Option<Html> {
    let (first, _) = suite.long_view.months().next().filter(|_| exists(suite, workload))?;
    let label = format!("long view, since {}", words::month(&first.to_string()));
    Some(suite.link(&file_of(&workload.pages[number]), label))
}

pub(super) fn page(suite: &At<'_>, workload: &Workload, number: usize) -> Page {
    let (sheet, name) = (&workload.pages[number], words::name(&workload.name));
    let mut page = suite_page(suite, &file_of(sheet), format!("{name}: the long view"));
    page.lede = html!(
        "Each point is the median of a month's scheduled runs. An upright line marks a new device, power mode or method. {}",
        suite.link(&sheet.file, "Recent runs")
    );
    let timeline = Timeline::new("months".to_owned(), &slots(suite));
    let pager = || pager(number, workload.pages.len(), |number| file_of(&workload.pages[number]));
    page.contents = sheet.cells.len() > 2;
    page.section("key", "", [pager()]);
    sheet.cells.iter().for_each(|shown| page.add(cell(suite, &timeline, shown)));
    page.section("pages", "", [pager()]);
    page.timelines = vec![timeline.shapes];
    page
}

fn slots(suite: &At<'_>) -> Vec<Slot> {
    let months: Vec<_> = suite.long_view.months().collect();
    let slot = |at: usize| {
        let (month, Basis { runs, conditions }) = months[at];
        let (date, earlier) = (month.to_string(), &months[at.saturating_sub(1)].1.conditions);
        let changed =
            conditions.iter().zip(earlier).filter(|(now, then)| then.is_some() && now != then);
        let told: String =
            changed.filter_map(|(now, _)| Some(format!(", {}", now.as_ref()?))).collect();
        let runs = eval_model::numbers::count(*runs, "run");
        let title = format!("{}, {runs}{}", words::month(&date), words::clip(&told, 80));
        Slot { title, toolchain_changed: !told.is_empty(), date, ..Slot::default() }
    };
    (0..months.len()).map(slot).collect()
}

fn cell(suite: &At<'_>, timeline: &Timeline, shown: &Shown) -> Section {
    let (key, past) = suite.cell(shown.position);
    let chart = |(metric, series): (&String, &Series)| {
        let (name, values) =
            (words::clip(metric, 100), suite.long_view.medians(key, metric, series));
        let newest = *values.iter().rfind(|value| !value.is_nan())?;
        let label = format!("{name} over {} months", values.len());
        let svg = timeline.draw(&Plot { values, ..Plot::default() }, &label)?;
        let value = Html::text(words::amount(newest, series.unit.as_deref()));
        Some(Chart {
            title: Html::text(name),
            value,
            svg,
            note: Html::text(words::direction(series.better)),
        })
    };
    let trends = past.series.iter().filter(|(_, series)| has_trend(series, suite.runs.len()));
    let charts = Block::Charts(trends.filter_map(chart).take(shown.charts).collect());
    Section::new(
        &shown.anchor,
        words::name(names::split_key(key).1.unwrap_or("The whole job")),
        [charts],
    )
}
