//! The words of the issue and of its comments.

use std::collections::HashMap;

use eval_model::investigation::Investigation;
use eval_model::news::News;
use eval_model::numbers::{count, significant, with_unit};
use eval_model::suite::Suite;
use eval_model::{
    FailingSince, FieldChange, Finding, Row, RunRef, Shape, Shift, ShiftState, Timestamp, Verdict,
};
use reports::markdown::{Document, Limit, Table, clip, code, link, text};
use reports::{breakage, commit_range, problems_table, reasons, run_line, toolchain_table};

use crate::findings::{open_findings, open_shifts, shifts};
use crate::memory::{FLIPPING_GREEN_NIGHTS, Memory, without_marker};
use crate::message::{Action, Message};
use crate::news;
use crate::night::Night;
use crate::review::Review;

/// Left free in every body for the notice of a silence.
const SILENCE_BYTES: usize = 3000;
/// A comment arrives as mail, and the body above it has the rest.
const COMMENT: Limit = Limit { bytes: 20_000, rows: 20 };
const FINDINGS_SHOWN: usize = 10;
const LONGEST_NAME: usize = 200;
const LOST_BASELINE: &str = "it has lost its baseline; restore that, or bless the cell again";

pub(crate) fn title(night: &Night<'_>, review: &Review<'_>) -> String {
    let suite = &night.record.suite;
    let first_bad = open_findings(&night.analysis).map(|finding| finding.first_bad.generated_at);
    let failing = night.analysis.failing.iter().map(|failing| failing.first_bad.generated_at);
    let since = first_bad.chain(failing).chain(review.since()).min();
    let since = since.map(|since| format!(" since {}", date(since))).unwrap_or_default();
    match (breakage(night.record), review.troubles()) {
        (Some(broken), None) => format!("{} in {suite}{since}", capitalised(&broken)),
        (Some(broken), Some(troubles)) => {
            format!("{} in {suite}; also {troubles}{since}", capitalised(&broken))
        }
        (None, troubles) => {
            let troubles = troubles.as_deref().unwrap_or("not proven fixed");
            format!("Regression in {suite}: {troubles}{since}")
        }
    }
}

pub(crate) fn body(night: &Night<'_>, review: &Review<'_>, earlier: &Memory) -> String {
    let (record, marker) = (night.record, review.memory.marker(&night.record.suite));
    let mut document = Document::new(record.run_url.as_deref());
    let state = match (breakage(record), review.troubles()) {
        _ if review.is_clear() => "is green again".to_owned(),
        (Some(broken), None) => format!("could not be judged ({broken})"),
        (_, troubles) => {
            format!("has {}", troubles.as_deref().unwrap_or("failures that are not proven fixed"))
        }
    };
    document.text(format!("**The suite {} {state}.** {}", code(&record.suite), run_line(record)));
    add_notices(&mut document, review);
    add_news(&mut document, night, review);
    let still = review.still.iter().map(|(row, streak)| (*row, Some(streak.since)));
    document.table(failures_table("Still failing", night, still));
    add_findings(&mut document, night, open_findings(&night.analysis));
    add_waiting(&mut document, review);
    add_settled(&mut document, night, review, earlier);
    document.table(reports::excused_table(&night.excused));
    let versions = record.toolchain.iter().chain(&record.provenance);
    let versions = versions.map(|(name, version)| [code(name), code(version)]);
    document.table(Table::new("Versions", ["What", "Version"], versions).folded());
    document.text(
        "Owlet rewrites this text after each run, and closes the issue once all of it is settled.",
    );
    let limit = Limit::BODY.less(marker.len() + 1 + SILENCE_BYTES);
    format!("{marker}\n{}", document.render(limit))
}

pub(crate) fn comment(
    id: &str,
    action: Action,
    night: &Night<'_>,
    review: &Review<'_>,
    earlier: &Memory,
) -> String {
    let record = night.record;
    let mut document = Document::new(record.run_url.as_deref());
    let headline = match action {
        Action::Close => "Green again, so this issue is closed.".to_owned(),
        Action::Reopen => format!("Reopened: {}.", news::summary(action, night, review)),
        _ => format!("{}.", capitalised(&news::summary(action, night, review))),
    };
    document.text(format!("**{headline}** {}", run_line(record)));
    add_news(&mut document, night, review);
    add_findings(&mut document, night, news::findings(night, review));
    add_settled(&mut document, night, review, earlier);
    event_marker(id) + &document.render(COMMENT)
}

/// `standing` is the body of an issue that is open already, and stays below the notice.
pub(crate) fn silence(
    news: News,
    action: Action,
    suite: &Suite,
    last: &RunRef,
    memory: &Memory,
    standing: Option<&str>,
) -> Message {
    let pace = suite.every_hours.map(|hours| format!(", though it should run every {hours} hours"));
    let pace = pace.unwrap_or_default();
    let notice = format!(
        "**The suite {} has gone silent.** It has published no scheduled run since {}{pace}. \
         Check that its workflow is enabled, that its runner is online, and that it can push to the history branch.\n",
        code(&suite.name),
        run_link(last),
    );
    let head = format!("{}\n{notice}", memory.marker(&suite.name));
    let standing =
        standing.map(without_marker).filter(|text| head.len() + text.len() < Limit::BODY.bytes);
    Message {
        action,
        title: format!("No results from {} since {}", suite.name, last.date()),
        body: standing.map_or_else(|| head.clone(), |text| format!("{head}\n{text}")),
        comment: (action != Action::Open).then(|| event_marker(&news.id) + &notice),
        news: Some(news),
    }
}

fn event_marker(id: &str) -> String {
    format!("<!-- owlet:event {id} -->\n\n")
}

fn add_notices(document: &mut Document, review: &Review<'_>) {
    if review.findings_held {
        let lasting = count(review.memory.findings.count, "lasting regression");
        document
            .text(format!("The history is absent or incomplete, so {lasting} could not be checked and still count."));
    }
    if review.overflow_held {
        document
            .text("Not every earlier failure is known by name, so only a run that skips nothing more can close this.");
    }
}

fn add_news(document: &mut Document, night: &Night<'_>, review: &Review<'_>) {
    document.table(problems_table(night.record));
    let new = review.new.iter().map(|row| (*row, None));
    document.table(failures_table("New failures", night, new));
    document.table(toolchain_table(&review.toolchain));
}

/// Each row comes with the issue's own idea of when it began, for want of a history.
fn failures_table<'a>(
    title: &str,
    night: &Night<'_>,
    rows: impl Iterator<Item = (&'a Row, Option<Timestamp>)>,
) -> Table {
    let failing = night.analysis.failing.iter();
    let failing: HashMap<&str, &FailingSince> =
        failing.map(|failing| (failing.key.as_str(), failing)).collect();
    let rows = rows.map(|(row, remembered)| {
        let key = row.key();
        let known = failing.get(key.as_str());
        let since = known.map(|known| run_link(&known.first_bad)).or(remembered.map(date));
        let found = known.and_then(|known| known.investigation.as_deref());
        let range =
            known.and_then(|known| commits(night, known.last_good.as_ref()?, &known.first_bad));
        let commits = range.filter(|_| !found.is_some_and(Investigation::blames_the_code));
        let cause = found.map(|found| cause(night, found));
        let reproduce = row.reproduce.as_deref().map(code);
        let [since, commits, cause, reproduce] =
            [since, commits, cause, reproduce].map(Option::unwrap_or_default);
        [code(&key), reasons(row), since, commits, cause, reproduce]
    });
    Table::new(title, ["Cell", "Reason", "Since", "Commits", "Cause", "Reproduce"], rows)
}

fn add_findings<'a>(
    document: &mut Document,
    night: &Night<'_>,
    findings: impl Iterator<Item = &'a Finding>,
) {
    let findings: Vec<_> = findings.collect();
    if findings.is_empty() {
        return;
    }
    let rows = night.record.rows.iter();
    let commands: HashMap<_, _> =
        rows.filter_map(|row| Some((row.key(), row.reproduce.as_deref()?))).collect();
    for finding in findings.iter().take(FINDINGS_SHOWN) {
        let heading =
            if finding.shape == Shape::Alternation { "Two levels" } else { "Lasting regression" };
        let since = run_link(&finding.first_bad);
        let title =
            finding.title_with(str::to_owned, |name| code(&clip(name, LONGEST_NAME))).concat();
        let (id, onset) = (code(&finding.id), onset(night, finding));
        document.text(format!("### {heading} since {since}\n\nFinding {id}: {title}. {onset}"));
        for found in finding.investigations.iter().take(FINDINGS_SHOWN) {
            let evidence = found.evidence_in_words().map(|words| format!(" ({})", text(&words)));
            document.text(format!(
                "**Cause:** {}{}",
                cause(night, found),
                evidence.unwrap_or_default()
            ));
        }
        let rows = open_shifts(finding).map(|shift| {
            let level = |level: f64| text(&with_unit(&level.into(), shift.unit.as_deref()));
            let change = news::size(shift);
            let change = if shift.confirmed { change + ", confirmed" } else { change };
            let change = change
                + &shift
                    .disturbed
                    .as_ref()
                    .map(|why| format!("; {}", text(why)))
                    .unwrap_or_default();
            let reproduce =
                commands.get(&shift.key).map(|command| code(command)).unwrap_or_default();
            let [before, after, noise] = [shift.before, shift.after, shift.noise].map(level);
            [code(&shift.key), code(&shift.metric), before, after, change, noise, reproduce]
        });
        let columns = ["Cell", "Metric", "Before", "After", "Change", "Noise", "Reproduce"];
        document.table(Table::new("", columns, rows));
        if let Some(worst) = open_shifts(finding).next() {
            document.text(next_steps(night, finding, worst));
        }
    }
    if findings.len() > FINDINGS_SHOWN {
        let more = findings.len() - FINDINGS_SHOWN;
        document.text(format!("… and {more} more, which `owlet changes` lists."));
    }
}

fn end_of<'a>(night: &Night<'a>, finding: &'a Finding) -> &'a RunRef {
    night.history.map_or(&finding.first_bad, |history| history.end_of(finding))
}

/// How a finding began, and what else changed then.
fn onset(night: &Night<'_>, finding: &Finding) -> String {
    let alternates = finding.shape == Shape::Alternation;
    let mut line = if alternates {
        "Nights switch between the levels below, which are told once and not as changes.".to_owned()
    } else {
        let shape = if finding.shape == Shape::Drift { "A slow drift" } else { "A step" };
        let range = commits(night, &finding.last_good, end_of(night, finding));
        let range = range.map(|range| format!(" Commits: {range}.")).unwrap_or_default();
        format!("{shape} after {}, the last good run.{range}", run_link(&finding.last_good))
    };
    for FieldChange { name, before, after, .. } in finding.coincides.iter().take(5) {
        let (name, before, after) = (code(name), text(before), text(after));
        line += &match alternates {
            true => {
                format!(" The worse one comes with {name} {after}, and the better with {before}.")
            }
            false => format!(" {name} went from {before} to {after}."),
        };
    }
    line
}

/// Commands for the worst series of a finding, which need no history, and one for all of it.
fn next_steps(night: &Night<'_>, finding: &Finding, worst: &Shift) -> String {
    let suite = night.suite;
    let (good, bad) = (&finding.last_good, end_of(night, finding));
    let bisect = suite.bisect_command(&worst.key, Some(&worst.metric), good, bad);
    let bisect = bisect.filter(|_| finding.needs_a_search());
    let bisect = bisect.map(|command| format!("- To find the commit: {}\n", code(&command)));
    let level = [&worst.key, "--metric", &worst.metric, "--level", &significant(worst.now, 6)];
    let accept = code(&suite.acknowledge_command(&level));
    let bisect = bisect.unwrap_or_default();
    if open_shifts(finding).count() == 1 {
        return format!("{bisect}- To accept the new level: {accept}");
    }
    let all = code(&suite.acknowledge_command(&["--finding", &finding.id]));
    format!("{bisect}- To accept all of it: {all}\n- To accept the worst alone: {accept}")
}

/// Earlier failures that did not fail tonight, and are not proven fixed.
fn add_waiting(document: &mut Document, review: &Review<'_>) {
    let held = review.held.values().map(|(why, cells)| match why {
        Some(row) if row.verdict == Verdict::Record => {
            [code(&row.key()), cells.to_string(), LOST_BASELINE.to_owned()]
        }
        Some(row) => [code(&row.key()), cells.to_string(), reasons(row)],
        None => ["the run".to_owned(), cells.to_string(), "it did not get to them".to_owned()],
    });
    let elsewhere = review.elsewhere.iter();
    let held = held
        .chain(elsewhere.map(|(why, cells)| ["the run".to_owned(), cells.to_string(), text(why)]));
    let columns = ["Cell or job", "Failures", "Why"];
    document.table(Table::new("Failed before, and not judged again", columns, held));
    let flaky = review.on_probation.iter();
    let flaky =
        flaky.map(|(key, greens)| [code(key), format!("{greens} of {FLIPPING_GREEN_NIGHTS}")]);
    document.table(Table::new("Passing, but flaky", ["Cell", "Green nights"], flaky));
}

fn add_settled(document: &mut Document, night: &Night<'_>, review: &Review<'_>, earlier: &Memory) {
    document.table(reports::cells_table("Fixed", &review.fixed));
    let remembered = shifts(&night.analysis).filter(|shift| earlier.findings.holds(shift));
    let settled = remembered.filter_map(|shift| {
        let how = match shift.state {
            ShiftState::Recovered => "recovered",
            ShiftState::Acknowledged => "acknowledged",
            ShiftState::Retired => "no longer measured",
            _ => return None,
        };
        (!review.memory.findings.holds(shift))
            .then(|| [code(&shift.key), code(&shift.metric), how.to_owned()])
    });
    document.table(Table::new("Settled lasting regressions", ["Cell", "Metric", "How"], settled));
    if review.retired > 0 {
        document
            .text(format!("No longer in the suite: {}.", count(review.retired, "earlier failure")));
    }
}

fn commits(night: &Night<'_>, good: &RunRef, bad: &RunRef) -> Option<String> {
    commit_range(night.record.repo_url.as_deref(), good.commit.as_deref(), bad.commit.as_deref())
}

fn cause(night: &Night<'_>, found: &Investigation) -> String {
    let linked = found.commits().map(|commits| {
        link(&code(&commits.label()), commits.url(night.record.repo_url.as_deref()).as_deref())
            + " "
    });
    linked.unwrap_or_default() + &text(&found.in_words())
}

fn run_link(run: &RunRef) -> String {
    link(&run.date(), run.url.as_deref())
}

fn date(time: Timestamp) -> String {
    time.strftime("%Y-%m-%d").to_string()
}

fn capitalised(words: &str) -> String {
    let mut chars = words.chars();
    chars.next().into_iter().flat_map(char::to_uppercase).chain(chars).collect()
}
