//! `changes`, `acknowledge`, confirmation and `bisect`, through the real binary.

mod support;

use eval_model::{Metric, Record, Row, Timestamp, Verdict};
use serde_json::{Value, json};
use support::{Finish, Project, reference};

/// A folder `results` in which `e::a` has these values in ms, and `e::b` fails on the last two
/// nights.
fn with_history(values: &[f64]) -> Project {
    let project = Project::new();
    write_history(&project, values);
    project
}

fn write_history(project: &Project, values: &[f64]) {
    for (night, &value) in values.iter().enumerate() {
        let mut timed = Row::new("e", Some("a".into()), Verdict::Pass);
        timed.metrics.insert("time".into(), Metric::new(value).with_unit("ms"));
        let other = Row::new(
            "e",
            Some("b".into()),
            if night + 2 >= values.len() { Verdict::Fail } else { Verdict::Pass },
        );
        let time = Timestamp::from_second(1_767_247_200 + night as i64 * 86_400).unwrap();
        let mut record = Record::new("nightly", time, vec![timed, other]);
        record.commit = Some(format!("c{night}"));
        record.toolchain.insert("rocm".into(), if night < 20 { "7.1" } else { "7.2" }.into());
        project.write(&format!("results/{}.json", record.date()), record.to_json());
    }
}

fn step() -> Vec<f64> {
    [[10.0; 10], [10.0; 10], [12.0; 10]].concat()
}

fn changes(project: &Project, flags: &str) -> Value {
    serde_json::from_str(&project.owlet(&format!("changes --json {flags}")).exits(0).stdout)
        .unwrap()
}

fn newest_state(project: &Project) -> Value {
    changes(project, "--results-dir results")["findings"][0]["shifts"][0]["state"].clone()
}

#[test]
fn changes_prints_findings_and_failures_and_exits_0() {
    let project = with_history(&step());
    let printed = |flags: &str| {
        project
            .owlet(&format!("changes --results-dir results {flags}"))
            .exits(0)
            .stdout
            .replace(support::OWLET, "owlet")
    };
    insta::assert_snapshot!(printed("") + "\n" + &printed("--replay"));
    assert_eq!(
        changes(&project, "--results-dir results --replay")["alarms"][0]["first_bad"]["commit"],
        "c20"
    );
}

/// A folder `results` with 40 nights of `gemm::bf16/0` to `gemm::f32/5`, and of `gemm::restless`.
fn with_families(level: fn(&str, usize) -> f64) -> Project {
    let project = Project::new();
    for night in 0..40 {
        let cells = (0..12).map(|n| format!("{}/{}", ["bf16", "f32"][n / 6], n % 6));
        let rows = cells.chain(["restless".to_owned()]).enumerate().map(|(n, cell)| {
            let wobble = [0.02, -0.03, 0.0, 0.04, -0.01][(night + n * n) % 5];
            let flip = if cell == "restless" && night % 2 == 1 { 3.0 } else { 0.0 };
            let time = Metric::new(level(&cell, night) + wobble + flip).with_unit("ms");
            let mut row = Row::new("gemm", Some(cell), Verdict::Pass);
            row.metrics.insert("time".into(), time);
            row
        });
        let time = Timestamp::from_second(1_767_247_200 + night as i64 * 86_400).unwrap();
        let mut record = Record::new("nightly", time, rows.collect());
        record.machine.host = Some(if night % 4 == 1 { "old" } else { "new" }.into());
        project.write(&format!("results/{}.json", record.date()), record.to_json());
    }
    project
}

#[test]
fn a_family_is_named_wherever_it_is_shown_and_accepted_by_its_id() {
    const TITLE: &str = "all 6 `bf16` cells of `gemm`, +4.0%";
    let project = with_families(|cell, night| match (cell, night) {
        ("f32/0", 30..) => 20.0,
        (_, 20..) if cell.starts_with("bf16") => 10.4,
        _ => 10.0,
    });
    project.owlet("changes --results-dir results").says(&format!("Finding 2026-01-21: {TITLE}"));
    let alarms = changes(&project, "--results-dir results --replay")["alarms"].take();
    assert_eq!(alarms.as_array().unwrap().len(), 2);
    assert_eq!(
        (&alarms[0]["novelty"], &alarms[0]["scope"]["part"]),
        (&json!("new"), &json!("bf16"))
    );
    project.owlet("dashboard --results-dir results --out-dir site").exits(0);
    let page = project.read("site/suites/nightly/index.html");
    assert!(page.contains("all 6 <code>bf16</code> cells of <code>gemm</code>, +4.0%"), "{page}");
    assert!(page.contains("1 metric moved within its usual noise."), "{page}");

    project.owlet("acknowledge --finding 2026-01-21 --reason known --results-dir results").exits(0);
    project.owlet("changes --results-dir results").says("2 findings, 1 open").says(TITLE);
}

#[test]
fn two_runners_are_one_finding_with_the_field_that_explains_them() {
    let project = with_families(|_, night| if night % 4 == 1 { 12.0 } else { 10.0 });
    project
        .owlet("changes --results-dir results")
        .says("1 finding, 1 open")
        .says("alternating between two levels")
        .says("host is new on the first, and old on the second");
    project.owlet("acknowledge --all --reason known --results-dir results").exits(0);
    project.owlet("changes --results-dir results").says("1 finding, 0 open");
}

#[test]
fn a_missing_history_is_never_called_unchanged() {
    let project = with_history(&[1.0; 3]);
    project
        .owlet("changes --results-dir results")
        .exits(0)
        .says("1 not judged, with too little history");
    project
        .owlet("changes --results-dir results --suite other")
        .exits(2)
        .says("choose one with --suite: nightly");
    project.owlet("changes --results-dir absent").exits(2).says("absent");
    project.owlet("changes").exits(2).says("--results-dir");
}

#[test]
fn series_are_answered_line_by_line() {
    let project = Project::new();
    let mut values = json!(step());
    values[3] = Value::Null;
    project.write(
        "in.jsonl",
        format!(
            "{}\n\n{{\"id\": 7, \"values\": [1, NaN]}}\n",
            json!({"id": "a", "values": values, "unit": "ms"})
        ),
    );
    let lines = |flags: &str| -> Vec<Value> {
        let answers =
            project.owlet(&format!("changes --series in.jsonl --json {flags}")).exits(0).stdout;
        answers.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    };
    let whole = lines("");
    assert_eq!(
        (&whole[0]["changes"], &whole[1]["too_little_history"]["have"]),
        (&json!([20]), &json!(1))
    );
    assert_eq!(lines("--replay")[0], json!({"id": "a", "alarms": [[23, 20]]}));
    project.owlet("changes --series in.jsonl").exits(0).says("a: step at 20 (10 to 12, +20.0%)");

    project.write("in.jsonl", "{\"id\": 1, \"values\": []}\n{\"id\": 2, \"values\": [1, \"2\"]}");
    assert_eq!(
        project
            .owlet("changes --series in.jsonl")
            .exits(2)
            .says("in.jsonl, line 2: values[1]")
            .stdout,
        ""
    );
}

#[test]
fn an_acknowledged_regression_closes_and_a_further_one_opens() {
    let project = with_history(&step());
    let acknowledge = |what: &str| {
        project.owlet(&format!("acknowledge {what} --results-dir results --reason 'a: #known'"))
    };
    acknowledge("e::aa").exits(2).says("did you mean `e::a`?");
    acknowledge("e::a --metric typo").exits(2).says("finding 2026-01-21: `e::a`, +20.0%");
    let said = acknowledge("e::a").exits(0).says("at 12 ms").stdout;
    let file = said.split_once("Commit ").and_then(|(_, rest)| rest.split_once(';')).unwrap().0;
    assert!(file.starts_with("config/"), "{file}");
    assert_eq!(newest_state(&project), "acknowledged");
    acknowledge("--all").exits(0).says("already acknowledged");

    project.write(file, project.read(file) + "  # A reviewer's remark.\n");
    write_history(&project, &[step(), vec![14.0; 10]].concat());
    assert_eq!(newest_state(&project), "open");
    acknowledge("--finding 2026-01-31").exits(0).says("at 14 ms");
    assert_eq!(newest_state(&project), "acknowledged");
    assert!(project.read(file).contains("A reviewer's remark"));

    project.write(file, "acknowledged: [");
    acknowledge("e::a --metric time --level 20").exits(2);
    assert_eq!(project.read(file), "acknowledged: [");
}

/// A repository whose job reports what `build.sh` makes of the file `cost`; above 100 it fails.
fn workload(more_settings: &str) -> Project {
    let project = Project::new();
    let suite = "matrix: config/matrix.yaml, setup: [{name: build, command: [sh, build.sh]}]";
    project.write(
        "config/owlet.yaml",
        format!("version: 1\nsuites:\n  nightly: {{{suite}{more_settings}}}\n"),
    );
    let entry = "name: e, command: [sh, bench.sh], for_each: {n: [1]}, results: [{format: cells, path: cells.jsonl}]";
    project.write("config/matrix.yaml", format!("entries: [{{{entry}}}]\n"));
    project
        .write("build.sh", "test -s cost && cp cost built\n")
        .write(".gitignore", "built\n.owlet\n");
    project.write(
        "bench.sh",
        r#"read cost < built; if [ "$cost" -gt 100 ]; then passed=false; else passed=true; fi
echo "{\"cell\": \"a\", \"passed\": $passed, \"metrics\": {\"latency_ms\": $cost}}" > "$OWLET_OUT/cells.jsonl""#,
    );
    project.git("init -q -b main");
    project
}

fn commit(project: &Project, cost: &str) -> String {
    project.write("cost", cost).git("add -A");
    project.git(&format!("commit -q --allow-empty -m 'costs {}'", cost.trim()));
    project.git("rev-parse HEAD")
}

#[test]
fn a_confirmed_step_is_open_tonight_and_bisect_names_its_commit() {
    let project = workload(", confirm: 2");
    commit(&project, "10\n");
    for night in 0..5 {
        project.owlet_on(night, "nightly --gpus none").exits(0);
    }
    let commits = ["10\n", "", "10\n", "15\n", "15\n"].map(|cost| commit(&project, cost));
    project.owlet_on(5, "nightly --gpus none").exits(0);
    let shift = &changes(&project, "")["findings"][0]["shifts"][0];
    assert_eq!((&shift["state"], &shift["confirmed"]), (&json!("open"), &json!(true)));

    project
        .owlet("bisect e::n=1/a --gpus none")
        .exits(0)
        .says(&format!("First bad commit: {}", commits[3]))
        .says("+50.0%");
    assert_eq!(
        (
            project.git("status --short --branch").as_str(),
            project.git("worktree list").lines().count()
        ),
        ("## main", 1)
    );
}

#[test]
fn bisect_follows_a_cell_across_its_rename() {
    let project = workload(", aliases: {'e::n=1/a': 'e::n=1/b'}");
    let first = commit(&project, "10\n");
    project.write("bench.sh", project.read("bench.sh").replace(r#"\"a\""#, r#"\"b\""#));
    let commits = ["10\n", "15\n", "15\n"].map(|cost| commit(&project, cost));
    let bisect = format!("bisect e::n=1/b --metric latency_ms --good {first} --gpus none");
    project.owlet(&bisect).exits(0).says(&format!("First bad commit: {}", commits[1]));
}

#[test]
fn bisect_finds_a_failure_and_says_when_it_cannot_tell() {
    let project = workload("");
    let commits = ["10\n", "10\n", "", "10\n", "200\n"].map(|cost| commit(&project, cost));
    let bisect = |flags: &str| project.owlet(&format!("bisect --gpus none {flags}"));
    bisect("e::n=1/a --good HEAD~4")
        .exits(0)
        .says(&format!("First bad commit: {}", commits[4]))
        .says("skip");
    bisect("e::n=1/a --metric latency_ms --good HEAD~4 --bad HEAD~1")
        .exits(1)
        .says("Cannot tell: the ends");
    bisect("e::n=1/a --metric latency --good HEAD~4")
        .exits(1)
        .says("no metric latency, but [latency_ms]");
    bisect("e::a --good HEAD~4").exits(2).says("like e::n=1/<cell>");
    bisect("e::n=1/a --good nowhere").exits(2).says("nowhere is no commit");
}

#[test]
#[ignore = "needs Python and the reference data"]
fn the_scorer_gives_the_targets_on_the_labelled_series() {
    let (project, data) = (Project::new(), reference("detection/dev.jsonl"));
    for (flags, least_f1) in [("", [0.92, 0.87]), ("--replay", [0.85, 0.85])] {
        project.write(
            "answers",
            project
                .owlet(&format!("changes --json {flags} --series '{}'", data.display()))
                .exits(0)
                .stdout,
        );
        let scores = project
            .program("python3")
            .arg(reference("detection/score.py"))
            .arg(&data)
            .arg("answers")
            .finish()
            .exits(0)
            .stdout;
        println!("{scores}");
        assert_eq!(scores.lines().count(), 2);
        for (line, least_f1) in scores.lines().zip(least_f1) {
            let figure = |name: &str| -> f64 {
                line.split(' ').find_map(|field| field.strip_prefix(name)).unwrap().parse().unwrap()
            };
            assert!(figure("F1=") >= least_f1, "{line}");
            assert!(
                flags.is_empty()
                    || (figure("recall=") >= 0.85
                        && figure("false_per_1000=") <= 3.0
                        && figure("median_nights=") <= 5.0),
                "{line}"
            );
        }
    }
}

#[test]
#[ignore = "needs Python and the reference data"]
fn whole_suites_have_quiet_mornings() {
    let project = Project::new();
    // The wide suites take minutes without optimisation.
    for file in std::fs::read_dir(reference("suites/dev")).unwrap().map(Result::unwrap) {
        let name = file.file_name().into_string().unwrap();
        if !name.starts_with("wide") {
            project.write(&format!("suites/{name}"), std::fs::read(file.path()).unwrap());
        }
    }
    let mut scorer = project.program("python3");
    scorer.arg(reference("suites/suite-score")).args(["--owlet", support::OWLET, "suites"]);
    let scores: Value = serde_json::from_str(&scorer.finish().exits(0).stdout).unwrap();
    let figure = |path: &str| scores["ordinary"].pointer(path).unwrap().as_f64().unwrap();
    assert!(
        scores["causal"] == true
            && figure("/false_mornings_per_100") <= 1.0
            && figure("/all/recall") >= 0.95
            && figure("/all/mornings_per_event") <= 1.25
            && figure("/all/findings_per_event") <= 1.1
            && figure("/kinds/step_2x/median_nights") <= 2.0
            && figure("/kinds/family/series_named") >= 0.85,
        "{scores}"
    );
}

#[test]
#[ignore = "needs the reference data"]
fn the_real_step_in_npu_cycles_is_found_and_the_dip_is_not() {
    let text =
        std::fs::read_to_string(reference("mlir-aie/data/kernel-checks/npu1/history/cycles.json"))
            .unwrap();
    let (published, project): (Value, _) = (serde_json::from_str(&text).unwrap(), Project::new());
    for (index, run) in published["runs"].as_array().unwrap().iter().enumerate() {
        let rows = published["series"].as_object().unwrap().iter().filter_map(|(case, series)| {
            let mut row = Row::new("kernels", Some(case.clone()), Verdict::Pass);
            row.metrics.insert(
                "cycles".into(),
                Metric::new(series["values"][index].as_f64()?).with_unit("cycles"),
            );
            Some(row)
        });
        let mut record =
            Record::new("nightly", run["date"].as_str().unwrap().parse().unwrap(), rows.collect());
        record.provenance.insert(
            "measurement".into(),
            run["provenance"]["measurement"].as_str().unwrap().into(),
        );
        project.write(&format!("results/{}.json", record.date()), record.to_json());
    }
    let mut found = Vec::new();
    for finding in changes(&project, "--results-dir results")["findings"].as_array().unwrap() {
        let own = finding["shifts"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|shift| shift["key"] == "kernels::bf16_exp/1024x16/bfloat16");
        found.extend(own.map(|shift| {
            format!(
                "{:.10} {:+.1}%",
                finding["first_bad"]["generated_at"].as_str().unwrap(),
                shift["percent"].as_f64().unwrap()
            )
        }));
    }
    assert_eq!(found, ["2026-10-16 +6.1%"]);
}

#[test]
#[ignore = "needs Python and the reference data"]
fn the_planted_step_among_two_thousand_cells_is_found_and_the_spike_is_not() {
    let project = Project::new();
    project
        .program("python3")
        .arg(reference("tools/make-history"))
        .args(["results", "--cells", "2000", "--nights", "60"])
        .finish()
        .exits(0);
    let analysis = changes(&project, "--results-dir results");
    let findings = analysis["findings"].as_array().unwrap();
    assert!(
        findings.len() <= 3
            && !analysis["findings"].to_string().contains("workload_0000::config-2"),
        "{findings:#?}"
    );
    let planted = findings
        .iter()
        .find(|finding| finding["shifts"][0]["key"] == "workload_0000::config-0")
        .unwrap();
    assert_eq!(
        (&planted["coincides"][0]["name"], &planted["shifts"][0]["state"]),
        (&json!("rocm"), &json!("open"))
    );
}
