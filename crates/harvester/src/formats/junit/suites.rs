//! The suites around a test: who wrote them, and whether their counts agree with what they hold.

use super::xml::{Case, FAILURES, RETRIES, SuiteTag};
use crate::problem::{Problem, clip};

/// pytest's attributes, in its order, by which a suite is known that `junit_suite_name` has
/// renamed.
const PYTEST_ATTRIBUTES: [&str; 8] =
    ["name", "errors", "failures", "skipped", "tests", "time", "timestamp", "hostname"];
const CONTRADICTIONS_SHOWN: usize = 5;

struct Suite {
    tag: SuiteTag,
    name: String,
    from_pytest: bool,
    shown: Shown,
    /// The failures that Node's closing comments count.
    tallied: usize,
    /// Tests that both failed and were skipped, until the suite's end tells which counts.
    undecided: Vec<Case>,
}

/// What a suite's tests show, those of inner suites included.
#[derive(Default)]
struct Shown {
    cases: usize,
    retries: usize,
    failure_elements: usize,
    /// Of its own tests that failed and were not also skipped.
    plain_failures: usize,
    plain_failure_elements: usize,
    /// The failed tests and the suites around them, which Node counts if they are tests too.
    failed_with_parents: usize,
    /// Whether an inner suite's counts were already found wrong, which then explains this one's.
    contradicted: bool,
}

#[derive(Default)]
pub(super) struct Suites {
    open: Vec<Suite>,
    ran_pytest: bool,
    from_nextest: bool,
    may_hide_reruns: bool,
    contradictions: Vec<Problem>,
    unshown_contradictions: usize,
}

impl Suites {
    pub(super) fn new(ran_pytest: bool) -> Self {
        Self { ran_pytest, ..Self::default() }
    }

    pub(super) fn open(&mut self, tag: SuiteTag) {
        let name = clip(tag.attributes.get("name").unwrap_or_default());
        // Only pytest's suites name their host and time, should the job have run another harness
        // too.
        let could_be_pytest =
            ["hostname", "timestamp"].iter().all(|key| tag.attributes.get(key).is_some());
        let from_pytest = self.is_from_pytest()
            || ["pytest", "pytest tests"].iter().any(|known| name.eq_ignore_ascii_case(known))
            || tag.attributes.names().eq(PYTEST_ATTRIBUTES)
            || (self.ran_pytest && could_be_pytest);
        // Its profile may rename the report.
        self.from_nextest |=
            tag.is_list && (name == "nextest-run" || tag.attributes.get("uuid").is_some());
        self.open.push(Suite {
            tag,
            name,
            from_pytest,
            shown: Shown::default(),
            tallied: 0,
            undecided: Vec::new(),
        });
    }

    /// Counts a test, and hands it back unless its outcome waits for [`Suites::release`].
    pub(super) fn admit(&mut self, mut case: Case) -> Option<Case> {
        let Some(suite) = self.open.last_mut() else { return Some(case) };
        let failures = case.remarks(&FAILURES).count();
        suite.shown.cases += 1;
        suite.shown.retries += case.remarks(&RETRIES).count();
        suite.shown.failure_elements += failures;
        if failures > 0 && case.has(&["skipped"]) {
            // Node's suites count a failed `todo`, though its exit status does not.
            let is_todo = case.remarks(&["skipped"]).any(|remark| remark.kind == "todo");
            case.may_fail = is_todo;
            if !is_todo {
                suite.undecided.push(case);
                return None;
            }
        } else if failures > 0 {
            suite.shown.plain_failures += 1;
            suite.shown.failed_with_parents += 1;
            suite.shown.plain_failure_elements += failures;
        }
        Some(case)
    }

    pub(super) fn tally(&mut self, failed: usize) {
        if let Some(suite) = self.open.last_mut() {
            suite.tallied = suite.tallied.saturating_add(failed);
        }
    }

    /// The tests that waited for the innermost suite's end. Their failures are allowed if it does
    /// not count them.
    pub(super) fn release(&mut self) -> Vec<Case> {
        let Some(suite) = self.open.last_mut() else { return Vec::new() };
        let shown = &suite.shown;
        let others = if suite.counts_assertions() {
            shown.plain_failure_elements
        } else {
            shown.plain_failures
        };
        let counted = suite
            .count("failures")
            .map(|count| count.saturating_add(suite.count("errors").unwrap_or(0)));
        let may_fail = counted.is_some_and(|counted| counted <= others);
        suite.undecided.drain(..).map(|case| Case { may_fail, ..case }).collect()
    }

    /// The tests that wait for an end that a damaged file lacks.
    pub(super) fn release_unexcused(&mut self) -> Vec<Case> {
        self.open.iter_mut().flat_map(|suite| suite.undecided.drain(..)).collect()
    }

    pub(super) fn close(&mut self) {
        let Some(suite) = self.open.pop() else { return };
        let contradiction = suite.contradiction();
        self.may_hide_reruns |= suite.from_pytest
            && !suite.tag.is_list
            && suite.count("tests") != Some(suite.shown.cases);
        if let Some(Suite { shown: outer, .. }) = self.open.last_mut() {
            outer.cases += suite.shown.cases;
            outer.retries += suite.shown.retries;
            outer.failure_elements += suite.shown.failure_elements;
            let failed = suite.shown.failed_with_parents;
            outer.failed_with_parents += failed + usize::from(failed > 0);
            outer.contradicted |= suite.shown.contradicted || contradiction.is_some();
        }
        match contradiction {
            Some(_) if self.contradictions.len() == CONTRADICTIONS_SHOWN => {
                self.unshown_contradictions += 1
            }
            Some(what) => self.contradictions.push(Problem::at(
                suite.tag.line,
                match suite.name.as_str() {
                    "" if self.open.is_empty() => format!("the file counts {what}"),
                    name => format!("the suite {name:?} counts {what}"),
                },
            )),
            None => {}
        }
    }

    pub(super) fn contradictions(self) -> impl Iterator<Item = Problem> {
        let more = self.unshown_contradictions;
        self.contradictions
            .into_iter()
            .chain((more > 0).then(|| format!("the counts of {more} more suites are wrong").into()))
    }

    /// The names of the `testsuite` elements that are open, outermost first.
    pub(super) fn path(&self) -> impl Iterator<Item = &str> {
        self.open.iter().filter(|suite| !suite.tag.is_list).map(|suite| suite.name.as_str())
    }

    pub(super) fn root_name(&self) -> &str {
        self.open.first().map_or("", |suite| &suite.name)
    }

    pub(super) fn innermost_name(&self) -> &str {
        self.open.last().map_or("", |suite| &suite.name)
    }

    pub(super) fn counts_failures(&self) -> bool {
        self.open.iter().any(|suite| suite.count("failures").is_some())
    }

    pub(super) fn is_from_pytest(&self) -> bool {
        self.open.last().is_some_and(|suite| suite.from_pytest)
    }

    pub(super) fn is_from_nextest(&self) -> bool {
        self.from_nextest
    }

    /// pytest-rerunfailures leaves a failed attempt as a bare element, which pytest does not count.
    pub(super) fn may_hide_reruns(&self) -> bool {
        self.may_hide_reruns
    }
}

impl Suite {
    fn count(&self, key: &str) -> Option<usize> {
        self.tag.attributes.get(key)?.trim().parse().ok()
    }

    /// Catch2 and doctest do.
    fn counts_assertions(&self) -> bool {
        self.tag.attributes.get("hostname") == Some("tbd")
            || self.tag.attributes.get("doctest_version").is_some()
    }

    fn contradiction(&self) -> Option<String> {
        let Shown { cases, retries, failure_elements, contradicted, .. } = self.shown;
        let count = |key| self.count(key).unwrap_or(0);
        let tests = count("tests").saturating_sub(count("disabled"));
        // pytest counts subtests too, and Surefire each attempt.
        let counts_cases = !(self.tag.is_list || self.from_pytest || self.counts_assertions());
        if contradicted {
            None
        } else if count("failures").max(count("errors")) > failure_elements + retries
            || self.tallied > self.shown.failed_with_parents
        {
            Some(
                "a failure or an error that none of its tests shows; see the harness's log"
                    .to_owned(),
            )
        } else if counts_cases && tests > cases + retries {
            Some(format!("{tests} tests but holds {cases}; check that its harness finished"))
        } else if self.from_pytest && self.count("tests") == Some(0) && cases > 0 {
            Some(format!(
                "no test but lists {cases}; check that they ran, and were not only set up"
            ))
        } else {
            None
        }
    }
}
