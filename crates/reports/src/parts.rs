//! Phrases and tables that the reports and the regression issue share.

use eval_model::{FailureKind, FieldChange, Record, Row, Status};

use crate::markdown::{Table, code, link, text};

/// The run in a few words.
pub(crate) fn state(record: &Record) -> String {
    let state = match record.status() {
        Status::Passing => "passing",
        Status::Recording => "recording, with no baselines yet",
        Status::Partial => "partial",
        Status::Broken => breakage(record).unwrap_or("broken"),
        _ => "failing",
    };
    if record.advisory { format!("{state} (advisory)") } else { state.to_owned() }
}

/// What kind of fault kept the run from judging the code, if any did.
pub fn breakage(record: &Record) -> Option<&'static str> {
    let kinds: Vec<_> = record.problems().into_iter().map(|(kind, _)| kind).collect();
    let worst_first = [FailureKind::Machine, FailureKind::Configuration, FailureKind::Interrupted];
    worst_first
        .into_iter()
        .find(|kind| kinds.contains(kind))
        .or(kinds.first().copied())
        .map(kind_name)
}

pub(crate) fn kind_name(kind: FailureKind) -> &'static str {
    match kind {
        FailureKind::Bound => "baseline not met",
        FailureKind::UnexpectedPass => "unexpected pass",
        FailureKind::Missing => "missing",
        FailureKind::Evidence => "unusable results",
        FailureKind::Timeout => "timeout",
        FailureKind::Crash => "crash",
        FailureKind::NotStarted => "not started",
        FailureKind::NothingRan => "nothing ran",
        FailureKind::Machine => "broken machine",
        FailureKind::Configuration => "broken configuration",
        FailureKind::Interrupted => "interrupted run",
        _ => "failed",
    }
}

/// The rows that blame the code under test, worst first: a lost job, a wrong result, a bound, an
/// absence.
pub fn failures(record: &Record) -> Vec<&Row> {
    let mut rows: Vec<_> = record.rows.iter().filter(|row| row.is_regression()).collect();
    rows.sort_by_key(|row| match row.failure {
        _ if row.cell.is_none() => 0,
        Some(FailureKind::Bound) => 2,
        Some(FailureKind::Missing | FailureKind::UnexpectedPass) => 3,
        _ => 1,
    });
    rows
}

pub(crate) fn name(row: &Row) -> String {
    if row.is_about_run() { "the run".to_owned() } else { code(&row.key()) }
}

/// Why a row did not pass, as Markdown.
pub fn reasons(row: &Row) -> String {
    match row.failure {
        Some(kind) if row.reasons.is_empty() => kind_name(kind).to_owned(),
        _ => text(&row.reasons.join("; ")),
    }
}

/// When and where it ran, and on which commit.
pub fn run_line(record: &Record) -> String {
    let run = link(&format!("Run {}", code(&record.run_id)), record.run_url.as_deref());
    let mut line =
        format!("{run} ended on {} UTC", record.generated_at.strftime("%Y-%m-%d at %H:%M"));
    if let Some(commit) = &record.commit {
        let url = record.repo_url.as_ref().map(|repo| format!("{repo}/commit/{commit}"));
        line += &format!(", at commit {}", link(&code(short(commit)), url.as_deref()));
        line += if record.dirty { " with uncommitted changes" } else { "" };
    }
    let machine = &record.machine;
    let place: Vec<_> = [&machine.host, &machine.device, &machine.power_mode]
        .into_iter()
        .flatten()
        .cloned()
        .collect();
    if !place.is_empty() {
        line += &format!(", on {}", text(&place.join(", ")));
    }
    line + "."
}

/// The commits after `good` up to `bad`, as a link where the repository's address is known.
pub fn commit_range(
    repo_url: Option<&str>,
    good: Option<&str>,
    bad: Option<&str>,
) -> Option<String> {
    let (good, bad) = (good?, bad?);
    if good == bad {
        return Some(format!("none: both at {}", code(short(bad))));
    }
    let url = repo_url.map(|repo| format!("{repo}/compare/{good}...{bad}"));
    Some(link(&code(&format!("{}..{}", short(good), short(bad))), url.as_deref()))
}

fn short(commit: &str) -> &str {
    commit.get(..10).unwrap_or(commit)
}

/// Faults of the run or its machine, which are no regressions.
pub fn problems_table(record: &Record) -> Table {
    let rows = record
        .problems()
        .into_iter()
        .map(|(kind, message)| [kind_name(kind).to_owned(), text(&message)]);
    Table::new("Faults of the run", ["Fault", "Reason"], rows)
}

pub fn toolchain_table(changes: &[FieldChange]) -> Table {
    let rows = changes
        .iter()
        .map(|change| [code(&change.name), code(&change.before), code(&change.after)]);
    Table::new("Toolchain and machine changes", ["What", "Before", "After"], rows)
}

/// `2 regressed, 1 lost`, without the counts that are zero; none if all are.
pub fn tally(counts: &[(usize, &str)]) -> Option<String> {
    let parts: Vec<_> =
        counts.iter().filter(|(n, _)| *n > 0).map(|(n, what)| format!("{n} {what}")).collect();
    (!parts.is_empty()).then(|| parts.join(", "))
}
