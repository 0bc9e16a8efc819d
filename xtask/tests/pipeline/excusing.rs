//! An excuse covers the failure that it names, and nothing beside it.

use serde_json::json;

use crate::support::{Finished, Project};
use crate::{cells_project, verdicts};

const ACCEPT: &str = "refresh-baselines --accept-failures --reason K";

/// Each attempt takes `next.xml` if there is one, prints `said`, and exits 1 if anything failed.
fn tests_project(keys: &str, baselines: &str) -> Project {
    let project = cells_project("");
    let harness = r#"cp r.xml "$OWLET_OUT"; [ ! -e next.xml ] || mv next.xml r.xml
! grep -q 'message=' "$OWLET_OUT/r.xml" || { cat said; exit 1; }"#;
    let entry = format!("name: e, command: [./harness], results: [{{path: r.xml}}], {keys}");
    project.script("harness", harness).write("said", "");
    project.write("matrix.yaml", format!("entries: [{{{entry}}}]"));
    project.write("baselines.yaml", format!("baselines: {{{baselines}}}"));
    project
}

/// Tests by name, each with its `failure` or `error` elements as `element:message`.
fn junit(tests: &[(&str, &[&str])]) -> String {
    let element = |text: &&str| {
        let (element, message) = text.split_once(':').unwrap();
        format!("<{element} message='{message}'/>")
    };
    let case = |(name, elements): &(&str, &[&str])| {
        let elements: String = elements.iter().map(element).collect();
        format!("<testcase classname='t' name='{name}'>{elements}</testcase>")
    };
    format!("<testsuite name='t'>{}</testsuite>", tests.iter().map(case).collect::<String>())
}

fn run(project: &Project, tests: &[(&str, &[&str])]) -> Finished {
    project.write("r.xml", junit(tests)).owlet("run --gpus none --out r.json")
}

#[test]
fn a_pasted_message_is_not_a_pattern_for_everything() {
    let project = tests_project("", "'e::t::a': {passed: false, matches: 'is_f16 || is_bf16'}");
    run(&project, &[("a", &["failure:check is_f16 || is_bf16"])]).exits(0);
    run(&project, &[("a", &["failure:illegal access"])]).exits(1);
}

#[test]
fn every_failure_of_a_cell_must_be_the_known_one() {
    let (known, other) = ("failure:rounding", "error:device lost");
    let project =
        tests_project("roll_up: '{case}[*]'", "'e::t::a': {passed: false, matches: rounding}");
    run(&project, &[("a[1]", &[known]), ("a[2]", &["failure:worse rounding"])]).exits(0);
    for tests in [
        &[("a[1]", &[known][..]), ("a[2]", &[other])][..],
        &[("a", &[known, other])],
        &[("a", &[known]), ("a", &[other])],
        &[("a", &[known]), ("a", &["failure:worse rounding"]), ("a", &[other])],
    ] {
        run(&project, tests).exits(1).says("device lost");
        project.owlet("refresh-baselines --from r.json").exits(1);
    }
    project.owlet(ACCEPT).exits(0);
    project.owlet("run --out r.json").exits(0);
}

#[test]
fn an_accepted_error_is_named_by_what_lasts_of_its_message() {
    let project = tests_project("env: {HF_TOKEN: hunter2hunter2}", "");
    let error = |cause: &str| format!("error:failed on setup with \"RuntimeError: {cause}\"");
    let errs = |cause: &str| run(&project, &[("a", &[&error(cause)])]);
    errs("/data/1 is missing (a || b) for hunter2hunter2 today").exits(1);
    project.owlet(ACCEPT).exits(0);
    errs("/data/2 is missing (a || b) for hunter2hunter2 today").exits(0);
    errs("illegal access").exits(1);
}

#[test]
fn accepting_another_failure_names_it_and_keeps_the_last_day() {
    let old = "'e::t::a': {passed: false, matches: rounding, until: 2099-03-01}";
    let project = tests_project("", old);
    run(&project, &[("a", &["failure:overflow"])]).exits(1);
    project.owlet(ACCEPT).exits(0).says("matches: rounding -> overflow");
    assert!(project.read("baselines.yaml").contains("2099-03-01"));
    run(&project, &[("a", &[])]).exits(1);
    project.owlet("refresh-baselines").exits(0).says("until: 2099-03-01 -> none");
}

#[test]
fn a_harness_that_stopped_at_a_failure_has_not_passed_the_rest() {
    const STOPPED: &str = "!!!! stopping after 1 failures !!!!\n";
    let project = tests_project("", "'e::t::b': {flaky: true}, 'e::t::c': {}");
    run(project.write("said", STOPPED), &[("b", &["failure:x"])]).exits(1).says("-x or --maxfail");
    for blessing in ["refresh-baselines", ACCEPT] {
        project.owlet(blessing).exits(1).says("is unchanged");
    }

    let project = tests_project("retries: 1, select: ['{{ cell }}']", "");
    project.write("said", STOPPED).write("next.xml", junit(&[("b", &[]), ("c", &[])]));
    run(&project, &[("b", &["failure:x"])]).exits(0);
    let flaky = project.record("r.json").rows.into_iter().map(|row| (row.key(), row.is_flaky()));
    assert_eq!(flaky.collect::<Vec<_>>(), [("e::t::b".into(), true), ("e::t::c".into(), false)]);
}

#[test]
fn a_known_failure_does_not_explain_a_failed_suite() {
    let project = tests_project("", "'e::t::a': {passed: false}");
    run(&project, &[("a", &["failure:x"])]).exits(0);
    run(project.write("said", " 1 FAILED TEST SUITE\n"), &[("a", &["failure:x"])])
        .exits(1)
        .says("TearDownTestSuite");
}

#[test]
fn a_retry_does_not_undo_an_unexpected_pass() {
    for select in ["", "select: ['{{ cell }}']"] {
        let project = tests_project(&format!("retries: 1, {select}"), "'e::t::a': {passed: false}");
        project.write("next.xml", junit(&[("a", &["failure:x"])]));
        run(&project, &[("a", &[])]).exits(1).says("expected failure but cell passed");
    }
}

fn cells(project: &Project, file: &str, cells: &[serde_json::Value]) {
    project.write(file, cells.iter().map(|cell| format!("{cell}\n")).collect::<String>());
}

/// An entry whose results are the file `source`.
fn copying(name: &str, source: &str, keys: &str) -> String {
    format!(
        "{{name: {name}, command: [cp, '{source}', '{{{{ out }}}}/c.jsonl'], results: [{{path: c.jsonl}}], {keys}}}"
    )
}

#[test]
fn what_is_excused_alarms_no_sum_no_timing_and_no_job() {
    let project = cells_project("");
    let entries = [
        copying(
            "k",
            "s{{ seed }}",
            "for_each: {seed: [1, 2]}, across: [{over: seed, agree: [checksum]}]",
        ),
        copying("check", "checked", ""),
        copying("time", "timed", "cases_from: check"),
        copying("tma", "skipped", ""),
    ];
    project.write("matrix.yaml", format!("entries: [{}]", entries.join(", ")));
    let cell = |name, passed| json!({"cell": name, "passed": passed});
    cells(&project, "s1", &[json!({"cell": "a", "passed": true, "metrics": {"checksum": 7}})]);
    cells(&project, "s2", &[cell("a", false)]);
    cells(&project, "checked", &[cell("a", true), cell("b", false)]);
    cells(&project, "timed", &[cell("a", true), cell("b", true)]);
    cells(&project, "skipped", &[json!({"cell": "a", "skipped": true})]);
    let baselines = "baselines: {k::seed=2/a: {passed: false}, check::b: {passed: false}, tma::a: {skipped: true}}";
    project.write("baselines.yaml", baselines).owlet("run --out r.json").exits(0).says("PASSED");
    assert!(verdicts(&project.record("r.json")).contains(&"time::b skip".to_owned()));
}

#[test]
fn blessing_tells_of_a_job_whose_failures_it_could_not_see() {
    let project = cells_project("");
    let entries = [copying("build", "c", ""), copying("use", "c", "needs: [build]")];
    project.write("matrix.yaml", format!("entries: [{}]", entries.join(", ")));
    cells(&project, "c", &[json!({"cell": "a", "passed": false})]);
    project.owlet(ACCEPT).exits(0).says("use did not run").says("bless again");
    project.owlet(ACCEPT).exits(0);
    project.owlet("run --out r.json").exits(0).says("2 known failures");
}

#[test]
fn a_blessing_moves_a_renamed_key_though_nothing_else_changed() {
    let project = cells_project("aliases: {e::old: e::c}");
    cells(&project, "cells.jsonl", &[json!({"cell": "c", "passed": true})]);
    project.write("baselines.yaml", "baselines:\n  e::old:\n    passed: true\n");
    project.owlet("refresh-baselines").exits(0).says("moved 1 key");
    assert_eq!(project.read("baselines.yaml"), "baselines:\n  e::c:\n    passed: true\n");
}

#[test]
fn the_suggested_alias_covers_a_renamed_known_failure() {
    let project = tests_project("", "'e::t::fp16/1': {}, 'e::t::fp16/2': {passed: false}");
    run(&project, &[("f16/1", &[]), ("f16/2", &["failure:x"])]).exits(1);
    assert!(project.read("r.json").contains("fp16/*"));
}

#[test]
fn a_cell_of_another_job_is_refused() {
    cells_project("").owlet("run --only e --cell zz::c").exits(2).says("gives the cell zz::c");
}

#[test]
fn a_cell_that_is_no_longer_flaky_is_bisected_from_its_last_pass() {
    let project = tests_project("", "'e::t::a': {flaky: true}");
    project.write(".gitignore", ".owlet\n.nightly-eval\n").git("init --quiet");
    for (night, subject) in ["start", "culprit", "later"].into_iter().enumerate() {
        let elements: &[&str] = if night == 0 { &[] } else { &["failure:x"] };
        project.write("r.xml", junit(&[("a", elements)])).write(subject, "").git("add --all");
        project.git(&format!("commit --quiet --message {subject}"));
        project.owlet_on(night as i64, "nightly").exits(0);
    }
    project.owlet("bisect e::t::a --gpus none").exits(0).says("culprit");
}

#[test]
fn an_excuse_does_not_cover_a_check_that_fails_after_the_tests() {
    let leak = "SUMMARY: AddressSanitizer: 40 byte(s) leaked in 1 allocation(s).";
    let totals = "FAILED t.py::a\n".repeat(30);
    for excuse in ["passed: false", "flaky: true"] {
        let project = tests_project("", &format!("'e::t::a': {{{excuse}}}"));
        for (said, exit) in [
            (format!("1 FAILED TEST\n{leak}\n"), 1),
            ("==7== ERROR SUMMARY: 2 errors from 1 contexts\n".to_owned(), 1),
            ("========= ERROR SUMMARY: 1 error\n".to_owned(), 1),
            (
                format!("\x1b[31m\x1b[1mFAIL Required test coverage of 90% not reached.\n{totals}"),
                1,
            ),
            (
                "  File \"conftest.py\", line 2, in pytest_sessionfinish\nOSError: leak\n"
                    .to_owned(),
                1,
            ),
            ("========= ERROR SUMMARY: 0 errors\n".to_owned(), 0),
            (format!("{leak}\n1 test failed out of 2\n"), 0),
        ] {
            let ran = run(project.write("said", said), &[("a", &["failure:x"])]).exits(exit);
            assert_eq!(ran.stdout.contains("a check of the whole run failed"), exit == 1);
        }
        run(project.write("said", leak), &[("a", &[&format!("failure:{leak}")])]).exits(0);
    }
}
