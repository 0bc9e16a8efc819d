//! The real pytest, its plugins, and hyperfine.

use eval_model::{FailureKind, Record};

use crate::support::{Finish, Project, component, repository};
use crate::{assert_reason, failing, kernels, row, value};

fn with_pytest(project: &Project) {
    project.script(
        "bin/python3",
        &format!("exec '{}/python3' \"$@\"", component("OWLET_TEST_PYTEST_BIN")),
    );
}

/// Runs one entry, whose fields after the name are given.
#[track_caller]
fn run(project: &Project, entry: &str, status: i32) -> Record {
    project.write("matrix.yaml", format!("entries: [{{name: e, {entry}}}]"));
    project.owlet("run --matrix matrix.yaml --gpus none --out r.json").exits(status);
    project.record("r.json")
}

#[test]
#[ignore = "needs pytest"]
fn the_kernel_example_drives_pytest() {
    let example = kernels::with_device();
    let project = &example.project;
    with_pytest(project.copy(&repository().join("fixtures/kernel-suite"), "."));
    assert_eq!(
        value(&example.night(0, "kernels-npu1", "", 0), "timing::mul/64/int8", "cycles"),
        300.0
    );

    let bad = example.night(
        1,
        "kernels-npu1",
        "wrong=mul/64/int8/random/s2 flaky=add/64/int8/zeros/s1",
        1,
    );
    assert_eq!(failing(&bad), ["correctness::mul/64/int8"]);
    assert_reason(&bad, "correctness::mul/64/int8", "1 of 3 inputs failed");
    assert_eq!(row(&bad, "correctness::add/64/int8").earlier_failures.len(), 1);
    assert_eq!(bad.rows.iter().filter(|row| !row.metrics.is_empty()).count(), 2);
    let reproduce = row(&bad, "correctness::mul/64/int8").reproduce.as_deref().unwrap();
    project.program("sh").args(["-c", reproduce]).finish().exits(1).says("1 failed");
}

#[test]
#[ignore = "needs pytest"]
fn pytest_benchmark_joins_junit_and_a_run_that_tested_nothing_is_red() {
    let project = Project::new();
    with_pytest(project.copy(&repository().join("fixtures/kernel-suite"), "."));
    let pytest = |select: &str| {
        let files = "'--junitxml={{ out }}/tests.xml', '--benchmark-json={{ out }}/times.json'";
        format!(
            "command: [python3, -m, pytest, test/test_tools.py, -k, {select}, {files}], results: [{{path: '*'}}]"
        )
    };
    let timed = run(&project, &pytest("TestTimed"), 1);
    let key = |name| format!("e::test.test_tools.TestTimed::{name}");
    assert_eq!(
        (timed.rows.len(), failing(&timed)),
        (3, vec![key("test_wrong_result"), key("test_raises")])
    );
    assert!(value(&timed, &key("test_sum[a::b/1.5]"), "median") > 0.0);

    assert_reason(&run(&project, &pytest("nothing"), 1), "e", "selected nothing");
    assert_eq!(failing(&run(&project, &pytest("test_needs_a_gpu"), 1)), ["e"]);
    assert_eq!(
        row(&run(&project, &pytest("test_crash"), 1), "e").failure,
        Some(FailureKind::Crash)
    );
}

#[test]
#[ignore = "needs hyperfine"]
fn hyperfine_is_timed_and_its_failures_are_seen() {
    let project = Project::new();
    let hyperfine = |arguments: &str| {
        let command = format!("'{}', -N, -r, '3', {arguments}", component("OWLET_TEST_HYPERFINE"));
        format!(
            "command: [{command}, --export-json, '{{{{ out }}}}/t.json'], results: [{{path: t.json}}]"
        )
    };
    let timed = run(&project, &hyperfine("-L, t, '0.01,0.05', 'sleep {t}'"), 0);
    assert!(
        value(&timed, "e::sleep 0.05", "mean") >= 0.05
            && timed.rows[0].metrics["mean"].spread.is_some()
    );
    assert_reason(&run(&project, &hyperfine("-i, 'false'"), 1), "e::false", "3 of 3 runs failed");
    assert_eq!(failing(&run(&project, &hyperfine("'false'"), 1)), ["e"]);
}
