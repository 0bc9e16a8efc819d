//! A page for each run, and the list of them all.

use eval_core::compare;
use eval_model::{CellHistory, JobReport, Row, RunSummary, Stage, Verdict, names, numbers};

use super::paging::suite_page;
use super::{attention, cells, changes};
use crate::html::{Html, html};
use crate::state::{State, row_badge, verdict_badge};
use crate::suite::At;
use crate::view::{Block, Facts, Page, Section, Table};
use crate::words;

/// A run with more cells than this lists only those that need a look.
const LISTED_CELLS: usize = 150;
/// Runs are compared with the night before, newest first, until this many cells have been.
const COMPARED_CELLS: usize = 30_000;
const LISTED_RUNS: usize = 2000;

pub(super) fn page(suite: &At<'_>, run: usize) -> Page {
    let summary = &suite.runs[run];
    let title = format!("Run of {}", summary.run.date());
    let mut page = suite_page(suite, suite.run_page(run), &title);
    page.heading = html!("{} {}", title, badge(suite, run));
    page.lede = summary_line(suite, run);
    page.crumbs.push(Html::link(Some("runs.html"), "runs"));
    let neighbour = |run: usize, label| {
        (run < suite.runs.len()).then(|| Html::link(Some(suite.run_href(run)), label))
    };
    let neighbours = words::dotted(
        [neighbour(run.wrapping_sub(1), "← Earlier"), neighbour(run + 1, "Later →")]
            .into_iter()
            .flatten(),
    );
    page.add(Section::new("facts", "", [Block::Note(neighbours), Block::Facts(facts(suite, run))]));
    page.add(Section::new("attention", "Needs a look", notable(suite, run)));
    page.add(Section::new("changes", "What changed", what_changed(suite, run)));
    page.add(Section::new("cells", "Cells", [all_cells(suite, run)]));
    page.add(Section::new("files", "Kept files", [files(suite, run)]));
    page.add(Section::new("time", "Where the time went", time(suite, run)));
    page
}

pub(super) fn list(suite: &At<'_>) -> Page {
    let row = |run: usize| {
        let summary = &suite.runs[run];
        let changes = words::some(suite.toolchain_changes(run), 2, words::field_change);
        [
            suite.run_link(run),
            badge(suite, run),
            Html::text(words::verdicts(summary.counts)),
            suite.commit(summary.run.commit.as_deref()),
            changes,
        ]
    };
    let columns = [
        ("Run", "tight"),
        ("Status", ""),
        ("Cells", ""),
        ("Commit", "wide"),
        ("Toolchain", "wide"),
    ];
    let mut page = suite_page(suite, "runs.html", format!("Runs of {}", suite.name()));
    page.add(Section::new(
        "runs",
        "",
        [Table::of("Runs", &columns, (0..suite.runs.len()).rev(), LISTED_RUNS, row)],
    ));
    page
}

fn badge(suite: &At<'_>, run: usize) -> Html {
    let kind = if suite.files[run].digest.trial.is_empty() { "manual" } else { "trial" };
    let badge = State::of_run(suite.runs[run].status).badge_saying(suite.run_label(run));
    Html::join(
        [badge].into_iter().chain((!suite.runs[run].scheduled).then(|| words::tag(kind))),
        " ",
    )
}

pub(super) fn summary_line(suite: &At<'_>, run: usize) -> Html {
    let RunSummary { run: named, counts, measured, dirty, .. } = &suite.runs[run];
    words::dotted([
        Html::text(if *measured {
            words::verdicts(*counts)
        } else {
            "nothing measured".to_owned()
        }),
        Html::link(Some(suite.run_href(run)), words::moment(named.generated_at)),
        suite.commit(named.commit.as_deref()),
        if *dirty { words::tag("uncommitted changes") } else { Html::default() },
        named
            .url
            .as_deref()
            .map(|url| Html::web_link(Some(url), "workflow run"))
            .unwrap_or_default(),
    ])
}

/// The machine, and the versions whose change is marked.
pub(super) fn toolchain(run: &RunSummary) -> Facts {
    let mut facts = Facts::default();
    for (label, value) in [
        ("Device", &run.conditions.device),
        ("Power mode", &run.conditions.power_mode),
        ("Host", &run.host),
    ] {
        facts.add(label, words::name(value.as_deref().unwrap_or_default()));
    }
    if run.gpu_count > 0 {
        facts.add("GPUs", run.gpu_count);
    }
    run.toolchain
        .iter()
        .take(30)
        .for_each(|(tool, version)| facts.add(words::name(tool), words::code(version)));
    facts
}

fn facts(suite: &At<'_>, run: usize) -> Facts {
    let summary = &suite.runs[run];
    let mut facts = toolchain(summary);
    summary
        .provenance
        .iter()
        .take(30)
        .for_each(|(what, version)| facts.add(words::name(what), words::code(version)));
    facts.add("Run id", words::code(&summary.run.id));
    facts.add("Changed", words::some(suite.toolchain_changes(run), 10, words::field_change));
    facts.add("A trial, because", words::clip(&suite.files[run].digest.trial.join("; "), 400));
    facts
}

fn notable(suite: &At<'_>, run: usize) -> Vec<Block> {
    let digest = &suite.files[run].digest;
    let (failed, others): (Vec<_>, Vec<_>) =
        digest.notable.iter().partition(|row| row.verdict == Verdict::Fail);
    let item = |row: &&Row| {
        let mut item = attention::row_item(suite, row);
        item.facts.add("Output", suite.file_links(run, row));
        item
    };
    let row = |row: &Row| {
        let why = row.earlier_failures.first().filter(|_| row.is_flaky()).or(row.reasons.first());
        [
            row_badge(row),
            suite.cell_link(&row.key()),
            Html::text(words::clip(why.map_or("", |why| why), 300)),
        ]
    };
    let unexplained =
        if failed.is_empty() { attention::reasons(&suite.runs[run].problems) } else { Vec::new() };
    let more = digest.notable_count - digest.notable.len();
    vec![
        Block::List(unexplained),
        Block::Items(failed.iter().map(item).collect()),
        Table::of(
            "Skipped or retried",
            &[("Verdict", "tight"), ("Cell", ""), ("Why", "")],
            others,
            usize::MAX,
            row,
        ),
        Block::note(if more > 0 {
            format!("{more} more are in the run's record.")
        } else {
            String::new()
        }),
    ]
}

fn what_changed(suite: &At<'_>, run: usize) -> Vec<Block> {
    let summary = &suite.runs[run];
    let is_recent = (suite.runs.len() - 1 - run) * suite.history.cells().len() <= COMPARED_CELLS;
    let is_before = |earlier: &RunSummary| {
        earlier.scheduled && earlier.measured && !earlier.is_same_night(summary)
    };
    match suite.runs[..run].iter().rposition(is_before).filter(|_| is_recent && summary.measured) {
        Some(_) if run + 1 == suite.runs.len() => changes::tonight(suite, 40),
        Some(earlier) => changes::comparison(
            suite,
            &compare::between(suite.history, earlier, run, &suite.settings.thresholds),
            40,
        ),
        None => Vec::new(),
    }
}

fn all_cells(suite: &At<'_>, run: usize) -> Block {
    let total = suite.runs[run].counts.total;
    if total > LISTED_CELLS {
        let listed = suite.measured.is_some_and(|(measured, _)| measured == run);
        let others = html!(
            "Only cells that need a look are listed. The values of the others are on their workloads' charts."
        );
        return Block::Note(if listed {
            Html::link(Some("cells.html"), format!("All {total} cells"))
        } else {
            others
        });
    }
    let judged = suite
        .history
        .cells()
        .iter()
        .filter_map(|(key, cell)| Some((key, cell, cell.verdict(run)?)));
    let row = |(key, cell, verdict): (&String, &CellHistory, Verdict)| {
        [verdict_badge(verdict), suite.cell_link(key), values(cell, run)]
    };
    Table::of(
        "Cells",
        &[("Verdict", "tight"), ("Cell", ""), ("Values", "")],
        judged,
        LISTED_CELLS,
        row,
    )
}

/// Metrics with a direction first.
fn values(cell: &CellHistory, run: usize) -> Html {
    let mut measured: Vec<_> = cell
        .series
        .iter()
        .filter_map(|(name, series)| Some((name, series, series.value(run)?)))
        .collect();
    measured.sort_by_key(|(_, series, _)| series.better.is_none());
    words::some(measured, 6, |(name, series, value)| {
        html!(
            "{} {}",
            words::quiet(words::clip(name, 60)),
            cells::value(&value, series.unit.as_deref(), series.is_exact())
        )
    })
}

fn files(suite: &At<'_>, run: usize) -> Block {
    let kept = suite.files[run]
        .digest
        .files
        .iter()
        .filter_map(|file| Some((file, suite.kept.path(run, file)?)));
    Block::List(
        kept.map(|(file, path)| Html::link(Some(format!("../../{path}")), words::code(file)))
            .collect(),
    )
}

fn time(suite: &At<'_>, run: usize) -> [Block; 3] {
    let digest = &suite.files[run].digest;
    let duration =
        |seconds: Option<f64>| Html::text(seconds.map(numbers::duration).unwrap_or_default());
    let stage = |stage: &Stage| {
        let failed = if stage.ok { Html::default() } else { State::Broken.badge_saying("failed") };
        [
            html!("{} {}", words::name(&stage.name), failed),
            duration(Some(stage.seconds)),
            duration(stage.timeout_sec.map(|limit| limit as f64)),
        ]
    };
    let job = |job: &JobReport| {
        let place =
            job.node.iter().chain(&job.devices).map(String::as_str).collect::<Vec<_>>().join(" ");
        [
            words::code(
                format!("{} {}", job.entry, names::params_prefix(&job.params))
                    .trim_end_matches([' ', '/']),
            ),
            duration(Some(job.seconds)),
            duration(job.queue_wait_sec),
            job.peak_memory_bytes.map(|bytes| html!("{} MiB", bytes >> 20)).unwrap_or_default(),
            Html::text(words::name(&place)),
        ]
    };
    let columns = [
        ("Job", ""),
        ("Took", "num"),
        ("Queued", "num wide"),
        ("Peak memory", "num wide"),
        ("On", "wide"),
    ];
    let (shown, all) = (digest.slowest_jobs.len(), digest.job_count);
    [
        Table::of(
            "Stages",
            &[("Stage", ""), ("Took", "num"), ("Limit", "num")],
            &digest.stages,
            100,
            stage,
        ),
        Table::of("Slowest jobs", &columns, &digest.slowest_jobs, shown, job),
        Block::note(if all > shown {
            format!("The slowest {shown} of {all} jobs.")
        } else {
            String::new()
        }),
    ]
}
