//! Are we getting faster? A suite's one line, and how far it has come since each tag.

use eval_core::compare::USUAL_MOVE;
use eval_model::numbers;

use super::month;
use crate::chart::{Plot, Timeline};
use crate::html::{Html, html};
use crate::suite::At;
use crate::view::{Block, Chart, Column, Page, Section};
use crate::words;

pub(super) const COLUMNS: [Column<'static>; 3] =
    [("Since", ""), ("Speed", ""), ("Cell by cell", "num")];
const TAGS: usize = 5;

/// An earlier point of the line, and the newest as a share of it.
struct Since {
    label: String,
    /// As `/compare/` knows it.
    name: String,
    ratio: f64,
}

pub(super) fn add_section(page: &mut Page, suite: &At<'_>) {
    let speed = &suite.speed;
    let mut chart = |title: &str, values: &[f64], timeline: std::sync::Arc<Timeline>| {
        let mut points = values.iter().filter(|value| !value.is_nan());
        let newest = *points.next_back().filter(|_| points.next().is_some())?;
        let plot = Plot { values: values.to_vec(), is_mean: true, ..Plot::default() };
        let svg = timeline.draw(&plot, title)?;
        page.timelines.push(timeline);
        let (title, value) = (Html::text(title), Html::text(numbers::significant(newest, 4)));
        Some(Chart { title, value, svg, note: Html::text("higher is faster"), ..Chart::default() })
    };
    let by_run = chart("Speed", &speed.by_run[suite.first_charted()..], suite.timeline());
    let by_run = by_run.map(|it| Chart { source: Chart::source(suite.name(), "", "speed"), ..it });
    let by_month = chart("Speed by month", &speed.by_month, suite.timeline_of_months());
    let charts: Vec<_> = by_run.into_iter().chain(by_month).collect();
    if charts.is_empty() {
        return;
    }
    let about = html!("the geometric mean of {} series of times and rates", speed.series);
    let table = Block::table("Speed", &COLUMNS, rows(suite), TAGS + 1, |row| row);
    let note = "The line counts each cell while it ran, and no change of device. A comparison sets the two ends side by side.";
    let blocks = [Block::Charts(charts), table, Block::note(note)];
    page.add(Section::new("speed", "Are we getting faster?", blocks).with_aside(about));
}

pub(super) fn rows(suite: &At<'_>) -> impl Iterator<Item = [Html; 3]> {
    let noise = suite.speed.noise;
    earlier(suite).into_iter().map(move |since| {
        let link = link(suite, &since, Html::text("Compare"));
        [Html::text(&since.label), in_words(since.ratio, noise), link]
    })
}

/// Since the newest tag, or else over the last month. Nothing while the line is too short to weigh.
pub(super) fn in_one_line(suite: &At<'_>) -> Option<Html> {
    let (since, noise) = (earlier(suite).into_iter().next()?, suite.speed.noise?);
    let link = link(suite, &since, Html::text(&since.label));
    Some(html!("since {}: {}", link, in_words(since.ratio, Some(noise))))
}

fn link(suite: &At<'_>, since: &Since, label: Html) -> Html {
    suite.compare_link([&since.name, "latest"], label)
}

/// "7% slower" takes 7% longer. Only a change beyond the line's noise gets a colour.
fn in_words(ratio: f64, noise: Option<f64>) -> Html {
    let (class, word) = if ratio > 1.0 { ("better", "faster") } else { ("worse", "slower") };
    let size = match ratio.max(1.0 / ratio) {
        ..1.0005 => return Html::text("no change in speed"),
        times @ ..2.0 => format!("{:.1}% {word}", (times - 1.0) * 100.0),
        times => format!("{times:.2} times {word}"),
    };
    match noise.map(|noise| ratio.ln().abs() > USUAL_MOVE * noise) {
        Some(true) => html!("<span class=\"{}\">{}</span>", class, size),
        Some(false) => html!("{} (within noise)", size),
        None => Html::text(size),
    }
}

/// The newest tags, and then the first of the last 30 nights.
fn earlier(suite: &At<'_>) -> Vec<Since> {
    let (by_run, by_month) = (&suite.speed.by_run, &suite.speed.by_month);
    let nights: Vec<_> = (0..by_run.len()).filter(|&run| !by_run[run].is_nan()).collect();
    let Some((&last, before)) = nights.split_last() else { return Vec::new() };
    let tags = suite.tags.iter().rev().filter_map(|tag| {
        let ratio = match (tag.run, tag.month) {
            (Some(run), _) => by_run[last] / by_run[*before.iter().find(|&&night| night >= run)?],
            (None, month) => by_run[last] / by_month[month.filter(|it| it + 1 < by_month.len())?],
        };
        let stand_in = match tag.run {
            _ if tag.is_exact => "",
            Some(_) => "the run after ",
            None => "the month of ",
        };
        let (label, name) = (stand_in.to_owned() + &words::clip(tag.name, 60), tag.name.to_owned());
        ratio.is_finite().then_some(Since { label, name, ratio })
    });
    let month = before.get(nights.len().saturating_sub(month::NIGHTS)).map(|&first| {
        let run = &suite.runs[first].run;
        Since { label: run.date(), name: run.id.clone(), ratio: by_run[last] / by_run[first] }
    });
    tags.take(TAGS).chain(month).collect()
}
