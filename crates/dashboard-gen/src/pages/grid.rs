//! The run-by-workload grid.

use eval_model::{Counts, Excuse, Verdict};

use super::paging::{numbered, pager, suite_page};
use crate::html::{Html, html};
use crate::layout::Workload;
use crate::state::State;
use crate::suite::{At, SuiteView};
use crate::view::{Block, Grid, Listing, Page, Section};
use crate::words;

pub(super) const PER_PAGE: usize = 200;
const RUNS: usize = 30;

fn columns(suite: &SuiteView<'_>) -> std::ops::Range<usize> {
    suite.runs.len().saturating_sub(RUNS)..suite.runs.len()
}

fn verdicts(
    suite: &SuiteView<'_>,
    workload: &Workload,
    run: usize,
) -> impl Iterator<Item = (Verdict, Option<Excuse>)> {
    let cells = workload.members.iter().map(|&position| suite.cell(position).1);
    cells.filter_map(move |cell| Some((cell.verdict(run)?, cell.excuse(run))))
}

/// Those that failed most recently first and those that are gone last; otherwise in the matrix's
/// order.
pub(super) fn ordered<'a>(suite: &'a SuiteView<'_>) -> Vec<&'a Workload> {
    let mut workloads: Vec<_> = suite.layout.workloads.iter().collect();
    workloads.sort_by_cached_key(|workload| {
        let failed = columns(suite).rfind(|&run| {
            verdicts(suite, workload, run).any(|(verdict, _)| verdict == Verdict::Fail)
        });
        (!workload.current, std::cmp::Reverse(failed))
    });
    workloads
}

pub(super) fn section(suite: &At<'_>, workloads: &[&Workload], most: usize) -> Section {
    let all = (workloads.len() > most)
        .then(|| suite.link("grid.html", format!("All {} workloads", workloads.len())));
    let runs = (!suite.runs.is_empty()).then(|| suite.link("runs.html", "All runs"));
    Section::new("history", "History", blocks(suite, &workloads[..workloads.len().min(most)]))
        .with_aside(words::dotted(all.into_iter().chain(runs)))
        .part_of((workloads.len() > most).then(|| Listing::of("workload", suite.name())))
}

pub(super) fn page(suite: &At<'_>, workloads: &[&Workload], number: usize) -> Page {
    let mut page =
        suite_page(suite, &numbered("grid", number), format!("Workloads of {}", suite.name()));
    let pager =
        pager(number, workloads.len().div_ceil(PER_PAGE), |number| numbered("grid", number));
    let shown = workloads.chunks(PER_PAGE).nth(number).unwrap_or_default();
    let listing = (workloads.len() > PER_PAGE).then(|| Listing::of("workload", suite.name()));
    let blocks = [pager].into_iter().chain(blocks(suite, shown));
    page.add(Section::new("history", "", blocks).part_of(listing));
    page
}

fn blocks(suite: &At<'_>, workloads: &[&Workload]) -> Vec<Block> {
    if suite.runs.is_empty() {
        return Vec::new();
    }
    let runs: Vec<_> =
        columns(suite).map(|run| (run, suite.run_href(run), suite.runs[run].run.date())).collect();
    let marks = |mark: &dyn Fn(usize, &str, &str) -> Html| {
        let marks = runs.iter().map(|(run, href, date)| mark(*run, href, date));
        let marks =
            marks.chain(suite.is_late().then(|| State::Late.mark(None, "a run is overdue")));
        Html::join(marks.map(|mark| html!("<td>{}</td>", mark)), "")
    };
    let whole = marks(&|run, href, date| {
        State::of_run(suite.runs[run].status)
            .mark(Some(href), format!("{date}: {}", suite.run_label(run)))
    });
    let row = |workload: &&Workload| {
        let gone = words::quiet(if workload.current { "" } else { "gone" });
        let marks = marks(&|run, href, date| mark(suite, workload, run, href, date));
        (Html::join([suite.workload_link(workload), gone], " "), marks)
    };
    let rows =
        [(html!("<b>Whole run</b>"), whole)].into_iter().chain(workloads.iter().map(row)).collect();
    let due = suite.is_late().then(|| html!("<small class=\"flag\">due</small>"));
    let runs = columns(suite).map(|run| heading(suite, run)).chain(due).collect();
    vec![Block::Grid(Grid { runs, rows, is_old: suite.is_old() }), legend()]
}

fn mark(suite: &At<'_>, workload: &Workload, run: usize, href: &str, date: &str) -> Html {
    let counts: Counts = verdicts(suite, workload, run).collect();
    // The cells under which a machine failed have no verdict, and must not pass for absent.
    let sound = (!suite.runs[run].problems.is_empty())
        .then(|| suite.runs[..run].iter().rposition(|earlier| earlier.is_sound()));
    let usual = sound.flatten().map_or(0, |sound| verdicts(suite, workload, sound).count());
    let (state, told) = match (State::of_counts(counts), usual.saturating_sub(counts.total)) {
        (state, 0) => (state, words::verdicts(counts)),
        (State::Unknown, _) => (State::Old, "not run".to_owned()),
        (state, lost) => {
            (state.min(State::Partial), format!("{}, {lost} not run", words::verdicts(counts)))
        }
    };
    state.mark(Some(href).filter(|_| state != State::Unknown), format!("{date}: {told}"))
}

fn heading(suite: &At<'_>, run: usize) -> Html {
    let summary = &suite.runs[run];
    let date = words::day(&summary.run.date());
    let (day, month) = date.split_once(' ').unwrap_or_default();
    let starts_month = run == columns(suite).start
        || !words::day(&suite.runs[run - 1].run.date()).ends_with(month);
    let changes = suite.toolchain_changes(run);
    let told =
        changes.iter().take(5).map(|it| format!("; {} {} → {}", it.name, it.before, it.after));
    let tags = suite.tags_of(run).map(|tag| format!("; {}", tag.name));
    let told = tags.chain(told);
    let title = words::minute(summary.run.generated_at) + &words::name(&told.collect::<String>());
    let is_disturbed = !summary.disturbed.jobs().is_empty();
    let flags = [(!changes.is_empty(), "▲"), (!summary.scheduled, "m"), (is_disturbed, "d")]
        .map(|(holds, flag)| if holds { flag } else { "" });
    html!(
        "<a href=\"{}\" title=\"{}\"><small>{}</small>{}<small class=\"flag\">{}</small></a>",
        suite.run_href(run),
        title,
        if starts_month || run + 1 == suite.runs.len() { month } else { "" },
        day,
        flags.concat(),
    )
}

fn legend() -> Block {
    let states = [
        (State::Passing, "passed"),
        (State::Failing, "failed"),
        (State::Broken, "broken machine"),
        (State::Recording, "no baseline"),
        (State::Excused, "allowed for"),
        (State::Partial, "partly skipped"),
        (State::Skipped, "skipped"),
        (State::Old, "not run"),
        (State::Unknown, "no result"),
    ];
    let keys =
        states.map(|(state, word)| html!("<span>{} {}</span>", state.mark(None, word), word));
    let flags = html!(
        "<span><b class=\"flag\">▲</b> toolchain or machine changed</span><span><b class=\"flag\">m</b> manual run</span><span><b class=\"flag\">d</b> GPU disturbed</span>"
    );
    Block::Note(html!("<span class=\"legend\">{}{}</span>", Html::join(keys, ""), flags))
}
