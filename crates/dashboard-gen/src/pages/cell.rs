//! A cell's own page. Its address depends on nothing but the cell's key.

use eval_model::{Row, Verdict, names};

use super::measured::Measured;
use super::paging::suite_page;
use super::{attention, lasting, metrics};
use crate::html::{Html, html};
use crate::layout::cell_file;
use crate::suite::{At, SuiteView};
use crate::view::{Block, Facts, Page, Section};
use crate::{kinds, words};

const RECENT_RUNS: usize = 14;
const LISTED_CHANGES: usize = 50;

pub(super) fn page<'a>(view: &'a SuiteView<'a>, all: &'a [SuiteView<'a>], position: usize) -> Page {
    let suites = metrics::with_peers(view, all, &[position]);
    let (suite, (key, _)) = (&suites[0], view.cell(position));
    let devices: Vec<_> = suites.iter().filter_map(|suite| Measured::named(suite, key)).collect();
    let own = &devices[0];

    let mut page = suite_page(suite, &cell_file(key), words::name(key));
    let workload = &suite.layout.workloads[suite.layout.workload_of[position]];
    page.crumbs.push(suite.workload_link(workload));
    page.heading = html!("{} {}", words::code(key), suite.cell_badges(position));
    let last_run = suite.last_run_of(own.past).map(|run| html!("last ran {}", suite.run_link(run)));
    page.lede = words::dotted([suite.cell_strip(key, RECENT_RUNS)].into_iter().chain(last_run));
    let result = result(own);
    let has_failed = result.first().is_some_and(|failure| !failure.is_empty());
    page.section("result", if has_failed { "Needs a look" } else { "Its newest result" }, result);
    page.section("devices", "On each device", (devices.len() > 1).then(|| on_each(&devices)));
    add_metrics(&mut page, &devices);
    let shifts = suite.shifts_of(key).iter();
    let shifts = shifts.map(|&(finding, shift)| (finding, std::slice::from_ref(shift)));
    page.section("lasting", "Lasting changes", [lasting::table(suite, shifts, LISTED_CHANGES)]);
    add_long_view(&mut page, own);
    page
}

/// Leads from the address that a cell had under an old key.
pub(super) fn forwarding(suite: &At<'_>, old: &str, file: &str) -> Page {
    let mut page = suite_page(suite, &cell_file(old), words::name(old));
    page.lede = html!("This cell is now {}.", suite.cell_link(old));
    page.moved_to = Some(file.to_owned());
    page
}

fn add_metrics(page: &mut Page, devices: &[Measured<'_>]) {
    let own = &devices[0];
    let links_runs = own.suite.layout.links_runs(own.position);
    let timeline =
        |suite: &At<'_>| if links_runs { suite.timeline() } else { suite.bare_timeline() };
    let suites: Vec<_> = devices.iter().map(|it| (it.suite, timeline(it.suite))).collect();
    let (mut blocks, mut charted) = (Vec::new(), Vec::new());
    for metric in own.trends() {
        let row = metrics::side_by_side(own, metric, &suites, &Html::default());
        charted.extend((!row.is_empty()).then_some(metric));
        match blocks.last_mut() {
            Some(Block::Charts(all)) if devices.len() == 1 => all.extend(row),
            _ => blocks.push(Block::Charts(row)),
        }
    }
    if !charted.is_empty() {
        blocks.push(metrics::legend());
        page.timelines.extend(suites.into_iter().map(|(_, timeline)| timeline));
    }
    let mut others = own.metrics();
    others.retain(|(name, _)| !charted.contains(name));
    blocks.push(metrics::table(devices, others));
    page.section("metrics", "Metrics", blocks);
}

fn add_long_view(page: &mut Page, own: &Measured<'_>) {
    if own.suite.long_view.is_empty() {
        return;
    }
    let charts: Vec<_> =
        own.trends().filter_map(|metric| own.long_chart(metric, Html::default())).collect();
    page.timelines.extend((!charts.is_empty()).then(|| own.suite.timeline_of_months()));
    let about = Html::text("each point is the median of a month's scheduled runs");
    page.add(Section::new("long", "The long view", [Block::Charts(charts)]).with_aside(about));
}

fn on_each(devices: &[Measured<'_>]) -> Block {
    let row = |Measured { suite, position, key, past, .. }: &Measured<'_>| {
        [
            Html::link(suite.cell_href(key), suite.name()),
            suite.cell_badges(*position),
            suite.last_run_of(past).map(|run| suite.run_link(run)).unwrap_or_default(),
            suite.cell_strip(key, RECENT_RUNS),
        ]
    };
    let columns = [("Suite", ""), ("State", ""), ("Last ran", ""), ("Recent runs", "num wide")];
    Block::table("This cell on each device", &columns, devices, devices.len(), row)
}

/// Its failure comes first.
fn result(own: &Measured<'_>) -> Vec<Block> {
    let suite = own.suite;
    let row = own.row.zip(suite.last_run_of(own.past).or(suite.runs.len().checked_sub(1)));
    let failure = match row {
        Some((row, run)) if row.verdict == Verdict::Fail => {
            Some(attention::failure(suite, run, row))
        }
        _ => suite.standing(own.key).map(|earlier| attention::uncleared(suite, earlier)),
    };
    let mut blocks = vec![Block::Items(failure.into_iter().collect()), search(own)];
    if let Some((row, run)) = row {
        blocks.push(Block::Facts(remarks(suite, run, row)));
        blocks.extend(kinds::summary::findings(suite, row));
    } else {
        blocks.push(Block::Note(failed_job(own)));
    }
    blocks
}

/// The command that seeks the commit behind its failure.
fn search(own: &Measured<'_>) -> Block {
    let suite = own.suite;
    let since = suite.failing_since(own.key).or(suite.standing(own.key).map(|it| &it.since));
    let command = since.filter(|since| since.culprit.is_none()).and_then(|since| {
        let (good, bad) = (since.last_good.as_ref()?, &since.first_bad);
        Some(("To find the commit:", suite.settings.bisect_command(own.key, None, good, bad)?))
    });
    Block::commands(command)
}

/// The job that kept it from running.
fn failed_job(own: &Measured<'_>) -> Html {
    let is_failing = |job: &String| own.suite.rows.get(job).is_some_and(|it| it.failure.is_some());
    let job = names::jobs_of(own.key).find(is_failing);
    job.map(|job| html!("It did not run, as its job {} failed.", own.suite.cell_link(&job)))
        .unwrap_or_default()
}

fn remarks(suite: &At<'_>, run: usize, row: &Row) -> Facts {
    let mut facts = Facts::default();
    let lines = |texts| Html::join(attention::reasons(texts), "<br>");
    if row.verdict != Verdict::Fail {
        let excused = row.expectation.as_ref().and_then(|_| suite.excused(&row.key()));
        if let Some(excused) = excused {
            let reason = excused.expectation.reason.as_deref().map(words::name);
            let about = [Some(excused.state()), reason, Some(excused.age())].into_iter().flatten();
            facts.add("Allowed for", words::dotted(about.map(Html::text)));
        }
        facts.add("Why", lines(&row.reasons));
        facts.add("Output", suite.file_links(run, row));
    }
    facts.add("Earlier attempts", lines(&row.earlier_failures));
    facts.add("Warnings", lines(&row.warnings));
    if let Some(trials) = row.trials.filter(|trials| trials.total > 1) {
        facts.add("Trials", format!("{} of {} passed", trials.passed, trials.total));
    }
    facts
}
