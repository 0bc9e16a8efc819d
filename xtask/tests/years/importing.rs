//! `import` of github-action-benchmark's and asv's histories.

use serde_json::json;

use super::*;

fn entry(night: i64, tool: &str, benches: Value) -> Value {
    json!({"commit": {"id": format!("c{}", night + 1000)}, "date": morning(night).as_millisecond(), "tool": tool, "benches": benches})
}

fn data_js(groups: Value) -> String {
    format!(
        "window.BENCHMARK_DATA = {:#}",
        json!({"repoUrl": "https://example.invalid/o/r", "entries": groups})
    )
}

/// Each row as `entry,cell,verdict,metric,value,unit`.
fn rows(project: &Project, flags: &str) -> Vec<String> {
    let text = project.owlet(&format!("export {flags}")).exits(0).stdout;
    text.lines().skip(1).map(|line| line.splitn(6, ',').last().unwrap().to_owned()).collect()
}

#[test]
fn each_tools_cells_get_the_names_that_owlet_gives_that_tool() {
    let google = json!({"context": {}, "benchmarks": [
        {"name": "BM_a/8", "run_name": "BM_a/8", "iterations": 9, "real_time": 2.5, "cpu_time": 2.25, "time_unit": "us"}]});
    let pytest = json!({"machine_info": {}, "benchmarks": [{"fullname": "t/a.py::test_a[1]", "stats": {"mean": 0.25}}]});
    let aggregate = |name: &str, value: f64| json!({"name": name, "value": value, "unit": "us/iter", "extra": format!("iterations: 9\ncpu: {} us\nthreads: 1", value * 0.9)});
    for (tool, benches, format, live) in [
        (
            "cargo",
            json!([{"name": "fib::a", "value": 37.5, "unit": "ns/iter", "range": "± 7"}]),
            "cargo-bench",
            "test fib::a ... bench: 37.5 ns/iter (+/- 7)\n".to_owned(),
        ),
        (
            "go",
            json!([{"name": "BenchmarkA", "value": 41.5, "unit": "ns/op\t 8 B/op", "extra": "9 times\n2 procs"}, {"name": "BenchmarkA - ns/op", "value": 41.5, "unit": "ns/op"}, {"name": "BenchmarkA - B/op", "value": 8, "unit": "B/op"}]),
            "go-bench",
            "pkg: example.invalid/p\nBenchmarkA-2 \t 9 \t 41.5 ns/op \t 8 B/op\nPASS\n".to_owned(),
        ),
        (
            "googlecpp",
            json!([
                aggregate("BM_a/8", 2.0),
                aggregate("BM_a/8", 3.5),
                aggregate("BM_a/8_mean", 2.75),
                aggregate("BM_a/8_median", 2.5),
                aggregate("BM_a/8_stddev", 0.5)
            ]),
            "google-benchmark",
            google.to_string(),
        ),
        (
            "pytest",
            json!([{"name": "t/a.py::test_a[1]", "value": 4.0, "unit": "iter/sec", "extra": "mean: 0.25 sec\nrounds: 5"}]),
            "pytest-benchmark, timings_only: true",
            pytest.to_string(),
        ),
        (
            "customBiggerIsBetter",
            json!([{"name": "a/b/score", "value": 7, "unit": "points"}]),
            "benchmark-json",
            r#"[{"name": "a/b/score", "value": 7, "unit": "points"}]"#.to_owned(),
        ),
        (
            "julia",
            json!([{"name": "a/b", "value": 7, "unit": "ns"}]),
            "benchmark-json",
            r#"[{"name": "a/b", "value": 7, "unit": "ns"}]"#.to_owned(),
        ),
    ] {
        let project = project("");
        let entry_of_matrix = format!(
            "{{name: own, command: [cp, live, '{{{{ out }}}}'], results: [{{path: live, format: {format}}}]}}"
        );
        project.write("matrix.yaml", format!("entries: [{entry_of_matrix}]\n")).write("live", live);
        nightly(&project, 0).exits(0);
        project.write("data.js", data_js(json!({"Benchmark": [entry(-1, tool, benches)]})));
        let imported =
            project.owlet_on(0, "import data.js").exits(0).says("nightly: imported 1 run");
        assert!(!imported.stdout.contains("aliases"), "{tool}: {}", imported.stdout);
        assert_eq!(
            rows(&project, "--until 2025-12-31"),
            rows(&project, "--since 2026-01-01"),
            "{tool}"
        );
    }
}

#[test]
fn old_steps_are_acknowledged_in_one_commit_and_a_recent_one_stays_open() {
    let project = project("");
    let run = |night: i64| {
        let noise = 1.0 + night.rem_euclid(3) as f64 / 1000.0;
        let doubled = |since| if night < since { noise } else { 2.0 * noise };
        let bench = |name, value: f64| json!({"name": name, "value": value, "unit": "ms"});
        entry(
            night,
            "customSmallerIsBetter",
            json!([
                bench("c/time", 10.0 * doubled(-230)),
                bench("twice/time", doubled(-100) * doubled(-12))
            ]),
        )
    };
    project.write(
        "pages/dev/bench/data.js",
        data_js(json!({"All": Vec::from_iter((-260..0).map(run))})),
    );
    project
        .owlet_on(0, "import pages")
        .exits(0)
        .says("Read 260 runs")
        .says("accepted 2 regressions")
        .says("imported 260 runs");
    let accepted = project.read("config/acknowledged/nightly.yaml");
    assert!(accepted.contains("e::c") && accepted.contains("it began on 2025-05-16"), "{accepted}");
    project.owlet_on(0, "import pages").exits(0).says("imported 0 runs, 260 already there");
    assert_eq!(
        (
            project.read("config/acknowledged/nightly.yaml"),
            &*on_branch(&project, "rev-list --count ci-results")
        ),
        (accepted, "1")
    );

    reports(
        &project,
        20.0,
        r#"{"cell": "twice", "passed": true, "metrics": {"time": {"value": 4, "unit": "ms"}}}"#,
    );
    nightly(&project, 0).exits(0);
    let found = changes(&project, 0, "");
    let open = found["findings"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|it| it["shifts"][0]["state"] == "open");
    assert_eq!(
        Vec::from_iter(open.map(|it| it["first_bad"]["commit"].as_str().unwrap())),
        ["c988"]
    );
}

#[test]
fn groups_become_suites_and_a_damaged_run_is_named_by_its_line() {
    let project = Project::new();
    let run = |night, tool, value: Value| {
        entry(night, tool, json!([{"name": "a", "value": value, "unit": "x", "extra": "gcc 14"}]))
    };
    let groups = json!({"Rust things": [run(0, "customBiggerIsBetter", 1.into()), run(1, "customBiggerIsBetter", "fast".into())], "Go": [run(0, "julia", 2.into())]});
    project.write("data.js", format!("// by hand\r\n{};\r\n", data_js(groups)));
    let imported = project
        .owlet("import data.js --results-dir r")
        .exits(2)
        .says("data.js, line 21: in \"a\", `value` must be a number");
    imported
        .says("Rust-things: imported 1 run")
        .says("Go: imported 1 run")
        .says("\"benchmarks::*\": \"ENTRY::*\"");
    let record = project.record("r/Rust-things/2026-01-01-bench-1767247200000-c1000.json");
    assert_eq!((record.commit.unwrap(), &*record.toolchain["extra"]), ("c1000".into(), "gcc 14"));
    assert_eq!(
        (record.rows[0].metrics["value"].better, record.repo_url.unwrap()),
        (Some(eval_model::Better::Higher), "https://example.invalid/o/r".into())
    );

    project.owlet("import data.js --suite one --results-dir s").exits(2).says("with --only");
    project
        .owlet("import data.js --only go --results-dir t")
        .exits(2)
        .says("choose one of: Go, Rust things");
    project
        .owlet("import data.js --only Go --suite one --entry e --results-dir t")
        .says("one: imported 1 run");
    project.write("data.js", "window.BENCHMARK_DATA = {\"entries\": {\"A\": [{");
    project.owlet("import data.js --results-dir r").exits(2).says("cut off");
}

#[test]
fn an_import_does_not_speak_after_a_red_night() {
    let project = project("");
    reports(&project, 10.0, r#"{"cell": "red", "passed": false}"#);
    nightly(&project, 0).exits(1);
    let run = |night| {
        entry(
            night,
            "customSmallerIsBetter",
            json!([{"name": "c/time", "value": 10, "unit": "ms"}]),
        )
    };
    project.write("data.js", data_js(json!({"All": [run(-1), run(1)]})));
    project.owlet_on(1, "import data.js").exits(0).says("imported 1 run").says("left out 1 run");
    assert_eq!(state(&project, 1), "failing");
}

#[test]
fn asvs_parameters_versions_failures_and_machines_carry_over() {
    let project = Project::new();
    let write = |machine: &str, night: i64, results: &str| {
        let (date, columns) = (
            morning(night).as_millisecond(),
            r#"["version", "result", "params", "stats_q_25", "stats_q_75"]"#,
        );
        project.write(&format!("asv/{machine}/machine.json"), "{}").write(
            &format!("asv/{machine}/{night}-py.json"),
            format!(r#"{{"commit_hash": "c{night}", "env_name": "py", "date": {date}, "params": {{"machine": "{machine}"}}, "result_columns": {columns}, "results": {{{results}}}}}"#),
        );
    };
    write(
        "big",
        0,
        r#""m.time_a": ["v1", [9.5], [], [9.0], [11.0]], "m.peakmem_b": ["v1", null, [["1", "2"]]]"#,
    );
    write(
        "big",
        1,
        r#""m.time_a": ["v2", [1.5, NaN, null, 4], [["1", "2"], ["'x'", "'y'"]]], "m.track_c": ["v1", [7]]"#,
    );
    write("small", 1, r#""m.peakmem_b": ["v1", [1024, 2048], [["1", "2"]]]"#);
    project.write(
        "asv/benchmarks.json",
        r#"{"m.track_c": {"unit": "lines", "version": "v1"}, "version": 2}"#,
    );
    project.owlet("import asv --results-dir r").exits(0).says("big: imported 2 runs");
    insta::assert_snapshot!(project.owlet("export --results-dir r").stdout);
    assert_eq!(
        project.record("r/big/2026-01-01-asv-c0-big-py.json").rows[0].metrics["result"].spread,
        Some(1.0)
    );

    project.owlet("import asv --suite both --results-dir s").exits(0).says("both: imported 3 runs");
    project.owlet("import asv/small --results-dir t").exits(0).says("nightly: imported 1 run");
    write("small", 2, r#""m.time_a": ["v2", [1.5], [["1", "2"]]]"#);
    project
        .owlet("import asv --results-dir r")
        .exits(2)
        .says("2-py.json: m.time_a has 1 results for 2 combinations");
}

#[test]
fn a_run_is_known_again_after_a_spreadsheet_took_its_id_for_a_number() {
    let project = Project::new();
    let import = |id: &str| {
        let rows = format!("run,date,entry,cell,metric,value\n\"{id}\",2026-01-01,e,c,ms,1.5\n");
        project.write("rows.csv", rows).owlet("import rows.csv --results-dir r")
    };
    import("45123030824").exits(0).says("imported 1 run");
    for id in ["45123030824.0", "45,123,030,824", "45 123 030 824"] {
        import(id).exits(0).says("imported 0 runs, 1 already there");
    }
    import("4.5123E+10").exits(2).says("line 2: `run` is 4.5123E+10, which may have lost digits");
    for id in ["1.0", "123456789e01"] {
        import(id).exits(0);
        assert_eq!(project.record(&format!("r/2026-01-01-{id}.json")).run_id, id);
    }
}
