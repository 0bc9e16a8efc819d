//! What JUnit's tests are called.

use eval_model::Outcome::{Failed, Passed, Skipped};

use crate::{Look, fixture, read_some, sound};

const PASS: &str = "<testcase classname='c' name='t'/>";
const FAIL: &str = "<testcase classname='c' name='t'><failure message='off by one'/></testcase>";

fn suite(name: &str, content: &str) -> String {
    format!("<testsuite name='{name}'>{content}</testsuite>")
}

/// Each name, followed by its former names.
fn names(suites: &str) -> Vec<String> {
    let cells = sound(format!("<testsuites name='all'>{suites}</testsuites>")).cells;
    cells.into_iter().map(|cell| [vec![cell.name], cell.formerly].concat().join(" < ")).collect()
}

#[test]
fn a_name_is_the_same_with_and_without_its_namesakes() {
    assert_eq!(names(&suite("a", PASS)), ["a/c::t < c::t"]);
    assert_eq!(names(&(suite("a", PASS) + &suite("b", PASS))), ["a/c::t < c::t", "b/c::t < c::t"]);
    let nested = suite("a", &suite("x", PASS)) + &suite("b", &suite("y", PASS));
    assert_eq!(names(&nested), ["a/x/c::t < x/c::t < c::t", "b/y/c::t < y/c::t < c::t"]);
    assert_eq!(names(&(suite("c", PASS) + &suite("b", PASS))), ["c::t < c/c::t", "b/c::t"]);
}

#[test]
fn a_suite_that_says_nothing_new_is_left_out() {
    for (suite_name, class) in [
        ("pytest", "m.C"),
        ("m.C", "m.C"),
        ("m", "m.C"),
        ("m.C$Nested", "m.C"),
        ("m.C-20260304021011", "m.C"),
    ] {
        assert_eq!(
            names(&suite(suite_name, &format!("<testcase classname='{class}' name='t'/>"))),
            ["m.C::t"]
        );
    }
    assert_eq!(
        names(&suite("Linux-c++", "<testcase classname='t' name='t' status='run'/>")),
        ["t::t"]
    );
    for file in ["pytest-mixed.xml", "gtest.xml", "ctest.xml", "nextest.xml"] {
        assert!(sound(fixture(file)).cells.iter().all(|cell| cell.formerly.is_empty()), "{file}");
    }
}

#[test]
fn namesakes_in_one_suite_are_one_cell_with_the_worst_outcome() {
    let skip = "<testcase classname='c' name='t'><skipped/></testcase>";
    for (cases, outcome) in [
        ([PASS; 3], Passed),
        ([FAIL, PASS, skip], Failed),
        ([PASS, PASS, FAIL], Failed),
        ([PASS, skip, PASS], Skipped),
    ] {
        let harvest = sound(suite("c", &cases.concat()));
        assert_eq!(harvest.outcomes(), [("c::t", outcome)]);
        assert_eq!(harvest.cells[0].earlier_failures, [""; 0]);
    }
}

#[test]
fn two_files_are_named_as_one_would_be() {
    let files = [suite("cpu", PASS), suite("gpu", FAIL), suite("gpu", PASS)];
    let [a, b, c] = files.each_ref().map(|file| file.as_bytes());
    let harvest = read_some(&[("a", a), ("b", b), ("c", c)], 3, None);
    assert_eq!(harvest.outcomes(), [("cpu/c::t", Passed), ("gpu/c::t", Failed)]);
    assert_eq!(harvest.faults, []);
}

#[test]
fn nodes_nested_suites_namesakes_and_todo_are_read() {
    let harvest = sound(fixture("node.xml"));
    assert_eq!(harvest.cell("add/f16/test::r").outcome, Passed);
    harvest.assert_reason("add/f16/test::later", "allowed to fail");
    assert_eq!(harvest.cell("test::top").outcome, Passed);
}

#[test]
fn a_renamed_pytest_suite_may_count_subtests_and_gets_its_timings() {
    let tests = "<testsuite name='kernels' errors='0' failures='0' skipped='0' tests='4' time='1' timestamp='t' \
                 hostname='h'><testcase classname='m' name='test_a'/></testsuite>";
    let timings = r#"{"benchmarks": [{"fullname": "m.py::test_a", "stats": {"mean": 2}}]}"#;
    let harvest =
        read_some(&[("times.json", timings.as_bytes()), ("tests.xml", tests.as_bytes())], 2, None);
    assert_eq!(
        (harvest.outcomes(), &harvest.faults[..]),
        (vec![("kernels/m::test_a", Passed)], &[][..])
    );
    assert_eq!(harvest.metric("kernels/m::test_a", "mean").0, 2.0);
}
