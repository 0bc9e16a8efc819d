//! What an attempt's ending and its files say about the job as a whole.

use eval_model::plan::{Attempt, Ending, Harvest, HarvestFault, HarvestFaultKind, Job};
use eval_model::{Cell, FailureKind, Outcome, Row, Verdict};

use super::unreported;
use crate::forms::{roll_up, timing};

/// A shell reports a signal, or a program that it could not start, from this status up.
const FIRST_ABNORMAL_STATUS: i32 = 126;

/// The cells worth judging, and a row for the job if it failed or was skipped as a whole.
pub(super) fn read(
    job: &Job,
    attempt: &Attempt,
    harvest: Harvest,
    may_be_skipped: impl Fn(&Cell) -> bool,
) -> (Vec<Cell>, Option<Row>) {
    let Harvest { mut cells, faults, setup_error, .. } = harvest;
    if let Some(pattern) = &job.forms.roll_up {
        cells = roll_up::apply(pattern, cells);
    }
    let mut trouble = match (&attempt.ending, setup_error) {
        (Ending::Skipped(reason), _) => return (Vec::new(), Some(skipped(job, reason))),
        (Ending::NotStarted(reason), _) => {
            return (Vec::new(), Some(failed(job, FailureKind::NotStarted, reason, "not_started")));
        }
        (Ending::MachineFailed(reason), _) => {
            return (Vec::new(), Some(failed(job, FailureKind::Machine, reason, "machine")));
        }
        (_, Some(reason)) => {
            return (Vec::new(), Some(failed(job, FailureKind::Machine, &reason, "machine")));
        }
        (Ending::Interrupted, None) => {
            Some(whole(job, Verdict::Skip, "the run was interrupted before this job ended"))
        }
        (Ending::TimedOut, None) => {
            let reason =
                with_last_words(format!("timed out ({}s)", job.timeout.as_secs()), attempt);
            Some(failed(job, FailureKind::Timeout, &reason, "timeout"))
        }
        _ if job.results.is_empty() => return (vec![exit_cell(attempt)], None),
        _ => finished(
            job,
            attempt,
            &cells,
            &faults,
            !cells.is_empty() && cells.iter().all(may_be_skipped),
        ),
    };
    if job.recipe.is_some() && attempt.ending == Ending::TimedOut {
        cells.clear();
    }
    if let Some((kind, reason)) =
        job.forms.sanity.as_ref().and_then(|sanity| timing::insanity(sanity, &cells))
    {
        // Failures still tell something, but no number from this job does.
        cells.retain(|cell| matches!(cell.outcome, Outcome::Failed | Outcome::Errored));
        cells.iter_mut().for_each(|cell| cell.metrics.clear());
        if trouble.is_none() || kind == FailureKind::Machine {
            trouble = Some(failed(job, kind, &reason, "sanity"));
        }
    }
    (cells, trouble)
}

/// A job that ended by itself must have left whole results that explain its exit status.
fn finished(
    job: &Job,
    attempt: &Attempt,
    cells: &[Cell],
    faults: &[HarvestFault],
    all_may_be_skipped: bool,
) -> Option<Row> {
    let any_failed =
        cells.iter().any(|cell| matches!(cell.outcome, Outcome::Failed | Outcome::Errored));
    let (status, explained) = match attempt.ending {
        Ending::Exited(status) => {
            (status, status == 0 || (any_failed && (1..FIRST_ABNORMAL_STATUS).contains(&status)))
        }
        Ending::Signalled(signal) => (-signal, false),
        _ => (0, true),
    };
    let code = match faults.first().map(|fault| fault.kind) {
        Some(HarvestFaultKind::Empty) => "empty_matrix".to_owned(),
        Some(HarvestFaultKind::Unreadable) => "corrupt_matrix".to_owned(),
        _ => format!("exit {status}"),
    };
    let mut row = whole(job, Verdict::Pass, "");
    row.error = Some(code);
    if !explained {
        let clean = if faults.is_empty() && !any_failed {
            ", though its results show no failure"
        } else {
            ""
        };
        row.fail(
            FailureKind::Crash,
            with_last_words(format!("{}{clean}", death(&attempt.ending)), attempt),
        );
    }
    faults.iter().for_each(|fault| row.fail(FailureKind::Evidence, &fault.message));
    let all_skipped = cells.iter().all(|cell| cell.outcome == Outcome::Skipped);
    if row.verdict != Verdict::Fail && all_skipped && !all_may_be_skipped {
        let why = cells
            .iter()
            .find_map(|cell| cell.reason.as_ref())
            .map(|why| format!(" ({why})"))
            .unwrap_or_default();
        let what = if cells.is_empty() {
            "its results hold no cell"
        } else {
            "its harness skipped every cell"
        };
        row.fail(FailureKind::Evidence, format!("nothing was checked: {what}{why}"));
        row.error = Some("empty_matrix".to_owned());
    }
    if row.verdict == Verdict::Fail {
        return Some(row);
    }
    let (kind, reason, code) = unreported::trouble(job, attempt).filter(|_| any_failed)?;
    Some(failed(job, kind, &reason, code))
}

/// Failures that are all expected explain the harness's `own` status for a failed test, and the 1
/// that a wrapper may make of it. Any other says that the harness gave up, as pytest's 2 does.
pub(super) fn beyond_expected_failures(
    job: &Job,
    attempt: &Attempt,
    own: Option<i32>,
    rows: &[Row],
) -> Option<Row> {
    let Ending::Exited(status @ 1..) = attempt.ending else { return None };
    if job.results.is_empty() || rows.iter().any(|row| row.verdict == Verdict::Fail) {
        return None;
    }
    let reason = if own == Some(status) || (status == 1 && own != Some(0)) {
        let words = unreported::after_the_tests(job, attempt, rows)?;
        format!("a check of the whole run failed, beside the expected failures: {words}")
    } else {
        let or = if own == Some(0) { String::new() } else { format!(" or {}", own.unwrap_or(1)) };
        let reason =
            format!("exited with status {status}, where expected failures alone give 0{or}");
        with_last_words(reason, attempt)
    };
    Some(failed(job, FailureKind::Crash, &reason, &format!("exit {status}")))
}

/// With no results, the exit status is the one cell.
fn exit_cell(attempt: &Attempt) -> Cell {
    let outcome = match attempt.ending {
        Ending::Exited(0) => return Cell::new("exit", Outcome::Passed),
        Ending::Exited(1..FIRST_ABNORMAL_STATUS) => Outcome::Failed,
        _ => Outcome::Errored,
    };
    Cell::new("exit", outcome).with_reason(with_last_words(death(&attempt.ending), attempt))
}

/// How a program ended, to follow its name.
fn death(ending: &Ending) -> String {
    match ending {
        Ending::Exited(status) => format!("exited with status {status}"),
        Ending::Signalled(6) => "aborted (signal 6)".to_owned(),
        Ending::Signalled(9) => "was killed (signal 9), perhaps for lack of memory".to_owned(),
        Ending::Signalled(11) => "crashed with a segmentation fault (signal 11)".to_owned(),
        Ending::Signalled(signal) => format!("was ended by signal {signal}"),
        Ending::TimedOut => "timed out".to_owned(),
        Ending::Interrupted => "was interrupted".to_owned(),
        Ending::NotStarted(reason) | Ending::Skipped(reason) | Ending::MachineFailed(reason) => {
            format!("did not run: {reason}")
        }
    }
}

/// Adds the last line of the log, which usually names the cause.
fn with_last_words(reason: String, attempt: &Attempt) -> String {
    const MOST_CHARACTERS: usize = 300;
    match attempt.log_tail.lines().map(str::trim).rfind(|line| !line.is_empty()) {
        Some(line) => format!(
            "{reason}; last output: {}",
            line.chars().take(MOST_CHARACTERS).collect::<String>()
        ),
        None => reason,
    }
}

pub(super) fn skipped(job: &Job, reason: &str) -> Row {
    if job.required && job.skip.is_none() {
        failed(job, FailureKind::Missing, &format!("required, but skipped: {reason}"), "skipped")
    } else {
        whole(job, Verdict::Skip, reason)
    }
}

pub(super) fn failed(job: &Job, kind: FailureKind, reason: &str, code: &str) -> Row {
    let mut row = whole(job, Verdict::Pass, "");
    row.fail(kind, reason);
    row.error = Some(code.to_owned());
    row
}

fn whole(job: &Job, verdict: Verdict, reason: &str) -> Row {
    let mut row = Row::new(&job.entry, None, verdict);
    row.params.clone_from(&job.params);
    row.reasons.push(reason.to_owned());
    row
}
