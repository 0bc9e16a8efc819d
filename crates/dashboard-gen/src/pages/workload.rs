//! A workload or a kernel: each of its cells, with a chart for each metric.

use eval_model::numbers::count;
use eval_model::{Row, Shift, ShiftState, Verdict, names, shell};

use super::metrics::{self, Source};
use super::paging::{pager, suite_page};
use super::{attention, banners, long_view};
use crate::html::{Html, html};
use crate::layout::{MOST_PEERS, Shown, Workload};
use crate::state::{State, row_badge};
use crate::suite::{At, SuiteView, are_peers};
use crate::view::{Block, Facts, Page, Section};
use crate::{kinds, rows, words};

pub(super) fn page<'a>(
    suite: &'a SuiteView<'a>,
    all: &'a [SuiteView<'a>],
    workload: &Workload,
    number: usize,
) -> Page {
    let sheet = &workload.pages[number];
    let shares_cells = |peer: &&SuiteView<'_>| {
        let theirs = peer.history.cells();
        sheet.cells.iter().any(|shown| theirs.contains_key(suite.cell(shown.position).0))
    };
    let peers = all.iter().filter(|other| are_peers(suite.settings, other.settings));
    let peers = peers.filter(shares_cells).take(MOST_PEERS).map(|peer| peer.seen_from("../../"));
    let sources: Vec<_> = [suite.inside()].into_iter().chain(peers).map(Source::new).collect();
    let suite = &sources[0].suite;

    let mut page = suite_page(suite, &sheet.file, words::name(&workload.name));
    let cells =
        workload.pages.iter().map(|sheet| sheet.cells.len()).sum::<usize>() + workload.left_out;
    let beside = (sources.len() > 1).then(|| {
        html!("beside {}", words::some(&sources[1..], MOST_PEERS, |peer| peer.suite.home()))
    });
    let about = [
        Html::text(count(cells, "cell")),
        Html::text(count(suite.runs.len(), "run")),
        about(suite, &workload.name),
    ];
    let further =
        long_view::link(suite, workload, number).into_iter().chain([rows_link(suite, workload)]);
    page.lede = words::dotted(about.into_iter().chain(beside).chain(further));
    page.banners = banners::of(suite);
    page.contents = sheet.cells.len() > 2;
    let pager =
        || pager(number, workload.pages.len(), |number| workload.pages[number].file.clone());
    let sections: Vec<_> = sheet.cells.iter().map(|shown| cell(&sources, shown)).collect();
    let mut blocks = sections.iter().flat_map(|section| &section.blocks);
    let has_charts = blocks.any(|block| matches!(block, Block::Charts(_)));
    page.section("key", "", [pager()].into_iter().chain(has_charts.then(metrics::legend)));
    page.sections.extend(sections);
    page.section(
        "pages",
        "",
        [pager(), left_out_note(suite, workload), export_note(suite, workload)],
    );
    if has_charts {
        page.timelines = sources.into_iter().map(|source| source.timeline.shapes).collect();
    }
    page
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
    let list = suite.link("cells.html", "the list of cells");
    let note = html!(
        "{} only ever passed and measured nothing; see {}.",
        count(workload.left_out, "more cell"),
        list
    );
    Block::Note(if workload.left_out > 0 { note } else { Html::default() })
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
    let command = shell::join(["owlet", "export", "--suite", suite.name(), "--cell", &cells]);
    Block::Note(html!(
        "For the rows of every stored run: <code>{}</code>",
        words::clip(&command, 500)
    ))
}

fn cell(sources: &[Source<'_>], shown: &Shown) -> Section {
    let suite = &sources[0].suite;
    let (key, past) = suite.cell(shown.position);
    let row = suite.rows.get(key).copied();
    let run = (0..suite.runs.len())
        .rfind(|&run| past.verdict(run).is_some())
        .unwrap_or(suite.runs.len() - 1);
    let gone = || words::quiet(format!("gone since {}", suite.runs[run].run.date()));
    let standing = row.map_or_else(gone, row_badge);
    let is_failing = row.is_some_and(Row::is_regression);
    let is_open = |(_, shift): &(_, &Shift)| shift.state == ShiftState::Open;
    let doubts = [
        (suite.standing(key).is_some() && !is_failing, State::Failing),
        (suite.shifts_of(key).iter().any(is_open), State::Regressed),
        (suite.flaky(key).is_some(), State::Flaky),
    ];
    let doubts = doubts.into_iter().filter(|(holds, _)| *holds).map(|(_, state)| state.badge());
    let standing = Html::join([standing].into_iter().chain(doubts), " ");
    let mut blocks = row.map(|row| tonight(suite, run, row)).unwrap_or_default();
    blocks.extend(metrics::blocks(sources, key, shown.charts));
    let title = words::name(names::split_key(key).1.unwrap_or("The whole job"));
    Section::new(&shown.anchor, title, blocks).with_aside(html!(
        "{} {}",
        suite.cell_strip(past, 10),
        standing
    ))
}

fn tonight(suite: &At<'_>, run: usize, row: &Row) -> Vec<Block> {
    let mut facts = Facts::default();
    let mut blocks = Vec::new();
    if row.verdict == Verdict::Fail {
        blocks.push(Block::Items(vec![attention::failure(suite, run, row)]));
    } else {
        if let Some(excused) =
            suite.judged.excused.iter().find(|it| row.expectation.is_some() && it.key == row.key())
        {
            let reason = excused.expectation.reason.as_deref().map(words::name);
            let about = [Some(excused.state()), reason, Some(excused.age())].into_iter().flatten();
            facts.add("Allowed for", words::dotted(about.map(Html::text)));
        }
        facts.add("Why", Html::join(attention::reasons(&row.reasons), "<br>"));
        facts.add("Output", suite.file_links(run, row));
    }
    facts.add("Earlier attempts", Html::join(attention::reasons(&row.earlier_failures), "<br>"));
    facts.add("Warnings", Html::join(attention::reasons(&row.warnings), "<br>"));
    if let Some(trials) = row.trials.filter(|trials| trials.total > 1) {
        facts.add("Trials", format!("{} of {} passed", trials.passed, trials.total));
    }
    blocks.push(Block::Facts(facts));
    blocks.extend(kinds::summary::findings(suite, row));
    blocks
}

/// What the catalogue says of a workload, if it is a kernel.
fn about(suite: &At<'_>, name: &str) -> Html {
    let about = suite.measured.and_then(|(_, record)| workloads::kernels::about(record, name));
    words::dotted(about.iter().flatten().map(|piece| kinds::summary::show(suite, piece)))
}
