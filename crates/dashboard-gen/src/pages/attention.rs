//! What needs a look in one suite, worst first: what broke, since when, whether it is real, and how
//! to reproduce it.

use std::collections::{BTreeSet, HashMap};

use eval_model::numbers::count;
use eval_model::open::Failure;
use eval_model::{Excused, FailingSince, FailureKind, Finding, IndexMap, Row, SetAside, Verdict};

use super::lasting;
use crate::html::{Html, html};
use crate::state::State;
use crate::suite::At;
use crate::view::{Block, COMMAND_CHARS, Facts, Item, Section};
use crate::words;

const PROBLEMS: usize = 3;
const NAMED_WORKLOADS: usize = 20;

/// At most `most` each of failures, earlier failures and findings; and what that leaves out.
pub(super) fn items(suite: &At<'_>, most: usize) -> (Vec<Item>, Html) {
    let problems: Vec<_> = newest_rows(suite).filter(|row| is_problem(row)).collect();
    let failures = in_turns(failures(suite), |row| &row.entry);
    let standing = in_turns(suite.judged.standing.iter().collect(), |it| &it.row.entry);
    let mut findings: Vec<_> = suite.judged.open_findings().collect();
    // The newest must be listed whatever their size; then come the largest.
    let size = |it: &Finding| it.shifts[0].percent.map_or(f64::INFINITY, f64::abs);
    for range in [findings.len().min(most / 2)..findings.len(), 0..findings.len().min(most)] {
        findings[range].sort_by(|a, b| size(b).total_cmp(&size(a)));
    }
    let unlisted = failures.iter().copied().chain(standing.iter().skip(most).map(|it| &it.row));
    let more = [
        more_failures(suite, unlisted.skip(most.min(failures.len()))),
        more(suite, "cells.html", problems.len().saturating_sub(PROBLEMS), "more problem"),
        more(suite, "index.html#lasting", findings.len().saturating_sub(most), "more finding"),
    ];

    let tonight = |row: &&Row| failure(suite, suite.runs.len() - 1, row);
    let mut items: Vec<_> = failures.iter().take(most).map(tonight).collect();
    items.extend(standing.iter().take(most).map(|earlier| uncleared(suite, earlier)));
    items.extend(problems.iter().take(PROBLEMS).map(tonight));
    items.extend(problems.is_empty().then(|| empty_run(suite)).flatten());
    items.extend(unread(suite));
    items.extend(future(suite));
    items.extend(late(suite));
    items.extend(findings.iter().take(most).map(|finding| lasting::item(suite, finding)));
    items.extend(
        suite
            .judged
            .excused
            .iter()
            .filter(|it| it.is_stuck())
            .take(most)
            .map(|it| stuck(suite, it)),
    );
    items.extend(flaky(suite));
    items.iter_mut().for_each(|item| item.advisory = suite.advisory);
    items.sort_by_key(|item| item.state);
    (items, words::dotted(more))
}

/// One of each workload, then another of each, so that no workload hides the next.
fn in_turns<'a, T>(all: Vec<&'a T>, workload: impl Fn(&'a T) -> &'a String) -> Vec<&'a T> {
    let mut seen: HashMap<_, usize> = HashMap::new();
    let turn = |it: &'a T| (*seen.entry(workload(it)).and_modify(|n| *n += 1).or_default(), it);
    let mut turns: Vec<_> = all.into_iter().map(turn).collect();
    turns.sort_by_key(|(turn, _)| *turn);
    turns.into_iter().map(|(_, it)| it).collect()
}

/// How many of each workload.
fn more_failures<'a>(suite: &At<'_>, rows: impl Iterator<Item = &'a Row>) -> Html {
    let mut by_workload: IndexMap<_, usize> = IndexMap::new();
    rows.for_each(|row| *by_workload.entry(&row.entry).or_default() += 1);
    let all = more(suite, "cells.html", by_workload.values().sum(), "more failure");
    let share =
        |(name, failures): (&&String, &usize)| html!("{} of {}", failures, words::code(name));
    Html::join([all, words::some(&by_workload, NAMED_WORKLOADS, share)], ": ")
}

fn more(suite: &At<'_>, file: &str, number: usize, noun: &str) -> Html {
    if number > 0 { suite.link(file, count(number, noun)) } else { Html::default() }
}

pub(super) fn set_aside<'a>(
    files: impl Iterator<Item = &'a SetAside>,
    most: usize,
    reason_chars: usize,
) -> Section {
    let row = |it: &SetAside| [words::code(&it.file), words::clipped(&it.reason, reason_chars)];
    let table = Block::table("Files set aside", &[("File", ""), ("Why", "")], files, most, row);
    Section::new("set-aside", "Files set aside", [table])
}

fn newest_rows<'a>(suite: &At<'a>) -> impl Iterator<Item = &'a Row> {
    suite.history.latest().into_iter().flat_map(|record| &record.rows)
}

fn is_problem(row: &Row) -> bool {
    row.failure.is_some() && !row.is_regression()
}

/// Those of the newest run, the newest first, and a whole job before a cell.
fn failures<'a>(suite: &At<'a>) -> Vec<&'a Row> {
    let mut failed: Vec<_> = newest_rows(suite).filter(|row| row.is_regression()).collect();
    failed.sort_by_cached_key(|row| {
        let nights = suite.failing_since(&row.key()).map_or(usize::MAX, |since| since.nights);
        (nights, suite.members_of(&row.key()).is_empty())
    });
    failed
}

/// A failed row of the newest results, with its past.
pub(super) fn failure(suite: &At<'_>, run: usize, row: &Row) -> Item {
    let key = row.key();
    let mut item = row_item(suite, row);
    match (suite.failing_since(&key), suite.standing(&key)) {
        (Some(since), _) => {
            let is_new = since.first_bad == suite.runs[run].run;
            let age = if is_new { "new".to_owned() } else { count(since.nights, "night") };
            onset(suite, since, &age, &mut item.facts);
        }
        (None, Some(earlier)) if row.is_regression() => return uncleared(suite, earlier),
        (None, _) if row.is_regression() => item.facts.add("Failed on", suite.run_link(run)),
        (None, _) => outage(suite, &mut item.facts),
    }
    add_past(suite, &key, &mut item.facts);
    item.facts.add("Output", output(suite, run, row));
    item
}

/// An earlier failure that no run has cleared.
pub(super) fn uncleared(suite: &At<'_>, earlier: &Failure) -> Item {
    let Failure { row, since, .. } = earlier;
    let mut item = row_item(suite, row);
    item.facts.add("Last failed", suite.ref_link(&earlier.run));
    let tonight =
        suite.history.cells().get(&since.key).and_then(|cell| cell.verdict(suite.runs.len() - 1));
    let device = suite.runs.last().and_then(|run| run.conditions.device.as_deref());
    let elsewhere = earlier.elsewhere(device).map(|why| words::clip(&why, 300));
    let why = match tonight {
        _ if suite.runs.last().is_some_and(|run| !run.is_decisive) => {
            "a trial, or a re-run of older code, clears nothing"
        }
        _ if let Some(why) = &elsewhere => why,
        Some(Verdict::Record) => "it has lost its baseline; restore that, or bless the cell again",
        None if suite.history.job_verdict(&since.key, suite.runs.len() - 1).is_some() => {
            "its job did not get to it"
        }
        _ => "it has not been judged since",
    };
    item.facts.add("Not cleared", why);
    onset(suite, since, "", &mut item.facts);
    add_past(suite, &since.key, &mut item.facts);
    item.facts.add("Output", suite.position_of(&earlier.run).map(|run| output(suite, run, row)));
    item
}

fn onset(suite: &At<'_>, since: &FailingSince, age: &str, facts: &mut Facts) {
    let (good, bad) = (since.last_good.as_ref(), &since.first_bad);
    facts.add("First bad run", words::dotted([suite.ref_link(bad), words::quiet(age)]));
    let last_good = good.map_or_else(|| words::quiet("none stored"), |run| suite.ref_link(run));
    let members = suite.members_of(&since.key);
    let verdicts = |run| members.iter().filter_map(move |cell| cell.verdict(run));
    let whole = good.and_then(|run| suite.position_of(run));
    // A job that ran to its end need not have been good.
    match whole.map_or(0, |run| verdicts(run).filter(|it| *it == Verdict::Fail).count()) {
        0 => facts.add("Last good run", last_good),
        failed => {
            let doubt = words::quiet(format!("{} failed", count(failed, "cell")));
            facts.add("Last ran to its end", words::dotted([last_good, doubt]));
        }
    }
    let lost = whole.map_or(0, |run| verdicts(run).count());
    let lost = lost.saturating_sub(verdicts(suite.runs.len() - 1).count());
    facts.add("Not run", (lost > 0).then(|| count(lost, "cell")));
    facts.add("Commits", suite.commit_range(good, bad));
    facts.add("Changed then", words::some(&since.coincides, 4, words::field_change));
    suite.add_causes(since.investigation.as_deref(), facts);
}

fn add_past(suite: &At<'_>, key: &str, facts: &mut Facts) {
    facts.add("Recent runs", (suite.runs.len() > 1).then(|| suite.cell_strip(key, 14)));
    if let Some(flaky) = suite.flaky(key) {
        let nights = count(flaky.nights, "night");
        facts.add("Flaky", format!("failed {} separate times in {nights}", flaky.episodes));
    }
}

/// A row with its reasons and its command, but nothing of its past.
pub(super) fn row_item(suite: &At<'_>, row: &Row) -> Item {
    let title = if row.is_about_run() {
        Html::text("This is no regression: the run itself broke")
    } else {
        suite.cell_link(&row.key())
    };
    let label = words::failure(row.failure.unwrap_or(FailureKind::Workload));
    let mut item = Item::new(State::of_row(row), label, title);
    item.reasons = reasons(&row.reasons);
    item.command = reproduction(row);
    item
}

pub(super) fn output(suite: &At<'_>, run: usize, row: &Row) -> Html {
    let workflow = words::workflow_link(&suite.runs[run].run);
    words::dotted([suite.file_links(run, row)].into_iter().chain(workflow))
}

pub(super) fn reasons(reasons: &[String]) -> Vec<Html> {
    let more = (reasons.len() > 4).then(|| words::quiet(format!("and {} more", reasons.len() - 4)));
    reasons.iter().take(4).map(|reason| words::clipped(reason, 700)).chain(more).collect()
}

/// aorta stores no command, only the recipe.
fn reproduction(row: &Row) -> Option<String> {
    let of_recipe = |recipe: &str| {
        let recipe = eval_model::shell::quote(recipe);
        format!("aorta sweep run --recipe {recipe} --output-dir repro --strict")
    };
    let command = row.reproduce.clone().or_else(|| row.recipe.as_deref().map(of_recipe));
    command.filter(|command| command.len() <= COMMAND_CHARS)
}

/// Since when the suite's runs have had problems of their own.
fn outage(suite: &At<'_>, facts: &mut Facts) {
    let sound = suite.runs.iter().rposition(|run| run.problems.is_empty());
    let first = sound.map_or(0, |sound| sound + 1).min(suite.runs.len() - 1);
    let age = words::quiet(count(suite.runs.len() - first, "run"));
    facts.add("First bad run", words::dotted([suite.run_link(first), age]));
    facts.add("Last good run", sound.map(|run| suite.run_link(run)));
    facts.add("Host", suite.runs[suite.runs.len() - 1].host.as_deref().map(words::name));
}

/// A run that is broken without a row that says so.
fn empty_run(suite: &At<'_>) -> Option<Item> {
    let problems = &suite.runs.last().filter(|run| !run.problems.is_empty())?.problems;
    let title = Html::text("The run has no results");
    let mut item = Item::new(State::Broken, words::failure(FailureKind::NothingRan), title);
    item.reasons = reasons(problems);
    outage(suite, &mut item.facts);
    Some(item)
}

fn unread(suite: &At<'_>) -> Option<Item> {
    let file = suite.judged.unread.as_ref()?;
    let title = html!("{} was set aside, and may hold newer news", words::code(&file.file));
    let reasons = reasons(std::slice::from_ref(&file.reason));
    Some(Item { reasons, ..Item::new(State::Unreadable, "Unreadable", title) })
}

fn future(suite: &At<'_>) -> Option<Item> {
    let run = suite.ref_link(suite.judged.future_run.as_ref()?);
    let title = html!("The run of {} is dated in the future", run);
    let reasons = vec![Html::text(
        "Whether the suite is late cannot be told until its next run. Check its machine's clock.",
    )];
    Some(Item { reasons, ..Item::new(State::Unreadable, "Dated in the future", title) })
}

fn late(suite: &At<'_>) -> Option<Item> {
    let every_hours = suite.settings.every_hours;
    let (last, _) = suite.judged.heartbeat.as_ref().filter(|_| suite.is_late())?;
    let silence = words::span(last.generated_at, suite.now);
    let mut item =
        Item::new(State::Late, "Late", html!("No scheduled run since {}", suite.ref_link(last)));
    let expected = every_hours.map(|hours| format!(", and one is due every {hours} hours"));
    let advice = "Check the schedule, the runner and the publish step.";
    let reason = html!("That was {} before this page was built{}. {}", silence, expected, advice);
    item.reasons.push(reason);
    Some(item)
}

/// A flaky cell that has stopped passing.
fn stuck(suite: &At<'_>, cell: &Excused) -> Item {
    let mut item = Item::new(State::Failing, "No longer flaky", suite.cell_link(&cell.key));
    let row = suite.rows.get(cell.key.as_str());
    item.reasons = row.map(|row| reasons(&row.reasons)).unwrap_or_default();
    item.command = row.and_then(|row| reproduction(row));
    item.facts.add("Failed", format!("{} running", count(cell.failures_running, "night")));
    item.facts.add("Marked flaky for", cell.expectation.reason.as_deref().map(words::name));
    add_past(suite, &cell.key, &mut item.facts);
    item
}

fn flaky(suite: &At<'_>) -> Option<Item> {
    let flipping =
        suite.analysis.flaky.iter().filter(|flaky| suite.failing_since(&flaky.key).is_none());
    let retried = newest_rows(suite).filter(|row| row.is_flaky()).map(Row::key);
    let keys: BTreeSet<_> = flipping.map(|flaky| flaky.key.clone()).chain(retried).collect();
    let label = format!("{} with unsteady results", count(keys.len(), "cell"));
    let title = suite.link("index.html#flaky", label);
    let reasons = vec![words::some(&keys, 4, |key| suite.cell_link(key))];
    (!keys.is_empty()).then(|| Item { reasons, ..Item::new(State::Flaky, "Flaky", title) })
}
