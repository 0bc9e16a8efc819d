//! JUnit XML, as pytest, GoogleTest and others write it: a cell for each test, named `<classname>::<name>`.

pub(crate) mod pytest;
mod xml;

use eval_model::{Cell, IndexMap, Outcome};
use serde_json::json;

use self::xml::{Case, Cases, Remark};
use crate::collect::{Collector, join};
use crate::problem::{Result, clip};

/// A test, which may still get more elements.
struct Test {
    cell: Cell,
    suite: String,
    line: usize,
}

pub(super) fn read(text: &str, out: &mut Collector) -> Result {
    let mut cases = Cases::new(text);
    let mut tests = Tests::default();
    let read = loop {
        match cases.next() {
            Ok(Some(case)) if !out.is_done() => {
                tests.take(case);
                out.check_count(tests.all.len());
            }
            other => break other.map(drop),
        }
    };
    for Test { mut cell, suite, line } in tests.all {
        // Two packages may each have a test of one name.
        if tests.by_name[&cell.name].len() > 1 {
            cell.name = format!("{suite}/{}", cell.name);
        }
        out.line = Some(line);
        out.add(cell);
    }
    out.line = None;
    read
}

#[derive(Default)]
struct Tests {
    all: Vec<Test>,
    /// For each name, its latest test in each suite.
    by_name: IndexMap<String, Vec<usize>>,
}

impl Tests {
    fn take(&mut self, case: Case) {
        let cell = cell_of(&case);
        let places = self.by_name.entry(cell.name.clone()).or_insert_with(|| Vec::with_capacity(1));
        // Searching only the last few suites keeps this linear; an older twin is still caught as a duplicate.
        match places.iter().rev().take(16).copied().find(|&at| self.all[at].suite == case.suite) {
            Some(at) if is_teardown(&case) => return join(&mut self.all[at].cell, cell),
            Some(at) if case.from_pytest || reruns(&case) > 0 => return retry(&mut self.all[at].cell, cell),
            Some(_) => {}
            None => places.push(self.all.len()),
        }
        self.all.push(Test { cell, suite: case.suite, line: case.line });
    }
}

/// pytest gives a failed test a second element when its teardown fails too.
fn is_teardown(case: &Case) -> bool {
    case.remarks.iter().any(|remark| remark.element == "error" && remark.message.contains("on teardown"))
}

fn reruns(case: &Case) -> usize {
    case.properties.get("reruns").and_then(|count| count.as_str()?.trim().parse().ok()).unwrap_or(0)
}

/// The last attempt counts. pytest-rerunfailures leaves the earlier ones without a message.
fn retry(earlier: &mut Cell, mut last: Cell) {
    let is_broken = matches!(earlier.outcome, Outcome::Failed | Outcome::Errored);
    if is_broken && last.outcome == Outcome::Skipped {
        return;
    }
    let mut failures = std::mem::take(&mut earlier.earlier_failures);
    if earlier.outcome != Outcome::Skipped {
        failures.push(earlier.reason.take().unwrap_or_else(|| attempt_failed(failures.len())));
    }
    // The `reruns` property counts these same attempts.
    failures.extend(last.earlier_failures.iter().skip(failures.len()).cloned());
    last.earlier_failures = failures;
    *earlier = last;
}

fn attempt_failed(attempts_before: usize) -> String {
    format!("attempt {} failed", attempts_before + 1)
}

fn cell_of(case: &Case) -> Cell {
    let attribute = |name| case.attributes.get(name).unwrap_or_default();
    let (class, name) = (attribute("classname"), attribute("name"));
    let whole_name = match (class, name) {
        ("", "") => if case.suite.is_empty() { "suite" } else { &case.suite }.to_owned(),
        ("", only) | (only, "") => only.to_owned(),
        _ => format!("{class}::{name}"),
    };
    let words = |elements: &[&str]| -> Vec<_> {
        case.remarks.iter().filter(|remark| elements.contains(&remark.element.as_str())).map(in_words).collect()
    };
    let has = |element| case.remarks.iter().any(|remark| remark.element == element);
    let is_marked = |key, marks: &[&str]| marks.iter().any(|mark| attribute(key).eq_ignore_ascii_case(mark));

    let (outcome, reasons) = if has("error") || has("failure") {
        (if has("error") { Outcome::Errored } else { Outcome::Failed }, words(&["failure", "error"]))
    } else if has("skipped") {
        (Outcome::Skipped, words(&["skipped"]))
    } else if is_marked("status", &["notrun", "disabled", "skipped"]) || is_marked("result", &["suppressed", "skipped"])
    {
        (Outcome::Skipped, vec!["the test is disabled".to_owned()])
    } else if name.is_empty() {
        // This is all that pytest writes for the test that pytest.exit() or Ctrl-C stopped.
        (Outcome::Errored, vec!["the run was interrupted: a test has neither a name nor a result".to_owned()])
    } else {
        (Outcome::Passed, Vec::new())
    };
    let mut cell = Cell::new(whole_name, outcome);
    cell.reason = (!reasons.is_empty()).then(|| clip(&reasons.join("; ")));
    cell.earlier_failures = words(&["rerun", "rerunfailure", "rerunerror", "flakyfailure", "flakyerror"]);
    cell.earlier_failures.extend((cell.earlier_failures.len()..reruns(case).min(100)).map(attempt_failed));
    if !case.properties.is_empty() {
        cell.details.insert("properties".into(), case.properties.clone().into());
    }
    if matches!(outcome, Outcome::Failed | Outcome::Errored) && !name.is_empty() {
        if case.from_pytest {
            cell.reproduce = Some(pytest::command(&pytest::node_id(class, name, case.attributes.get("file"))));
        } else if case.attributes.get("result").is_some() && case.attributes.get("status").is_some() {
            // GoogleTest does not name its program, so the job's own command is narrowed.
            cell.details.insert("reproduce_env".into(), json!({"GTEST_FILTER": format!("{class}.{name}")}));
        }
    }
    cell
}

fn in_words(remark: &Remark) -> String {
    let (message, body) = (remark.message.trim(), remark.body.trim());
    clip(&match message {
        _ if remark.kind == "pytest.xfail" => format!("expected to fail: {message}").trim_end_matches(": ").to_owned(),
        // The cause is on the traceback's last line.
        "collection failure" => {
            format!("{message}: {}", body.lines().last().unwrap_or_default().trim_start_matches("E ").trim())
        }
        "" if body.is_empty() => remark.element.clone(),
        "" => body.to_owned(),
        _ => message.to_owned(),
    })
}
