//! What needs a look in one suite, worst first: what broke, since when, whether it is real, and how
//! to reproduce it.

use eval_model::investigation::Investigation;
use eval_model::numbers::count;
use eval_model::open::Failure;
use eval_model::{
    Excused, FailingSince, FailureKind, Finding, Row, SetAside, Shape, Shift, ShiftState, Verdict,
};

use crate::html::{Html, html};
use crate::state::State;
use crate::suite::At;
use crate::view::{Facts, Item, Section, Table};
use crate::words;

/// A longer command is not shown: a part of one would mislead.
const COMMAND_CHARS: usize = 4000;
const PROBLEMS: usize = 3;

/// At most `most` failures and as many findings, and how many were left out.
pub(super) fn items(suite: &At<'_>, most: usize) -> (Vec<Item>, usize) {
    let problems: Vec<_> = newest_rows(suite).filter(|row| is_problem(row)).collect();
    let failures = failures(suite);
    let findings: Vec<_> = suite.judged.open_findings().collect();
    let standing = &suite.judged.standing;
    let more = problems.len().saturating_sub(PROBLEMS)
        + (failures.len() + standing.len()).saturating_sub(most)
        + findings.len().saturating_sub(most);

    let tonight = |row: &&Row| failure(suite, suite.runs.len() - 1, row);
    let earlier = standing.iter().map(|earlier| uncleared(suite, earlier));
    let mut items: Vec<_> = failures.iter().map(tonight).chain(earlier).take(most).collect();
    items.extend(problems.iter().take(PROBLEMS).map(tonight));
    items.extend(problems.is_empty().then(|| empty_run(suite)).flatten());
    items.extend(unread(suite));
    items.extend(future(suite));
    items.extend(late(suite));
    items.extend(findings.iter().take(most).map(|finding| lasting(suite, finding)));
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
    (items, more)
}

pub(super) fn set_aside<'a>(
    files: impl Iterator<Item = &'a SetAside>,
    most: usize,
    reason_chars: usize,
) -> Section {
    let row = |it: &SetAside| [words::code(&it.file), words::clipped(&it.reason, reason_chars)];
    let table = Table::of("Files set aside", &[("File", ""), ("Why", "")], files, most, row);
    Section::new("set-aside", "Files set aside", [table])
}

fn newest_rows<'a>(suite: &At<'a>) -> impl Iterator<Item = &'a Row> {
    suite.history.latest().into_iter().flat_map(|record| &record.rows)
}

fn is_problem(row: &Row) -> bool {
    row.failure.is_some() && !row.is_regression()
}

/// Those of the newest run, the newest first.
fn failures<'a>(suite: &At<'a>) -> Vec<&'a Row> {
    let mut failed: Vec<_> = newest_rows(suite).filter(|row| row.is_regression()).collect();
    failed.sort_by_cached_key(|row| {
        suite.failing_since(&row.key()).map_or(usize::MAX, |since| since.nights)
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
fn uncleared(suite: &At<'_>, earlier: &Failure) -> Item {
    let Failure { row, since, .. } = earlier;
    let mut item = row_item(suite, row);
    item.facts.add("Last failed", suite.ref_link(&earlier.run));
    let tonight =
        suite.history.cells().get(&since.key).and_then(|cell| cell.verdict(suite.runs.len() - 1));
    let why = match tonight {
        _ if suite.runs.last().is_some_and(|run| !run.is_decisive) => {
            "a trial, or a re-run of older code, clears nothing"
        }
        Some(Verdict::Record) => "it has lost its baseline; restore that, or bless the cell again",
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
    facts.add("Last good run", last_good);
    facts.add("Commits", suite.commit_range(good, bad));
    facts.add("Changed then", words::some(&since.coincides, 4, words::field_change));
    add_causes(suite, since.investigation.as_deref(), facts);
}

fn add_causes<'a>(
    suite: &At<'_>,
    found: impl IntoIterator<Item = &'a Investigation>,
    facts: &mut Facts,
) {
    for found in found.into_iter().take(4) {
        let evidence = found.evidence_in_words().map(|it| words::quiet(words::clip(&it, 400)));
        let label = if found.culprit().is_some() { "Culprit" } else { "Cause" };
        facts.add(label, Html::join([suite.cause(found)].into_iter().chain(evidence), "<br>"));
    }
}

fn add_past(suite: &At<'_>, key: &str, facts: &mut Facts) {
    let cell = suite.history.cells().get(suite.history.current_key(key));
    let cell = cell.filter(|_| suite.runs.len() > 1);
    facts.add("Recent runs", cell.map(|cell| suite.cell_strip(cell, 14)));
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

fn lasting(suite: &At<'_>, finding: &Finding) -> Item {
    let open: Vec<_> =
        finding.shifts.iter().filter(|shift| shift.state == ShiftState::Open).collect();
    let (worst, is_step) = (open[0], finding.shape == Shape::Step);
    let title = match finding.scope.cell {
        Some(_) => suite.cell_link(&worst.key),
        None => super::changes::title(finding),
    };
    let (label, began) = match finding.shape {
        Shape::Drift => ("Slow drift", "Began about"),
        Shape::Alternation => ("Two levels", "First seen"),
        _ => ("Lasting regression", "First bad run"),
    };
    let mut item = Item::new(State::Regressed, label, title);
    let line = |shift: &&Shift| {
        let cell = if finding.scope.cell.is_some() {
            Html::default()
        } else {
            suite.cell_link(&shift.key)
        };
        Html::join([cell, super::changes::shift_in_words(shift)], " ")
    };
    let more =
        (open.len() > 4).then(|| words::quiet(format!("and {} more series", open.len() - 4)));
    item.reasons = open.iter().take(4).map(line).chain(more).collect();
    item.facts.add("Finding", words::code(&finding.id));
    item.facts.add(began, suite.ref_link(&finding.first_bad));
    let fields = words::some(&finding.coincides, 4, words::field_change);
    if finding.shape == Shape::Alternation {
        let none = || words::quiet("no recorded field");
        item.facts.add("Told apart by", if fields.is_empty() { none() } else { fields });
    } else {
        item.facts.add("Last good run", suite.ref_link(&finding.last_good));
        item.facts.add("Commits", suite.commit_range(Some(&finding.last_good), &finding.first_bad));
        item.facts.add("Changed then", fields);
    }
    add_causes(suite, &finding.investigations, &mut item.facts);
    item.facts.add("Evidence", super::changes::evidence(worst));
    let command =
        ["owlet", "bisect", &worst.key, "--metric", &worst.metric, "--suite", suite.name()];
    item.command = (is_step && !finding.is_explained())
        .then(|| eval_model::shell::join(command))
        .filter(|command| command.len() <= COMMAND_CHARS);
    item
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
    let keys: std::collections::BTreeSet<_> =
        flipping.map(|flaky| flaky.key.clone()).chain(retried).collect();
    let label = format!("{} with unsteady results", count(keys.len(), "cell"));
    let title = suite.link("index.html#flaky", label);
    let reasons = vec![words::some(&keys, 4, |key| suite.cell_link(key))];
    (!keys.is_empty()).then(|| Item { reasons, ..Item::new(State::Flaky, "Flaky", title) })
}
