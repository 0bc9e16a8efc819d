//! What proves too little to pass, and what is enough.

use crate::fixture;
use crate::support::{Finished, Project};

const BLESS: &str = "refresh-baselines --from r.json --out b.yaml";

fn check(project: &Project, content: &str, flags: &str) -> Finished {
    project
        .write("results", content)
        .owlet(&format!("check results --entry e --out r.json {flags}"))
}

/// Runs a job that leaves the file `results` and then exits so.
fn run(project: &Project, status: i32, keys: &str, flags: &str) -> Finished {
    let command = format!("[sh, -c, 'cp results $OWLET_OUT; exit {status}']");
    project.write(
        "m.yaml",
        format!("entries: [{{name: e, command: {command}, results: [{{path: results, {keys}}}]}}]"),
    );
    project.owlet(&format!("run --matrix m.yaml --gpus none --out r.json {flags}"))
}

#[test]
fn a_time_that_is_not_above_zero_fails_in_every_format() {
    let repetition = |index, time| {
        format!(r#"{{"name": "c", "repetition_index": {index}, "real_time": {time}}}"#)
    };
    let repetitions = format!(
        r#"{{"benchmarks": [{}, {}, {}]}}"#,
        repetition(0, "5"),
        repetition(1, "@"),
        repetition(2, "5")
    );
    let project = Project::new();
    for file in [
        r#"{"cell": "c", "passed": true, "metrics": {"t": {"value": @, "unit": "ms/token"}}}"#,
        r#"{"cell": "c", "passed": true, "metrics": {"duration_ms": @}}"#,
        r#"{"cells": [{"name": "c", "passed_count": 1, "mean_step_time_ms": @}]}"#,
        r#"[{"name": "c/cycles", "unit": "cycles", "value": @}]"#,
        r#"{"results": [{"command": "c", "mean": @}]}"#,
        r#"{"benchmarks": [{"fullname": "m.py::c", "stats": {"mean": @}}]}"#,
        r#"{"benchmarks": [{"name": "c", "states": [{"name": "", "summaries":
            [{"tag": "nv/cold/time/gpu/mean", "data": [{"name": "value", "value": "@"}]}]}]}]}"#,
        &repetitions,
        "transA,transB,m,us\nN,N,8,@",
        "shape,latency\n8,@",
    ] {
        check(&project, &file.replace('@', "2"), "--timings-only").exits(0);
        for time in ["0", "-1"] {
            check(&project, &file.replace('@', time), "--timings-only")
                .exits(1)
                .says("nothing was timed");
            assert!(project.record("r.json").rows[0].metrics.is_empty(), "{file}");
        }
        project.owlet(BLESS).exits(1);
    }
}

#[test]
fn a_wait_or_a_neutral_time_may_be_zero_until_it_has_a_ceiling() {
    let project = Project::new();
    let cell = |name, value| {
        format!(r#"{{"cell": "c", "passed": true, "metrics": {{"time": 3, "{name}": {value}}}}}"#)
    };
    check(&project, &cell("wait_ms", 0), "").exits(0);
    project.owlet(&format!("{BLESS} --perf-gate")).exits(0);
    check(&project, &cell("wait_ms", 1), "--baselines b.yaml").exits(0);
    project.owlet(&format!("{BLESS} --perf-gate")).exits(0);
    check(&project, &cell("wait_ms", 0), "--baselines b.yaml").exits(1).says("nothing was timed");

    check(&project, &cell("copy_ms", 0), "").exits(1).says("`neutral`");
    project.write("config/owlet.yaml", "suites: {s: {matrix: m.yaml, thresholds: t.json}}");
    check(project.write("t.json", r#"{"copy_ms": {"neutral": true}}"#), &cell("copy_ms", 0), "")
        .exits(0);
}

#[test]
fn unchecked_timings_pass_only_when_asked_for() {
    let project = Project::new();
    let unverified = "transA,transB,m,a_type,hipblaslt-Gflops,us\nN,T,64,f16_r,100,5";
    check(&project, unverified, "").exits(1).says("pass --verify");
    check(&project, unverified, "--timings-only").exits(0);
    run(&project, 0, "", "").exits(1).says("timings_only");
    run(&project, 0, "timings_only: true", "").exits(0);
    check(&project, &fixture("hipblaslt.txt"), "--timings-only").exits(1).says("wrong result");

    check(&project, &fixture("pytest-benchmark.json"), "--timings-only").exits(0);
    run(&project, 0, "", "").exits(0);
    run(&project, 1, "", "").exits(1);
}

#[test]
fn a_known_failure_explains_only_its_own_harnesss_status() {
    let ctest =
        "<testsuite name='(empty)'><testcase classname='nx' name='nx' status='fail'/></testsuite>";
    let project = Project::new();
    for (report, cell, own, other) in
        [(ctest, "nx::nx", 8, 100), (&fixture("nextest.xml"), "nx::bad", 100, 8)]
    {
        project
            .write("results", report)
            .write("b.yaml", format!("baselines: {{'e::{cell}': {{passed: false}}}}"));
        run(&project, own, "", "--baselines b.yaml").exits(0);
        run(&project, other, "", "--baselines b.yaml")
            .exits(1)
            .says(&format!("alone give 0 or {own}"));
        run(&project, own, "", "").exits(1);
    }
    run(project.write("results", ctest.replace("fail", "run")), 8, "", "")
        .exits(1)
        .says("show no failure");
}

#[test]
fn a_known_failure_explains_no_status_of_a_harness_that_exits_0_after_one() {
    let project = Project::new();
    let failed = r#"{"results": [{"command": "c", "mean": 1, "exit_codes": [3]}]}"#;
    project.write("results", failed).write("b.yaml", "baselines: {'e::c': {flaky: true}}");
    run(&project, 0, "", "--baselines b.yaml").exits(0);
    run(&project, 1, "", "--baselines b.yaml").exits(1).says("expected failures alone give 0");
}

#[test]
fn an_old_ctests_file_alone_meets_only_a_known_failure_that_names_its_output() {
    let file = |output: &str| {
        format!(
            "<testsuite><testcase classname='t' name='t' status='fail'><failure message=''/><system-out>{output}</system-out></testcase></testsuite>"
        )
    };
    let project = Project::new();
    project.write("b.yaml", "baselines: {'e::t::t': {passed: false}}");
    check(&project, &file(""), "--baselines b.yaml").exits(1).says("failed or crashed");
    check(&project, &file("sum is off"), "--baselines b.yaml").exits(1);
    project.owlet(&format!("{BLESS} --accept-failures --reason K")).exits(0);
    check(&project, &file("sum is off"), "--baselines b.yaml").exits(0);
    check(&project, &file("starting"), "--baselines b.yaml").exits(1);
}

#[test]
fn a_rolled_up_cell_must_run_as_many_inputs_as_were_blessed() {
    let project = Project::new();
    let night = |ran: usize, skipped: usize| {
        let test = |n| {
            format!(
                "<testcase classname='c' name='t{n}'>{}</testcase>",
                "<skipped/>".repeat(usize::from(n >= ran))
            )
        };
        let tests: String = (0..ran + skipped).map(test).collect();
        check(
            &project,
            &format!("<testsuite>{tests}</testsuite>"),
            "--roll-up '{case}::*' --baselines b.yaml",
        )
    };
    project.write("b.yaml", "baselines: {}");
    night(3, 1).exits(0);
    project.write("b.yaml", "baselines: {e::c: {}}");
    night(3, 1).exits(0).says("has no `inputs`");
    project.owlet(BLESS).exits(0).says("inputs: 3");
    night(4, 0).exits(0);
    night(1, 3).exits(1).says("only 1 of its 3 blessed inputs ran");
    project.owlet(BLESS).exits(0).says("nothing changed");
    night(2, 0).exits(1);
    project.owlet(BLESS).exits(0).says("inputs: 3 -> 2");
    night(2, 0).exits(0);
}

#[test]
fn a_perf_gate_bounds_the_right_side_of_a_qualified_unit_or_a_name() {
    for (name, unit, better, worse) in
        [("v", "GB/s/GPU", 20, 5), ("v", "median ms", 5, 20), ("step_time_p99", "", 5, 20)]
    {
        let project = Project::new();
        let file =
            |value| format!(r#"[{{"name": "c/{name}", "unit": "{unit}", "value": {value}}}]"#);
        check(&project, &file(10), "").exits(0);
        project.owlet(&format!("{BLESS} --perf-gate")).exits(0);
        check(&project, &file(better), "--baselines b.yaml").exits(0);
        check(&project, &file(worse), "--baselines b.yaml").exits(1);
    }
}
