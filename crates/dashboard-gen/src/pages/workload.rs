//! A workload or a kernel: how each of its cells stands, and their most telling charts.

use eval_model::numbers::count;
use eval_model::{Verdict, names};

use super::measured::Measured;
use super::paging::{pager, suite_page};
use super::{attention, metrics};
use crate::html::{Html, html};
use crate::layout::{CELLS_PER_PAGE, MOST_PEERS, Presence, Workload};
use crate::state::State;
use crate::suite::{At, SuiteView};
use crate::view::{Block, Listing, Page, Section};
use crate::{kinds, rows, words};

/// A workload of few cells shows more of each one's metrics, up to about this many charts.
const CHARTS: usize = 24;
/// With more cells than this, other devices' charts are on the cells' own pages only.
const CELLS_WITH_PEERS: usize = 30;
const FAILURES: usize = 3;

/// Its cells that have a page: those that need a look first, and those that are gone last.
pub(super) fn ordered(suite: &SuiteView<'_>, workload: &Workload) -> Vec<usize> {
    let mut cells = workload.shown.clone();
    cells.sort_by_cached_key(|&cell| {
        let worst = suite.looks(cell).map(|(state, _)| state).min();
        let is_gone = suite.layout.presence[cell] == Presence::Gone;
        (worst.filter(|state| *state <= State::Old).unwrap_or(State::Passing), is_gone)
    });
    cells
}

/// `place` is the workload's among the suite's, and `cells` are [`ordered`].
pub(super) fn page<'a>(
    view: &'a SuiteView<'a>,
    all: &'a [SuiteView<'a>],
    place: usize,
    cells: &[usize],
    number: usize,
) -> Page {
    let workload = &view.layout.workloads[place];
    let cells = cells.chunks(CELLS_PER_PAGE).nth(number).unwrap_or_default();
    let suites = metrics::with_peers(view, all, cells);
    let suite = &suites[0];
    let cells: Vec<_> = cells.iter().map(|&cell| Measured::at(suite, cell)).collect();

    let mut page = suite_page(suite, &workload.files[number], words::name(&workload.name));
    let beside = (suites.len() > 1)
        .then(|| html!("beside {}", words::some(&suites[1..], MOST_PEERS, At::home)));
    let about = [
        Html::text(count(workload.members.len(), "cell")),
        Html::text(count(suite.runs.len(), "run")),
        about(suite, &workload.name),
    ];
    page.lede = words::dotted(about.into_iter().chain(beside).chain([rows_link(suite, workload)]));
    page.section("attention", "Needs a look", [failures(&cells)]);

    let pager = || pager(number, workload.files.len(), |number| workload.files[number].clone());
    let mut blocks = vec![pager(), table(&suites, &cells)];
    blocks.extend(charts(&mut page, &suites, &cells));
    blocks.extend([pager(), left_out_note(suite, workload), export_note(suite, workload)]);
    let listing = (cells.len() < workload.members.len())
        .then(|| Listing { workload: Some(place), ..Listing::of("cell", suite.name()) });
    page.add(Section::new("cells", "", blocks).part_of(listing));
    page
}

fn failures(cells: &[Measured<'_>]) -> Block {
    let item = |cell: &Measured<'_>| {
        let row = cell.row.filter(|row| row.verdict == Verdict::Fail)?;
        Some(attention::failure(cell.suite, cell.suite.last_run_of(cell.past)?, row))
    };
    Block::Items(cells.iter().filter_map(item).take(FAILURES).collect())
}

fn link(cell: &Measured<'_>) -> Html {
    let name = names::split_key(cell.key).1.unwrap_or("The whole job");
    Html::link(cell.suite.cell_href(cell.key), words::name(name))
}

fn table(suites: &[At<'_>], cells: &[Measured<'_>]) -> Block {
    let title =
        |suite: &At<'_>| words::clip(if suites.len() > 1 { suite.name() } else { "State" }, 60);
    let titles: Vec<_> = suites.iter().map(title).collect();
    let mut columns = vec![("Cell", "")];
    columns.extend(titles.iter().map(|title| (title.as_str(), "")));
    columns.push(("Recent runs", "num wide"));
    Block::table("Cells", &columns, cells, CELLS_PER_PAGE, |cell| {
        let lead = cell.metrics().first().map(|&(name, _)| name);
        let standing = |there: &Measured<'_>| {
            let value = lead.map(|metric| (metric, there.newest(metric)));
            let value = value.filter(|(_, value)| !value.is_empty());
            let value =
                value.map(|(name, it)| html!(" {} {}", words::quiet(words::clip(name, 40)), it));
            html!("{}{}", there.suite.cell_badges(there.position), value)
        };
        let peers = suites[1..].iter().map(|peer| {
            Measured::named(peer, cell.key)
                .map_or_else(|| words::quiet("absent"), |it| standing(&it))
        });
        let row = [link(cell), standing(cell)].into_iter().chain(peers);
        row.chain([cell.suite.cell_strip(cell.key, 10)]).collect::<Vec<_>>()
    })
}

fn charts(page: &mut Page, suites: &[At<'_>], cells: &[Measured<'_>]) -> Vec<Block> {
    let suites = if cells.len() <= CELLS_WITH_PEERS { suites } else { &suites[..1] };
    let suites: Vec<_> = suites.iter().map(|suite| (suite, suite.timeline())).collect();
    let each = (CHARTS / cells.len().max(1) / suites.len()).max(1);
    let rows = cells.iter().flat_map(|cell| {
        let (name, suites) = (link(cell), &suites);
        cell.trends().take(each).map(move |it| metrics::side_by_side(cell, it, suites, &name))
    });
    let rows: Vec<_> = rows.filter(|row| !row.is_empty()).collect();
    if rows.is_empty() {
        return Vec::new();
    }
    let mut blocks = match suites.len() {
        1 => vec![Block::Charts(rows.into_iter().flatten().collect())],
        _ => rows.into_iter().map(Block::Charts).collect(),
    };
    blocks.push(metrics::legend());
    page.timelines = suites.into_iter().map(|(_, timeline)| timeline).collect();
    blocks
}

fn rows_link(suite: &At<'_>, workload: &Workload) -> Html {
    let label = match suite.runs_in_rows {
        all if all == suite.runs.len() => "rows as CSV".to_owned(),
        1 => "the newest run as CSV".to_owned(),
        some => format!("the newest {some} runs as CSV"),
    };
    html!("<a href=\"{}\" download>{}</a>", suite.href(&rows::file_of(workload)), label)
}

fn left_out_note(suite: &At<'_>, workload: &Workload) -> Block {
    let left_out = workload.members.len() - workload.shown.len();
    let list = suite.link("cells.html", "the list of cells");
    let note = html!(
        "{} only ever passed and measured nothing; see {}.",
        count(left_out, "more cell"),
        list
    );
    Block::Note(if left_out > 0 { note } else { Html::default() })
}

/// The command for the rows of every stored run.
fn export_note(suite: &At<'_>, workload: &Workload) -> Block {
    let mut keys = workload.members.iter().map(|&cell| suite.cell(cell).0);
    let first = keys.next().unwrap_or_default();
    let (entry, _) = names::split_key(first);
    let alike = |shared: &'_ str, key: &str| {
        shared.bytes().zip(key.bytes()).take_while(|(a, b)| a == b).count()
    };
    let cells = if entry == workload.name {
        entry.to_owned()
    } else {
        // A kernel is the part of an entry whose cells start alike.
        let length = keys.map(|key| alike(first, key)).min().unwrap_or(first.len());
        format!("{}*", &first[..first.floor_char_boundary(length)])
    };
    let command = suite.settings.command(["export"], ["--cell", &cells]);
    Block::Note(html!(
        "For the rows of every stored run: <code>{}</code>",
        words::clip(&command, 500)
    ))
}

/// What the catalogue says of a workload, if it is a kernel.
fn about(suite: &At<'_>, name: &str) -> Html {
    let about = suite.measured.and_then(|(_, record)| workloads::kernels::about(record, name));
    words::dotted(about.iter().flatten().map(|piece| kinds::summary::show(suite, piece)))
}
