//! `import`.

use eval_model::{Record, Status, Trigger};
use serde_json::{Value, json};

use crate::kernels::{self, COPY};
use crate::support::{Project, reference};
use crate::{assert_reason, failing, row, sanitizers, value};

fn kernel_run(id: u32, changes: Value) -> String {
    let cycles =
        |value: u32| json!({"cycles": {"value": value, "unit": "cycles", "range": "± 2; n=4"}});
    let mut run = json!({
        "schema": 1, "target": "npu1", "id": id.to_string(), "date": format!("2025-12-{id}T06:00:00+00:00"),
        "url": format!("https://example.invalid/o/r/actions/runs/{id}"), "commit": {"id": "abc"}, "event": "schedule",
        "pmode": "turbo", "device": "Part", "device_raw": "Ryzen-npu1", "provenance": {"peano": "0.9"},
        "sane": true, "failed": [], "rows": {COPY: cycles(300), "add/64/int8": cycles(40)},
    });
    run.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    run.to_string()
}

/// `history/<metric>.json` of the runs 10 to 12, of which the first was manual.
fn kernel_table(metric: &str, unit: &str, series: Value) -> String {
    let run = |id: u32| {
        json!({
            "id": id.to_string(), "date": format!("2025-12-{id}T06:00:00+00:00"), "pmode": "turbo", "device": "Part",
            "commit": {"id": "abc", "url": "https://example.invalid/o/r/commit/abc"},
            "event": if id == 10 { "workflow_dispatch" } else { "schedule" },
            "provenance": {"peano": "0.9", "device": "Ryzen-npu1"},
        })
    };
    let runs = [10, 11, 12].map(run);
    let table = json!({"schema": 1, "target": "npu1", "metric": metric, "unit": unit, "runs": runs, "series": series});
    format!("{table:#}")
}

fn sanitizer_run(project: &Project, day: u32, gate: bool) -> String {
    let id = format!("2025-12-{day}-{day}00");
    let meta = json!({"run": id, "date": format!("2025-12-{day}"), "commit": "abc", "gpu": "gfx950", "gate": gate});
    sanitizers::write_good_night(
        project.write(&format!("runs/{id}/meta.json"), meta.to_string()),
        &format!("runs/{id}"),
    );
    id
}

fn keys(record: &Record) -> Vec<String> {
    record.rows.iter().map(|row| row.key()).collect()
}

#[test]
fn imported_kernel_runs_carry_on_into_a_live_night() {
    let example = kernels::example();
    let project = &example.project;
    let wrong = json!({"failed": ["e2e::test_kernel_extensive[mul/64/int8/random/s1]"], "event": "workflow_dispatch"});
    project.write("old/npu1/runs/10.json", kernel_run(10, json!({})));
    project.write("old/npu1/runs/11.json", kernel_run(11, wrong));
    project.write(
        "old/npu1/runs/12.json",
        kernel_run(12, json!({"sane": null, "refused": "too hot", "rows": {}})),
    );
    project
        .write("old/npu1/latest.json", kernel_run(10, json!({})))
        .write("old/npu1/runs.json", r#"{"runs": []}"#);

    let import = format!("import old {}", example.config);
    project.owlet_on(0, &import).exits(0).says("kernels-npu1: imported 3 runs, 0 already there");
    let tip = || project.git("--git-dir .owlet/history.git rev-parse ci-results");
    let before = tip();
    project.owlet_on(0, &import).exits(0).says("imported 0 runs, 3 already there");
    assert_eq!(tip(), before);

    let stored = |day| {
        Record::from_json(&example.stored(&format!("results/kernels-npu1/2025-12-{day}.json")))
            .unwrap()
    };
    assert_eq!(
        (stored(11).trigger, failing(&stored(11))),
        (Trigger::Manual, vec!["correctness::mul/64/int8".into()])
    );
    assert_eq!(stored(12).status(), Status::Broken);
    assert_reason(&stored(12), "timing", "too hot");

    let (old, live) = (stored(10), example.night(0, "kernels-npu1", "", 0));
    assert!(keys(&old).iter().all(|key| keys(&live).contains(key)));
    assert_eq!(
        (&old.machine.device, &old.machine.power_mode),
        (&live.machine.device, &live.machine.power_mode)
    );
    project.write("old.json", old.to_json());
    project.owlet("compare old.json .owlet/records/kernels-npu1.json").exits(0).says("+100.0%");
}

#[test]
fn a_kernel_run_is_put_together_from_every_table_and_its_own_file() {
    let project = Project::new();
    let cycles =
        json!({COPY: {"values": [100, 110, 300]}, "add/64/int8": {"values": [40, null, 40]}});
    let times = json!({COPY: {"values": [null, 2.5, 3.5], "ranges": [null, "± 0.25; n=50", null]}});
    let wrong = json!({"failed": ["e2e::test_kernel_extensive[mul/64/int8/random/s1]"]});
    project
        .write("npu1/history/cycles.json", kernel_table("cycles", "cycles", cycles))
        .write("npu1/history/npu_us.JSON", kernel_table("npu_us", "us", times))
        .write("npu1/runs/12.json", kernel_run(12, wrong));
    let import = |path: &str| project.owlet(&format!("import {path} --results-dir r")).exits(0);
    import("npu1/history/cycles.json").says("kernels-npu1: imported 3 runs, 0 already there");
    import("npu1").says("imported 0 runs, 3 already there");

    let [first, second, third] =
        [10, 11, 12].map(|id| project.record(&format!("r/kernels-npu1/2025-12-{id}-{id}.json")));
    let copy = format!("timing::{COPY}");
    assert_eq!((first.trigger, first.status()), (Trigger::Manual, Status::Recording));
    assert_eq!(Vec::from_iter(row(&first, &copy).metrics.keys()), ["cycles"]);
    assert_eq!((keys(&second), value(&second, &copy, "cycles")), (vec![copy.clone()], 110.0));
    let time = &row(&second, &copy).metrics["npu_us"];
    assert_eq!(
        (&time.value, time.unit.as_deref(), time.spread),
        (&2.5.into(), Some("us"), Some(0.25))
    );
    assert_eq!(second.run_url.as_deref(), Some("https://example.invalid/o/r/actions/runs/11"));
    assert_eq!((&second.machine, &second.toolchain), (&third.machine, &third.toolchain));
    assert_eq!(failing(&third), ["correctness::mul/64/int8"]);
    assert_eq!(value(&third, &copy, "npu_us"), 3.5);
}

#[test]
fn one_damaged_table_keeps_out_the_runs_that_would_lack_its_metric() {
    let table = |values: Value| kernel_table("npu_us", "us", json!({"add": {"values": values}}));
    let sound = table(json!([1, 2, 3]));
    for (damaged, said) in [
        (table(json!([1, 2])), "in add, `values` has 2 and `runs` 3 items"),
        (table(json!([1, "fast", 3])), "in add, a value must be a number"),
        (sound.replace("\"11\"", "\"10\""), "the run 10 is listed twice"),
        (sound.replace("2025-12-11T", "11.12.2025 "), "`date` is"),
        (sound[..100].to_owned(), "the JSON is cut off"),
    ] {
        let project = Project::new();
        project.write("history/cycles.json", sound.replace("npu_us", "cycles"));
        project.write("history/npu_us.json", damaged);
        let finished = project.owlet("import history --results-dir r").exits(2);
        finished.says("npu_us.json, line ").says(said).says("Read 0 runs");
    }
}

#[test]
fn imported_sanitizer_runs_keep_their_reports_and_verdicts() {
    let example = sanitizers::example();
    let project = &example.project;
    let [good, blind, unknown] =
        [(10, true), (11, false), (12, false)].map(|(day, gate)| sanitizer_run(project, day, gate));
    sanitizers::write_report(project, &format!("runs/{blind}/consan-racy"), "pass", "");
    project
        .owlet(&format!("import runs --results-dir results {}", example.config))
        .exits(0)
        .says("imported 3 runs");

    let record = |folder, id: &str| project.record(&format!("{folder}/sanitizers/{id}.json"));
    let first = record("results", &good);
    assert_eq!(
        (first.status(), keys(&first)),
        (Status::Passing, keys(&example.night(0, "sanitizers", "", 0)))
    );
    let kept = format!(
        "results/sanitizers/{}/{}",
        first.files_dir(),
        row(&first, "sanitizers::waitcheck").files[0]
    );
    assert_eq!(
        project.read(&kept),
        project.read(&format!("runs/{good}/waitcheck/sanitizer_report.json"))
    );
    assert_eq!(failing(&record("results", &blind)), ["sanitizers::consan-racy"]);
    assert_reason(&record("results", &unknown), "_nightly_eval", "no report shows why");

    // Without baselines, the night's own gate tells that the race was planted.
    project.owlet(&format!("import runs/{good} --results-dir bare")).exits(0);
    assert_eq!(record("bare", &good).status(), Status::Passing);
}

#[test]
fn imported_and_live_sanitizer_runs_are_served_where_aorta_served_them() {
    let example = sanitizers::example();
    let project = &example.project;
    let dated = sanitizer_run(project, 10, true);
    let timed = "2025-12-11T061500-1100";
    let meta = json!({"run": timed, "date": "2025-12-11T06:15:02Z", "commit": "abc", "gpu": "gfx950", "gate": true});
    project.write(&format!("runs/{timed}/meta.json"), meta.to_string());
    sanitizers::write_good_night(project, &format!("runs/{timed}"));
    project.owlet_on(0, &format!("import runs {}", example.config)).exits(0);
    let live = format!("2026-01-01-{}", example.night(0, "sanitizers", "", 0).run_id);

    for run in [&dated, timed, &live] {
        let served =
            |file: &str| project.read(&format!(".owlet/site/sanitizers/runs/{run}/{file}"));
        let report = "consan-racy/sanitizer_report.json";
        assert_eq!(served(report), project.read(&format!("reports/{report}")));
        assert!(served("index.html").contains(&format!("href=\"{report}\"")));
    }
    for run in [&dated, timed] {
        let mut original = project.json(&format!("runs/{run}/meta.json"));
        original["run_url"] = json!(null);
        assert_eq!(project.json(&format!(".owlet/site/sanitizers/runs/{run}/meta.json")), original);
    }
}

#[test]
fn a_run_that_cannot_be_imported_is_named_and_keeps_no_other_out() {
    let project = Project::new();
    project
        .write("runs/10.json", "{\"schema\": 1,")
        .write("runs/11.json", kernel_run(11, json!({"schema": 2})));
    project.write("runs/12.json", kernel_run(12, json!({}))).write("empty/notes.txt", "");
    let finished = project.owlet("import runs --results-dir results").exits(2);
    finished
        .says("10.json, line 1: the JSON is cut off")
        .says("11.json: its schema is 2")
        .says("imported 1 run");
    let record = project.read("results/kernels-npu1/2025-12-12-12.json");
    let rows = project.owlet("export --results-dir results --format jsonl").exits(0).stdout;
    for (text, remedy) in [
        (&*record, "add it with `owlet publish --results`"),
        (&rows, "export them with `--format csv`"),
        (r#"{"points": []}"#, "nor any of github-action-benchmark's data.js"),
    ] {
        project.write("other.json", text).owlet("import other.json").exits(2).says(remedy);
    }
    project.owlet("import empty").exits(2).says("there is no run under empty");
    project.write("npu2.json", kernel_run(12, json!({"target": "npu2"})));
    project
        .owlet("import runs/12.json npu2.json --suite one --results-dir both")
        .exits(2)
        .says("its own --suite");
}

#[test]
#[ignore = "needs the reference data"]
fn the_real_runs_are_imported() {
    let project = Project::new();
    project.copy(&reference("mlir-aie/data"), "mlir").copy(&reference("aorta/data/real"), "aorta");
    project
        .owlet("import mlir aorta --baselines aorta/config/verdict_baselines.json --results-dir r")
        .exits(0);

    let kernels = project.record("r/kernels-npu1/2026-11-24-45338718222.json");
    assert_eq!(
        (kernels.rows.len(), value(&kernels, "timing::add/1024x16/bfloat16", "cycles")),
        (22, 78.0)
    );
    let from_tables = project.record("r/kernels-npu1/2026-10-22-39733084488.json");
    assert_eq!(value(&from_tables, "timing::add/1024x16/bfloat16", "npu_us"), 64.23);
    assert_eq!(row(&kernels, &format!("timing::{COPY}")).metrics["npu_us"].spread, Some(0.9));
    let router = project.record("r/router/2026-10-16-38845819156.json");
    assert_eq!(keys(&router), ["router::npu1", "router::npu2", "router::xcvc1902"]);
    assert_eq!(router.jobs[0].details["detail"][1]["first_seed"], 207420000);
    assert_eq!(project.record("r/sanitizers/2026-08-10-31386669577.json").counts().pass, 3);

    let index = project.json("mlir/kernel-checks/npu1/runs.json");
    project
        .write("runs/refused.json", index["runs"][0].to_string())
        .write("runs/red.json", index["runs"][2].to_string());
    project.owlet("import runs --results-dir red").exits(0);
    assert_eq!(
        project.record("red/kernels-npu1/2026-09-29-36637985636.json").status(),
        Status::Broken
    );
    assert_eq!(
        failing(&project.record("red/kernels-npu1/2026-11-02-41398818376.json"))
            .iter()
            .filter(|key| key.starts_with("correctness::"))
            .count(),
        11
    );
    project.owlet("dashboard --results-dir r --out-dir site").exits(0);
}
