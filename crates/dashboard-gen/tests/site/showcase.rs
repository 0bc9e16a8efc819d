//! A made-up project with every kind of suite, on a bad morning.

use eval_model::ci_health::Snapshot;
use eval_model::suite::Suite;
use eval_model::{
    Baseline, Cell, Gate, JobReport, Metric, Outcome, Policy, Record, Row, Trigger, Verdict, names,
};
use serde_json::{Value, json};

use crate::support::{Scratch, daily, failed, morning, night, noise, refused, tag, timed};

pub(crate) const TODAY: i64 = 44;

pub(crate) fn site() -> Scratch {
    let within = |area: &str, name| Suite { area: Some(area.into()), ..daily(name) };
    let about =
        Some("Each workload runs on **one node**. See the [matrix](config/matrix.yaml).".into());
    let sources = [("Recipes".to_owned(), "recipes/".to_owned())].into();
    let recent = || TODAY - 13..=TODAY;
    let mut scratch = Scratch::on(TODAY)
        .with(
            Suite { about, sources, ..within("Workloads", "nightly") },
            (0..=TODAY).map(workloads),
        )
        .with(within("Workloads", "acceptance"), recent().map(operators))
        .with(within("Kernels", "kernels-npu1"), recent().map(|day| kernels(day, "npu1")))
        .with(within("Kernels", "kernels-npu2"), recent().map(|day| kernels(day, "npu2")))
        .with(within("Correctness", "sanitizers"), recent().map(sanitizers))
        .with(Suite { advisory: true, ..within("Correctness", "races") }, recent().map(races))
        .with(daily("placer"), (TODAY - 16..TODAY - 2).map(seeds));
    scratch.site.title = Some("Example library".into());
    scratch.site.tags = vec![tag("v2.3", 8), tag("v2.4", 27)];
    scratch.site.ci_health.snapshots = recent().map(ci_health).collect();
    scratch.write("files/nightly/144-1/inference.log", "logits differ\n");
    scratch.write("files/sanitizers/143-1/racy/sanitizer_report.json", "{}");
    scratch
}

fn job(entry: &str, key: &str, details: Value) -> JobReport {
    let mut job = JobReport::default();
    (job.entry, job.seconds) = (entry.into(), 61.0);
    job.details.insert(key.into(), details);
    job
}

fn workloads(day: i64) -> Record {
    let bumped = day > TODAY - 4;
    let mut latency = Metric::new(1.14 * noise(day, "decode")).with_unit("ms");
    latency.spread = Some(0.02);
    let inference = Cell::new("bf16", Outcome::Passed)
        .with_metric("batch_size", Metric::new(4))
        .with_metric("decode_latency", latency)
        .with_metric(
            "tokens_per_sec",
            Metric::new(3500.0 * noise(day, "tokens")).with_unit("tokens/s"),
        )
        .with_metric("logits_checksum", Metric::new(if bumped { 33_904_207 } else { 33_904_201 }));
    let baseline = Baseline::default()
        .with_gate("logits_checksum", Gate::new(Policy::Equal, 33_904_201))
        .with_gate("tokens_per_sec", Gate::new(Policy::Min, 3000.0));
    let mut inference = eval_core::judge("inference", inference, Some(&baseline));
    if bumped {
        (inference.log, inference.reproduce) = (
            Some("inference.log".into()),
            Some("owlet run --suite nightly --only inference".into()),
        );
    }
    let step = if day >= TODAY - 12 { 1.07 } else { 1.0 };
    let rows = vec![
        timed("gpu_smoke::local", 198.0 * noise(day, "smoke"), 250.0),
        inference,
        timed("training::ddp", 41.0 * step * noise(day, "ddp"), 46.0),
        timed("training::fsdp", 63.0 * noise(day, "fsdp"), 80.0),
        known_failure(),
        if [20, 29, 36].contains(&day) {
            failed("collectives::ring", "hung")
        } else {
            timed("collectives::ring", 7.0 * noise(day, "ring"), 9.0)
        },
    ];
    let mut record = if day == 25 { refused(day) } else { night(day, rows) };
    record.trigger = if day == 22 { Trigger::Manual } else { Trigger::Scheduled };
    record.toolchain.insert("rocm".into(), if bumped { "7.2" } else { "7.1" }.into());
    record.toolchain.insert("torch".into(), "2.9.1".into());
    if day == TODAY - 1 {
        let health = json!([{"id": "GPU-0", "disturbances": ["a thermal slowdown"]}]);
        record.jobs.push(job("gpu_smoke", "gpu_health", health));
    }
    (record.machine.device, record.machine.host) = (Some("gfx950".into()), Some("node-3".into()));
    record
}

fn known_failure() -> Row {
    let mut row = Row::new("training", Some("pipeline".into()), Verdict::Pass);
    let expectation = json!({"excuse": "known_failure", "reason": "hangs with four stages, #812"});
    row.expectation = Some(serde_json::from_value(expectation).unwrap());
    row
}

pub(crate) fn kernels(day: i64, device: &str) -> Record {
    let case = |name: &str, cycles: f64| {
        let cycles = if device == "npu2" { cycles / 2.0 } else { cycles };
        let cell = Cell::new(name, Outcome::Passed)
            .with_metric("cycles", Metric::new(cycles).with_unit("cycles"))
            .with_metric("npu_us", Metric::new(cycles / 9.0 * noise(day, name)).with_unit("us"));
        eval_core::judge("kernels", cell, Some(&Baseline::default()))
    };
    let exp = if day == TODAY && device == "npu1" { 1250.0 } else { 1068.0 };
    let mut record = night(
        day,
        vec![
            case("add/2560x4/int8", 620.0),
            case("add/64x4/int16", 88.0),
            case("exp/1024x16/bf16", exp),
        ],
    );
    let kernel = |name, builds: &[&str]| json!({"factory": name, "family": "eltwise", "summary": format!("The {name} of a tile."), "sources": [format!("{name}.cc")], "builds": builds, "timed": builds.len()});
    record.jobs.push(job(
        "kernels",
        "catalogue",
        json!({"kernels": [kernel("add", &["a", "b"]), kernel("zero", &[]), kernel("exp", &["a"])]}),
    ));
    record.machine.device = Some(device.into());
    record
}

fn sanitizers(day: i64) -> Record {
    let case = |name: &str, verdict, findings: Value| {
        let mut row = Row::new("consan", Some(name.into()), Verdict::Pass);
        let check = json!({"sanitizer": "consan", "verdict": verdict, "findings": findings});
        row.details.insert(
            "sanitizer".into(),
            json!({"overall_verdict": verdict, "execution_status": "complete", "checks": [check]}),
        );
        row.files.push(format!("{name}/sanitizer_report.json"));
        row
    };
    let race = json!([{"severity": "race", "code": "lds-conflict", "message": "two waves write LDS byte 508", "kernel_name": "reduce<f32>"}]);
    if day == TODAY {
        refused(day)
    } else {
        night(day, vec![case("clean", "pass", json!([])), case("racy", "fail", race)])
    }
}

fn races(day: i64) -> Record {
    let mut raced = failed("gemms::case-0072", "race on LDS byte 508");
    raced.details.insert("races".into(), json!([{"kernel": "Cijk_Ailk_Bljk", "summary": "Race on LDS byte 508", "instructions": ["ds_write_b32 v0, v1", "ds_read_b32 v2, v0"]}]));
    let mut record =
        night(day, vec![Row::new("gemms", Some("case-0001".into()), Verdict::Pass), raced]);
    let totals = json!({"workload": "random-gemms", "target": "gfx950", "seed": "0", "sampled": 2, "complete": true, "passed": 1, "failed": 1,
        "case_seconds": {"min": 4.1, "median": 22.0, "max": 39.9}, "slowest_cases": [{"case": "case-0072", "seconds": 39.9}],
        "kernels": ["Cijk_Ailk_Bljk", "Cijk_Alik_Bljk"], "kernels_change": {"since": "2026-02-13", "gained": ["Cijk_Alik_Bljk"]}});
    record.jobs.push(job("gemms", "rocjitsu", totals));
    record
}

fn with_params(mut row: Row, params: &[(&str, &str)]) -> Row {
    row.params = params.iter().map(|&(name, value)| (name.to_owned(), value.to_owned())).collect();
    row.cell = row.cell.map(|cell| names::params_prefix(&row.params) + &cell);
    row
}

fn seeds(day: i64) -> Record {
    let hardware = ["3", "2", "7"].into_iter().flat_map(|seed| {
        ["1", "64"].map(|batch| {
            with_params(timed("mobilenet::total", 4.0, 5.0), &[("seed", seed), ("batch", batch)])
        })
    });
    let fixtures = (1..=6)
        .map(|seed| with_params(timed("anneal::cost", 4.0, 5.0), &[("seed", &seed.to_string())]));
    let mut record = night(day, hardware.chain(fixtures).collect());
    record.jobs.push(job(
        "router",
        "rotating",
        json!({"first_seed": 204_540_000 + day * 10_000, "seed_count": 2000}),
    ));
    record
}

fn operators(day: i64) -> Record {
    let mut record = night(day, Vec::new());
    for (name, speedups) in [("acos", [0.5, 8.0]), ("gett", [1.1, 1.3])] {
        record.rows.push(with_params(
            Row::new("ops", Some("test".into()), Verdict::Pass),
            &[("op", name), ("phase", "correctness")],
        ));
        for (shape, speedup) in ["f16/1024", "f32/1024"].into_iter().zip(speedups) {
            let mut row = Row::new("ops", Some(shape.into()), Verdict::Pass);
            row.metrics.insert("speedup".into(), Metric::new(speedup).with_unit("x"));
            record.rows.push(with_params(
                row,
                &[("op", name), ("phase", "performance"), ("mode", "kernel")],
            ));
        }
    }
    record.jobs.push(job("ops", "operator", json!({"category": "unary"})));
    record
}

pub(crate) fn ci_health(day: i64) -> Snapshot {
    let run = |age: i64| {
        json!({"id": day - age, "url": format!("https://git.example/run/{}", day - age), "created_at": morning(day - age),
        "head_sha": "0123456789", "title": "Tile <b>wider</b>", "took": 52.0 * noise(day - age, "run"), "waited": (day - age) % 7,
        "outcome": if day - age == TODAY - 3 { "timed_out" } else { "passed" }})
    };
    let runs: Vec<_> = (0..8).map(run).collect();
    let rate =
        |level: f64, series| json!({"passed": 46, "failed": 4, "rate": level * noise(day, series)});
    let gate = json!({"file": "test.yml", "title": "Hardware tests", "why": "the only hardware test of main", "runs": 50,
        "main": rate(0.92, "main"), "pull_requests": rate(0.7, "pr"), "flaky": {"commits": 40, "flaky": 2, "rate": 0.05},
        "minutes_median": 52.0 * noise(day, "took"), "minutes_p90": 71.0, "queued_median": 6.0, "main_runs": runs,
        "failed_jobs": [{"name": "npu1", "passed": 46, "failed": 4}]});
    let scheduled = json!({"file": "docs.yml", "title": "Docs", "every": 24, "runs": runs});
    let merge = json!({"merged": 68, "hours_median": 23.0 * noise(day, "merge"), "hours_p90": 209.7, "open": 75});
    let snapshot = json!({"schema": 1, "generated_at": morning(day), "repo": "example/kernels", "window_days": 14,
        "critical": [gate], "workflows": [scheduled], "merge_time": merge});
    Snapshot::from_json(&snapshot.to_string()).unwrap()
}
