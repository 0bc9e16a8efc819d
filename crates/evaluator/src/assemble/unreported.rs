//! What a harness says only in its log, and what a failed cell would otherwise explain away.

use eval_model::plan::{Attempt, Job};
use eval_model::{FailureKind, Row, limits, words};

/// The `error` of a job whose harness left tests out after a failure.
pub(super) const STOPPED_EARLY: &str = "stopped_early";

/// What the log's end then holds, and how to have every test run.
const LAST_WORDS: [(&str, &str); 2] = [
    ("stopping after ", "remove pytest's -x or --maxfail"),
    (" not run due to test failure", "give nextest --no-fail-fast"),
];
/// The options of harnesses that stop without a word.
const OPTIONS: [&str; 4] =
    ["--stop-on-failure", "--gtest_fail_fast", "-failfast", "--max-failures"];

/// How pytest-cov begins a line when the coverage is too low.
const LOW_COVERAGE: [&str; 2] = ["FAIL Required test coverage of ", "ERROR: Coverage failure: "];
/// The end of a traceback's line, for the hooks that pytest calls after the last test.
const LAST_HOOKS: [&str; 3] =
    [", in pytest_sessionfinish", ", in pytest_terminal_summary", ", in pytest_unconfigure"];
const LONGEST_QUOTE: usize = 300;

/// The kind, reason and code of what went wrong in a job beyond its failed cells.
pub(super) fn trouble(job: &Job, attempt: &Attempt) -> Option<(FailureKind, String, &'static str)> {
    let mut lines = attempt.log_tail.lines();
    if lines.clone().any(|line| line.contains(" FAILED TEST SUITE")) {
        let reason = "a test suite's SetUpTestSuite or TearDownTestSuite failed; see the log";
        return Some((FailureKind::Crash, reason.to_owned(), "suite"));
    }
    let said = lines.find_map(|line| {
        let known =
            LAST_WORDS.iter().find(|(words, _)| line.contains(words) && line.contains(" failure"));
        known.map(|(_, remedy)| (*remedy).to_owned())
    });
    let command = job.command.iter().flat_map(|word| word.split([' ', '=']));
    let given = || {
        command.clone().find(|word| OPTIONS.contains(word)).map(|option| format!("remove {option}"))
    };
    // Selected cells that did not run are missed by name.
    let remedy = said.or_else(given).filter(|_| job.selected.is_empty())?;
    let reason =
        format!("its harness stopped at a failure, so later tests may not have run; {remedy}");
    Some((FailureKind::Evidence, reason, STOPPED_EARLY))
}

/// The log's words for a check that failed after the tests, and so shares its exit status with the
/// excused failures among `rows`. Words that one of those has said are its own.
pub(super) fn after_the_tests(job: &Job, attempt: &Attempt, rows: &[Row]) -> Option<String> {
    let log = decode::text::read_lossy(&job.log, limits::RESULT_FILE_BYTES);
    let log = log.as_deref().unwrap_or(&attempt.log_tail);
    let lines = || log.lines().map(plain).filter(|line| !line.is_empty());
    // A failed test's own report comes before the harness's totals, so only the last words count.
    let last = lines().rfind(|line| !line.ends_with("ABORTING")).filter(|line| is_a_checkers(line));
    let is_pytests = |line: &&str| {
        LOW_COVERAGE.iter().any(|start| line.starts_with(start))
            || (line.starts_with("File \"") && LAST_HOOKS.iter().any(|hook| line.ends_with(hook)))
    };
    let is_new =
        |line: &&str| !rows.iter().flat_map(|row| &row.reasons).any(|it| it.contains(line));
    let said = last.into_iter().chain(lines().filter(is_pytests)).find(is_new)?;
    Some(words::clip(said, LONGEST_QUOTE))
}

/// Without the colours and the space at its start.
fn plain(line: &str) -> &str {
    let mut line = line.trim();
    while let Some((_, rest)) = line.strip_prefix("\x1b[").and_then(|rest| rest.split_once('m')) {
        line = rest;
    }
    line
}

/// Whether a sanitizer, Valgrind or compute-sanitizer sums up errors in this line.
fn is_a_checkers(line: &str) -> bool {
    let errors = line.split_once("== ERROR SUMMARY: ").map(|(_, count)| count);
    (line.starts_with("SUMMARY: ") && line.contains("Sanitizer: "))
        || errors.is_some_and(|count| !count.starts_with('0'))
}
