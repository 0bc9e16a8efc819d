//! What is new in a run, in plain text. The issue's comment, the posts and the feed all say this.

use std::collections::HashMap;

use eval_core::watch::Novelty;
use eval_model::investigation::{Cause, Investigation};
use eval_model::news::{Item, ItemKind, Kind, News};
use eval_model::numbers::{count, percent, with_unit};
use eval_model::suite::Suite;
use eval_model::words::{self, clip};
use eval_model::{Finding, Row, RunRef, Shape, Shift, Timestamp};
use reports::breakage;

use crate::findings::{open_findings, open_shifts};
use crate::hashes::hash;
use crate::message::Action;
use crate::night::Night;
use crate::review::Review;

const MOST_ITEMS: usize = 10;
/// Escaped, both still fit the 3,000 characters of a block in Slack.
const LONGEST_NAME: usize = 200;
const LONGEST_DETAIL: usize = 300;

pub(crate) fn of_run(action: Action, night: &Night<'_>, review: &Review<'_>) -> News {
    let record = night.record;
    let faults = record.problems().into_iter();
    let faults = faults.map(|(kind, why)| item(ItemKind::Fault, words::failure(kind), &why));
    // After a closing, what fails is worth telling whether or not it is new.
    let again = review.still.iter().map(|(row, _)| row).filter(|_| action == Action::Reopen);
    let failing = night.analysis.failing.iter();
    let causes = failing.filter_map(|it| Some((&it.key, it.investigation.as_deref()?))).collect();
    let mut all = faults
        .chain(review.new.iter().chain(again).map(|row| failure(row, &causes)))
        .chain(findings(night, review).flat_map(regressions))
        .chain(review.fixed.iter().map(|key| item(ItemKind::Fixed, key, "")));
    let lasting = review.memory.findings.count;
    News {
        // The comments on open issues are known by this recipe.
        id: hash(&format!("{action:?} {} {} {lasting}", record.run_id, record.generated_at)),
        suite: record.suite.clone(),
        kind: match action {
            Action::Open => Kind::Opened,
            Action::Update => Kind::Updated,
            Action::Reopen => Kind::Reopened,
            Action::Close => Kind::Closed,
        },
        time: record.generated_at,
        headline: format!("{}: {}", record.suite, summary(action, night, review)),
        items: all.by_ref().take(MOST_ITEMS).collect(),
        more: all.count(),
        run_id: record.run_id.clone(),
        run_url: record.run_url.clone(),
        commit: record.commit.clone(),
        issue_url: None,
    }
}

pub(crate) fn of_silence(suite: &Suite, last: &RunRef, now: Timestamp) -> News {
    News {
        id: hash(&format!("Silence {}", last.id)),
        suite: suite.name.clone(),
        kind: Kind::Silent,
        time: now,
        headline: format!("{}: no scheduled run since {}", suite.name, last.date()),
        items: Vec::new(),
        more: 0,
        run_id: last.id.clone(),
        run_url: last.url.clone(),
        commit: last.commit.clone(),
        issue_url: None,
    }
}

/// Such as `2 new failures; a new lasting regression`.
pub(crate) fn summary(action: Action, night: &Night<'_>, review: &Review<'_>) -> String {
    if action == Action::Close {
        return "green again".to_owned();
    }
    let parts = [
        breakage(night.record).filter(|_| review.newly_broken || action == Action::Reopen),
        (!review.new.is_empty()).then(|| count(review.new.len(), "new failure")),
        review
            .overflow_changed
            .then(|| format!("other cells are among the {} that fail", review.failing())),
    ];
    let mut lasting: Vec<_> = findings(night, review).map(|it| what_is_new(it, review)).collect();
    lasting.sort_unstable();
    lasting.dedup();
    let parts = parts
        .into_iter()
        .flatten()
        .chain(lasting.into_iter().map(str::to_owned))
        .reduce(|all, next| format!("{all}; {next}"));
    parts.or_else(|| review.troubles()).unwrap_or_default()
}

/// The findings that are news.
pub(crate) fn findings<'a>(
    night: &'a Night<'_>,
    review: &Review<'_>,
) -> impl Iterator<Item = &'a Finding> {
    open_findings(&night.analysis).filter(|it| review.memory.findings.novelty(it).is_some())
}

fn what_is_new(finding: &Finding, review: &Review<'_>) -> &'static str {
    match (review.memory.findings.novelty(finding), finding.shape) {
        (Some(Novelty::Worse), _) => "a lasting regression got worse",
        (_, Shape::Alternation) => "timings alternate between two levels",
        _ => "a new lasting regression",
    }
}

pub(crate) fn size(shift: &Shift) -> String {
    shift.percent.map_or_else(|| "from zero".to_owned(), percent)
}

fn failure(row: &Row, causes: &HashMap<&String, &Investigation>) -> Item {
    let why = match row.failure {
        Some(kind) if row.reasons.is_empty() => words::failure(kind).to_owned(),
        _ => row.reasons.join("; "),
    };
    item(ItemKind::Failure, &row.key(), &(blame(causes.get(&row.key()).copied()) + &why))
}

/// It comes first, as the end of a detail may be cut.
fn blame(found: Option<&Investigation>) -> String {
    let known = found.filter(|found| found.cause != Cause::Unknown);
    known.map(|found| format!("Cause: {}. ", clip(&found.verdict(), 120))).unwrap_or_default()
}

/// One item for a finding, but one for each metric of a lone cell.
fn regressions(finding: &Finding) -> Vec<Item> {
    let went = |shift: &Shift| {
        let [before, after] = [shift.before, shift.after]
            .map(|level| with_unit(&level.into(), shift.unit.as_deref()));
        format!("{} went from {before} to {after} ({})", shift.metric, size(shift))
    };
    let cause = blame(finding.investigations.first());
    if finding.scope.cell.is_some() && finding.shape != Shape::Alternation {
        let own = |shift: &Shift| {
            item(ItemKind::Regression, &shift.key, &format!("{cause}{}", went(shift)))
        };
        return open_shifts(finding).map(own).collect();
    }
    let title = finding.title_with(str::to_owned, str::to_owned).concat();
    let worst = open_shifts(finding).take(1);
    let detail = |shift: &Shift| {
        format!("{cause}finding {}; the worst is {}: {}", finding.id, shift.key, went(shift))
    };
    worst.map(|shift| item(ItemKind::Regression, &title, &detail(shift))).collect()
}

/// Each text is one line, so that it cannot pass for another item.
fn item(kind: ItemKind, name: &str, detail: &str) -> Item {
    let line = |text: &str, most| clip(text, most).replace(char::is_control, " ");
    Item { kind, name: line(name, LONGEST_NAME), detail: line(detail, LONGEST_DETAIL) }
}
