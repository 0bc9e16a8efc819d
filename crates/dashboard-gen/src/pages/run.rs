//! A page for each run, and the list of them all.

use eval_core::compare;
use eval_model::{CellHistory, JobReport, Labels, Row, RunSummary, Stage, Verdict, names, numbers};

use super::paging::suite_page;
use super::{attention, cells, changes};
use crate::html::{Html, html};
use crate::state::{State, row_badge, verdict_badge};
use crate::suite::At;
use crate::view::{Block, Facts, Page};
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
    let neighbours = [neighbour(run.wrapping_sub(1), "← Earlier"), neighbour(run + 1, "Later →")];
    let compare = (summary.measured && suite.runs.len() > 1).then(|| compare_link(suite, run));
    let neighbours = words::dotted(neighbours.into_iter().flatten().chain(compare));
    page.section("facts", "", [Block::Note(neighbours), Block::Facts(facts(suite, run))]);
    page.section("attention", "Needs a look", notable(suite, run));
    page.section("disturbed", "Timings in doubt", [disturbed(summary)]);
    page.section("changes", "What changed", what_changed(suite, run));
    page.section("cells", "Cells", [all_cells(suite, run)]);
    page.section("files", "Kept files", [files(suite, run)]);
    page.section("time", "Where the time went", time(suite, run));
    page
}

/// With the newest results, or with the night before if it holds those.
fn compare_link(suite: &At<'_>, run: usize) -> Html {
    let id = &*suite.runs[run].run.id;
    match suite.runs[..run].iter().rfind(|earlier| earlier.is_measured_night()) {
        Some(earlier) if suite.measured.is_some_and(|(newest, _)| newest == run) => {
            suite.compare_link([&earlier.run.id, id], "Compare with the night before")
        }
        _ => suite.compare_link([id, "latest"], "Compare with the newest run"),
    }
}

pub(super) fn list(suite: &At<'_>) -> Page {
    let row = |run: usize| {
        let summary = &suite.runs[run];
        let changes = words::some(suite.toolchain_changes(run), 2, words::field_change);
        [
            suite.run_link(run),
            badge(suite, run),
            Html::text(words::verdicts(summary.counts)),
            Html::join([suite.commit(summary.run.commit.as_deref()), tags(suite, run)], " "),
            changes,
        ]
    };
    let columns = [
        ("Run", "tight"),
        ("Status", ""),
        ("Cells", ""),
        ("Commit", "wide"),
        ("Toolchain and machine", "wide"),
    ];
    let mut page = suite_page(suite, "runs.html", format!("Runs of {}", suite.name()));
    let newest_first = (0..suite.runs.len()).rev();
    page.section("runs", "", [Block::table("Runs", &columns, newest_first, LISTED_RUNS, row)]);
    page
}

fn badge(suite: &At<'_>, run: usize) -> Html {
    let kind = if suite.files[run].digest.trial.is_empty() { "manual" } else { "trial" };
    let summary = &suite.runs[run];
    let (state, label) = (State::of_run(summary.status), suite.run_label(run));
    let is_newest = suite.measured.is_some_and(|(newest, _)| newest == run);
    let badge = if is_newest { suite.badge(state, label) } else { state.badge_saying(label) };
    let remarks = [(!summary.scheduled, kind), (!summary.disturbed.jobs().is_empty(), "disturbed")];
    let remarks = remarks.into_iter().filter(|(holds, _)| *holds).map(|(_, it)| words::tag(it));
    Html::join([badge].into_iter().chain(remarks), " ")
}

fn tags(suite: &At<'_>, run: usize) -> Html {
    words::some(suite.tags_of(run).rev(), 3, |tag| {
        let name = words::clip(tag.name, 60);
        words::tag(&if tag.is_exact { name } else { format!("after {name}") })
    })
}

pub(super) fn summary_line(suite: &At<'_>, run: usize) -> Html {
    let summary @ RunSummary { run: named, dirty, .. } = &suite.runs[run];
    words::dotted([
        words::results(summary),
        Html::link(Some(suite.run_href(run)), words::moment(named.generated_at)),
        suite.commit(named.commit.as_deref()),
        tags(suite, run),
        if *dirty { words::tag("uncommitted changes") } else { Html::default() },
        words::workflow_link(named).unwrap_or_default(),
    ])
}

/// The machine, and the versions whose change is marked.
pub(super) fn toolchain(run: &RunSummary) -> Facts {
    let mut facts = Facts::default();
    facts.add("Device", run.conditions.device.as_deref().map(words::name));
    facts.add("Power mode", run.conditions.power_mode.as_deref().map(words::name));
    facts.add("Host", run.host.as_deref().map(words::name));
    if run.gpu_count > 0 {
        facts.add("GPUs", run.gpu_count);
    }
    add_versions(&mut facts, run, &run.toolchain);
    facts
}

/// A harness may report the machine among its versions, which is not said twice.
fn add_versions(facts: &mut Facts, run: &RunSummary, versions: &Labels) {
    let machine = [&run.conditions.device, &run.conditions.power_mode, &run.host];
    let is_new = |version: &String| machine.iter().all(|known| known.as_ref() != Some(version));
    for (name, version) in versions.iter().filter(|(_, version)| is_new(version)).take(30) {
        facts.add(words::name(name), words::code(version));
    }
}

fn facts(suite: &At<'_>, run: usize) -> Facts {
    let summary = &suite.runs[run];
    let mut facts = toolchain(summary);
    add_versions(&mut facts, summary, &summary.provenance);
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
        let why = words::clipped(why.map_or("", |why| why), 300);
        [row_badge(row), suite.cell_link(&row.key()), why]
    };
    let unexplained =
        if failed.is_empty() { attention::reasons(&suite.runs[run].problems) } else { Vec::new() };
    let more = digest.notable_count - digest.notable.len();
    let more = (more > 0).then(|| html!("{} more are in the run's record.", more));
    let columns = [("Verdict", "tight"), ("Cell", ""), ("Why", "")];
    vec![
        Block::List(unexplained),
        Block::Items(failed.iter().map(item).collect()),
        Block::table("Skipped, excused or retried", &columns, others, usize::MAX, row),
        Block::Note(more.unwrap_or_default()),
    ]
}

fn disturbed(run: &RunSummary) -> Block {
    let row = |(job, why): &(String, String)| [words::code(job), words::clipped(why, 300)];
    Block::table("Disturbed jobs", &[("Job", ""), ("Why", "")], run.disturbed.jobs(), 40, row)
}

fn what_changed(suite: &At<'_>, run: usize) -> Vec<Block> {
    let summary = &suite.runs[run];
    let is_recent = (suite.runs.len() - 1 - run) * suite.history.cells().len() <= COMPARED_CELLS;
    let is_before =
        |earlier: &RunSummary| earlier.is_measured_night() && !earlier.is_same_night(summary);
    match suite.runs[..run].iter().rposition(is_before).filter(|_| is_recent && summary.measured) {
        Some(_) if run + 1 == suite.runs.len() => changes::tonight(suite, 40),
        Some(earlier) => {
            let changed = compare::between(suite.history, earlier, run, &suite.settings.thresholds);
            changes::comparison(suite, &changed, 40)
        }
        None => Vec::new(),
    }
}

fn all_cells(suite: &At<'_>, run: usize) -> Block {
    let total = suite.runs[run].counts.total;
    if total > LISTED_CELLS {
        let listed = suite.measured.is_some_and(|(measured, _)| measured == run);
        let others = html!(
            "Only cells that need a look are listed. The values of the others are on their charts."
        );
        let all = Html::link(Some("cells.html"), format!("All {total} cells"));
        return Block::Note(if listed { all } else { others });
    }
    let cells = suite.history.cells().iter();
    let judged = cells.filter_map(|(key, cell)| Some((key, cell, cell.verdict(run)?)));
    let row = |(key, cell, verdict): (&String, &CellHistory, Verdict)| {
        let badge = cell.excuse(run).map(|excuse| State::Excused.badge_saying(excuse.noun()));
        [badge.unwrap_or_else(|| verdict_badge(verdict)), suite.cell_link(key), values(cell, run)]
    };
    let columns = [("Verdict", "tight"), ("Cell", ""), ("Values", "")];
    Block::table("Cells", &columns, judged, LISTED_CELLS, row)
}

/// Metrics with a direction first.
fn values(cell: &CellHistory, run: usize) -> Html {
    let series = cell.series.iter();
    let mut measured: Vec<_> =
        series.filter_map(|(name, series)| Some((name, series, series.value(run)?))).collect();
    measured.sort_by_key(|(_, series, _)| series.better.is_none());
    words::some(measured, 6, |(name, series, value)| {
        let value = cells::value(&value, series.unit.as_deref(), series.is_exact());
        html!("{} {}", words::quiet(words::clip(name, 60)), value)
    })
}

fn files(suite: &At<'_>, run: usize) -> Block {
    let link = |file: &String| {
        let path = suite.kept.path(run, file)?;
        Some(Html::link(Some(format!("../../{path}")), words::code(file)))
    };
    Block::List(suite.files[run].digest.files.iter().filter_map(link).collect())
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
        let name = format!("{} {}", job.entry, names::params_prefix(&job.params));
        [
            words::code(name.trim_end_matches([' ', '/'])),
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
    let stage_columns = [("Stage", ""), ("Took", "num"), ("Limit", "num")];
    let cut = (all > shown).then(|| html!("The slowest {} of {} jobs.", shown, all));
    [
        Block::table("Stages", &stage_columns, &digest.stages, 100, stage),
        Block::table("Slowest jobs", &columns, &digest.slowest_jobs, shown, job),
        Block::Note(cut.unwrap_or_default()),
    ]
}
