//! One cell's metrics on each device of its area, side by side: as charts, and as a table.

use std::sync::{Arc, LazyLock};

use eval_model::Series;

use super::cells;
use super::measured::Measured;
use crate::chart::Timeline;
use crate::html::{Html, html};
use crate::layout::MOST_PEERS;
use crate::suite::{At, SuiteView, are_peers};
use crate::view::{Block, Chart};
use crate::words;

const LISTED_METRICS: usize = 200;

/// A suite as seen from its own folder, and then the others of its area that have any of `cells`.
pub(super) fn with_peers<'a>(
    own: &'a SuiteView<'a>,
    all: &'a [SuiteView<'a>],
    cells: &[usize],
) -> Vec<At<'a>> {
    let shares_cells = |peer: &&SuiteView<'_>| {
        cells.iter().any(|&cell| peer.position_of_cell(own.cell(cell).0).is_some())
    };
    let peers = all.iter().filter(|other| are_peers(own.settings, other.settings));
    let peers = peers.filter(shares_cells).take(MOST_PEERS).map(|peer| peer.seen_from("../../"));
    [own.inside()].into_iter().chain(peers).collect()
}

/// One metric on each of `suites` that has the cell. Each suite comes with its timeline.
pub(super) fn side_by_side(
    own: &Measured<'_>,
    metric: &str,
    suites: &[(&At<'_>, Arc<Timeline>)],
    about: &Html,
) -> Vec<Chart> {
    let chart = |(suite, timeline): &(&At<'_>, Arc<Timeline>)| {
        if suites.len() == 1 {
            return own.chart(metric, timeline, about.clone());
        }
        let there = Measured::named(suite, own.key)?;
        let mut chart =
            there.chart(metric, timeline, Html::join([about.clone(), device(suite)], " "))?;
        chart.note = html!("{} {}", suite.cell_badges(there.position), chart.note);
        Some(chart)
    };
    suites.iter().filter_map(chart).collect()
}

/// The suite's name, and its device unless the name says it.
fn device(suite: &At<'_>) -> Html {
    let device = suite.runs.iter().rev().find_map(|run| run.conditions.device.as_deref());
    let device = device.filter(|device| !suite.name().contains(device)).map(words::name);
    Html::join([words::tag(suite.name()), words::quiet(device.unwrap_or_default())], " ")
}

pub(super) fn table(devices: &[Measured<'_>], metrics: Vec<(&str, &Series)>) -> Block {
    let own = &devices[0];
    let values = devices
        .iter()
        .map(|device| (if devices.len() > 1 { device.suite.name() } else { "Value" }, "num"));
    let mut columns = vec![("Metric", "")];
    columns.extend(values);
    columns.extend([("Bound", "num wide"), ("Headroom", "num"), ("History", "num wide")]);
    Block::table("Metrics without a chart", &columns, metrics, LISTED_METRICS, |(name, series)| {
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

pub(super) fn legend() -> Block {
    static LEGEND: LazyLock<Html> = LazyLock::new(keys);
    Block::Note(LEGEND.clone())
}

fn keys() -> Html {
    let dot = |class| html!("<path class=\"{}\" d=\"M11 6v0\"/>", class);
    let keys = [
        (html!("<path class=\"bound\" d=\"M0 6h22\"/>"), "bound"),
        (html!("<path class=\"spread\" d=\"M11 0v12\"/>"), "spread in a run"),
        (html!("<path class=\"step\" d=\"M0 10h9l4-8h9\"/>"), "lasting change"),
        (html!("<path class=\"tool\" d=\"M11 0v12\"/>"), "toolchain or machine changed"),
        (html!("<path class=\"tagged\" d=\"M11 0v12\"/>"), "tag"),
        (html!("{}{}", dot("ring"), dot("hole")), "manual run"),
        (html!("{}{}", dot("halo"), dot("dot")), "GPU disturbed"),
        (dot("bad"), "cell failed"),
    ];
    let keys = keys.map(|(shape, word)| {
        let picture = html!("<svg viewBox=\"0 0 22 12\" aria-hidden=\"true\">{}</svg>", shape);
        html!("<span>{}{}</span>", picture, word)
    });
    let keys = Html::join(keys, "");
    html!("<span class=\"legend\">{}</span>", keys)
}
