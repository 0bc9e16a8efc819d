//! JUnit XML.

use eval_model::Outcome::{Errored, Failed, Passed, Skipped};
use eval_model::plan::HarvestFaultKind;

use crate::{Look, fixture, read, sound};

fn suite(name: &str, cases: &str) -> String {
    format!("<testsuite name='{name}'>{cases}</testsuite>")
}

const PASS: &str = "\n<testcase classname='c' name='t'/>";
const FAIL: &str = "\n<testcase classname='c' name='t'><failure message='off by one'/></testcase>";

#[test]
fn pytest_gives_one_cell_for_each_test() {
    let harvest = sound(fixture("pytest-mixed.xml"));
    let count = |outcome| harvest.cells.iter().filter(|cell| cell.outcome == outcome).count();
    assert_eq!([Passed, Failed, Errored, Skipped].map(count), [5, 3, 3, 2]);
    harvest.assert_reason(
        "test_ops::test_fail_then_teardown_error",
        "]]> in a message; failed on teardown",
    );
    harvest.assert_reason("test_ops::test_xfail", "expected to fail: float64 unstable");
    assert_eq!(harvest.cell(r"test_ops.TestAdd::test_param[shape0-a::b [c]/\xb5]").outcome, Passed);
    assert_eq!(
        harvest.cell("test_ops.TestAdd::test_param[shape1-torch.float16]").reproduce.as_deref(),
        Some("python3 -m pytest 'test_ops.py::TestAdd::test_param[shape1-torch.float16]'")
    );
    assert_eq!(harvest.cell("test_ops::test_pass").details["properties"]["gpu"], "0");
}

#[test]
fn pytest_runs_that_tested_nothing_do_not_pass() {
    let broken = sound(fixture("pytest-collection-error.xml"));
    assert_eq!(broken.outcomes(), [("test_broken", Errored)]);
    broken.assert_reason("test_broken", "No module named");
    assert_eq!(
        sound(fixture("pytest-all-skipped.xml")).outcomes(),
        [("test_all_skipped::test_gpu", Skipped)]
    );
    assert_eq!(read(fixture("pytest-none-selected.xml")).faults[0].kind, HarvestFaultKind::Empty);
}

#[test]
fn a_disabled_gtest_is_no_pass_and_each_failure_is_told() {
    let harvest = sound(fixture("gtest.xml"));
    assert_eq!(harvest.cells.len(), 9);
    assert_eq!(harvest.cell("Ops::DISABLED_Off").outcome, Skipped);
    harvest.assert_reason("Ops::TwoFailures", "Expected equality");
    harvest.assert_reason("Ops::TwoFailures", "<tol> & more");
    assert_eq!(
        harvest.cell("Small/Size::Even/1").details["reproduce_env"]["GTEST_FILTER"],
        "Small/Size.Even/1"
    );
}

#[test]
fn the_last_attempt_counts_and_the_earlier_ones_are_remembered() {
    let retried = |xml: String| {
        let harvest = sound(xml);
        assert_eq!(harvest.cells.len(), 1);
        (harvest.cells[0].outcome, harvest.cells[0].earlier_failures.join(", "))
    };
    let counted = "<testcase classname='c' name='t'><properties><property name='reruns' value='2'/></properties></testcase>";
    assert_eq!(
        retried(suite("pytest", &format!("{PASS}{PASS}"))),
        (Passed, "attempt 1 failed".into())
    );
    assert_eq!(
        retried(suite("pytest", &format!("{PASS}{FAIL}"))),
        (Failed, "attempt 1 failed".into())
    );
    assert_eq!(
        retried(suite("any", &format!("{FAIL}{counted}"))),
        (Passed, "off by one, attempt 2 failed".into())
    );
    let surefire = "<testcase name='t'><flakyFailure message='timeout'/></testcase>";
    assert_eq!(retried(suite("any", surefire)), (Passed, "timeout".into()));
}

#[test]
fn a_test_that_pytest_ran_twice_is_no_retry() {
    let twice = |cases: &str| {
        sound(format!("<testsuite name='pytest' tests='2'>{cases}</testsuite>")).cells
    };
    assert_eq!(twice(&format!("{FAIL}{PASS}"))[0].outcome, Failed);
    assert_eq!(twice(&PASS.repeat(2))[0].earlier_failures, [""; 0]);
}

#[test]
fn ctest_tells_a_test_that_could_not_start_from_one_that_asked_to_skip() {
    let harvest = sound(fixture("ctest.xml"));
    let with = |outcome| {
        let cells = harvest.cells.iter().filter(|cell| cell.outcome == outcome);
        cells.map(|cell| cell.name.split("::").next().unwrap()).collect::<Vec<_>>()
    };
    assert_eq!(with(Passed), ["ok"]);
    assert!(["absent", "needsfile", "user", "wd"].iter().all(|it| with(Errored).contains(it)));
    assert_eq!(with(Skipped), ["skipcode", "skipre", "off"]);
    harvest.assert_reason("user::user", "ctest could not run it: Fixture dependency failed");
}

#[test]
fn a_gtest_that_was_only_listed_or_never_started_is_no_pass() {
    let listed = sound(fixture("gtest-listed.xml"));
    assert_eq!(
        listed.outcomes(),
        [("A::B", Errored), ("A::DISABLED_C", Errored), ("S::T", Errored)]
    );
    let unstarted = fixture("gtest-never-started.xml");
    for (start, outcome) in [
        ("1969-12-31T16:00:00.000", Skipped),
        ("1970-01-01T00:00:00", Skipped),
        ("1970-01-01T05:30:00.000", Skipped),
        ("1970-01-01T00:03:12.480", Passed),
    ] {
        assert_eq!(
            sound(unstarted.replace("1969-12-31T16:00:00.000", start)).cell("A::B").outcome,
            outcome,
            "{start}"
        );
    }
    read(format!("<testsuite name='pytest' tests='0'>{PASS}</testsuite>"))
        .assert_fault("only set up");
}

#[test]
fn a_failure_is_allowed_only_where_its_suite_does_not_count_it() {
    let both = "<testcase classname='c' name='both'><skipped message='may fail'/><failure message='x'/></testcase>";
    let two_faults = FAIL.replace("<failure", "<failure/><failure");
    for (attributes, beside, outcome) in [
        ("failures='0'", PASS, Skipped),
        ("failures='1'", FAIL, Skipped),
        ("failures='2' hostname='tbd'", &two_faults, Skipped),
        ("failures='2'", &two_faults, Failed),
        ("failures='1'", PASS, Failed),
        ("", PASS, Failed),
    ] {
        let harvest = sound(format!("<testsuite name='c' {attributes}>{both}{beside}</testsuite>"));
        assert_eq!(harvest.cell("c::both").outcome, outcome, "{attributes}");
    }
    assert_eq!(read(format!("<testsuite failures='0'>{both}")).outcomes(), [("c::both", Failed)]);
}

#[test]
fn attempts_explain_a_count_only_as_far_as_they_go() {
    let flaky = |counts| {
        format!("<testsuite {counts}><testcase name='t'><flakyFailure/></testcase></testsuite>")
    };
    assert_eq!(sound(flaky("tests='2' failures='1'")).outcomes(), [("t", Passed)]);
    read(flaky("tests='3' failures='1'")).assert_fault("counts 3 tests but holds 1");
    read(flaky("tests='2' failures='2'")).assert_fault("none of its tests shows");
}

#[test]
fn bad_suites_cost_no_other_suite_its_tests() {
    let bad = "<testsuite name='broken' errors='1'/>".repeat(12);
    let harvest = read(format!("<testsuites errors='12'>{bad}{}</testsuites>", suite("c", PASS)));
    assert_eq!(harvest.outcomes(), [("c::t", Passed)]);
    harvest.assert_fault("the suite \"broken\" counts a failure");
    harvest.assert_fault("7 more suites");
}

#[test]
fn a_failure_outside_any_test_is_not_lost() {
    let harvest = sound(suite("db", &format!("{PASS}<error message='setup broke'/>")));
    assert_eq!(harvest.outcomes(), [("db/c::t", Passed), ("db", Errored)]);
    read(format!("<testsuite name='s' errors='1'>{PASS}</testsuite>"))
        .assert_fault("none of its tests shows");
    assert_eq!(
        sound(suite("s", "<testcase name='t' status='fail'/>")).outcomes(),
        [("s/t", Failed)]
    );
}

#[test]
fn a_run_that_stopped_early_does_not_pass() {
    let stopped = sound(suite("pytest", &format!("{PASS}<testcase time='0.000'/>")));
    assert_eq!(stopped.outcomes(), [("c::t", Passed), ("pytest", Errored)]);
    stopped.assert_reason("pytest", "interrupted");
    let counting_five =
        |attributes| format!("<testsuite {attributes} tests='5'>{PASS}</testsuite>");
    read(counting_five("name='s'")).assert_fault("counts 5 tests but holds 1");
    for counts_more in ["name='pytest'", "hostname='tbd'", "doctest_version='2.4'", "disabled='4'"]
    {
        assert_eq!(sound(counting_five(counts_more)).outcomes(), [("c::t", Passed)]);
    }
}

#[test]
fn damaged_xml_says_where() {
    let whole = suite("c", PASS);
    let cut = read(&whole[..whole.len() - 12]);
    cut.assert_fault("line 2: the XML is cut off");
    assert_eq!(cut.outcomes(), [("c::t", Passed)]);
    read(&whole[..whole.len() - 16]).assert_fault("cut off");
    read(whole.repeat(2)).assert_fault("do not append");
    read("<html><body>502</body></html>").assert_fault("the root is <html>");
}

#[test]
fn the_declared_encoding_is_followed() {
    for (encoding, name) in
        [("ISO-8859-1", &b"\xb5"[..]), ("windows-1252", b"\xb5"), ("utf-16", "µ".as_bytes())]
    {
        let start =
            format!("<?xml version='1.0' encoding='{encoding}'?><testsuite><testcase name='");
        let harvest = sound([start.as_bytes(), name, b"'/></testsuite>"].concat());
        assert_eq!(harvest.cells[0].name, "µ", "{encoding}");
    }
}

#[test]
fn a_stray_byte_matters_only_in_a_name() {
    assert_eq!(
        sound(
            b"<testsuite><testcase name='t'><system-out>\xb5</system-out></testcase></testsuite>"
        )
        .cells
        .len(),
        1
    );
    read(b"<testsuite><testcase name='\xb5'/></testsuite>").assert_fault("not valid UTF-8");
}

#[test]
fn a_crash_or_a_timeout_is_an_error_and_no_failed_check() {
    let ctest = "classname='t' status='fail'";
    for (test, failure, outcome) in [
        (ctest, "message='Failed'", Failed),
        (ctest, "message=''", Errored),
        (ctest, "message='Required regular expression not found'", Failed),
        (ctest, "message='SEGFAULT'", Errored),
        (ctest, "message='Timeout'", Errored),
        (ctest, "message='Subprocess aborted'", Errored),
        ("", "message='Timeout'", Failed),
        ("", "type='test failure with exit code 101'", Failed),
        ("", "type='test abort'", Errored),
        ("", "type='testTimeoutFailure'", Errored),
        ("", "message='Failed: Timeout (>1.0s) from pytest-timeout.'", Errored),
    ] {
        let case = format!("<testcase name='t' {test}><failure {failure}/></testcase>");
        assert_eq!(sound(suite("t", &case)).cells[0].outcome, outcome, "{failure}");
    }
}

#[test]
fn nodes_closing_comments_may_count_only_failed_tests_and_their_parents() {
    let file = |cases, fail, cancelled| {
        let tests = suite("p", &suite("q", cases));
        format!(
            "<testsuites>{tests}<!-- fail {fail} --><!-- cancelled {cancelled} --></testsuites>"
        )
    };
    sound(file(PASS, 0, 0));
    sound(file(FAIL, 3, 0));
    for hiding in [file(PASS, 1, 0), file(PASS, 0, 1), file(FAIL, 3, 1)] {
        read(hiding).assert_fault("the file counts a failure");
    }
}
