//! Findings, tags and the speed of a suite over months. The browser's test opens this site too.

use eval_model::suite::Suite;
use eval_model::{Metric, Record};
use insta::assert_snapshot;
use serde_json::json;

use crate::showcase::TODAY;
use crate::support::{Scratch, assert_has, daily, night, noise, tag, timed};

const FINDING: &str = "suites/nightly/finding-2026-02-02.html";

/// The `bf16` cells take 7% longer from day 32, and `conv` 12% longer from day 5, which is accepted.
/// `mi300` is twice as fast, and counts in microseconds.
pub(crate) fn site() -> Scratch {
    let accepted = json!({"cell": "conv::3x3", "metric": "latency", "level": 10.08, "reason": "exact rounding <b>costs</b> this"});
    let device = |name| Suite { area: Some("GEMM".into()), ..daily(name) };
    let settings = Suite {
        given_config: Some("ci/owlet.yaml".into()),
        acknowledged: vec![serde_json::from_value(accepted).unwrap()],
        ..device("nightly")
    };
    let mut site = Scratch::on(TODAY);
    site.shown = 60;
    site.site.tags = vec![tag("v0.9", -50), tag("v1.0", 10), tag("v1.1", 36)];
    site.with(settings, (-60..=TODAY).map(own)).with(device("mi300"), (25..=TODAY).map(other))
}

fn own(day: i64) -> Record {
    let time = |key: &str, level: f64| timed(key, level * noise(day, key), 99.0);
    let slower = |from, by| if day >= from { by } else { 1.0 };
    let gemms =
        ["bf16", "f32"].into_iter().flat_map(|kind| [256, 512, 1024].map(|size| (kind, size)));
    let mut rows: Vec<_> = gemms
        .map(|(kind, size)| {
            let factor = if kind == "bf16" { slower(32, 1.07) } else { 1.0 };
            time(&format!("gemm::{kind}/{size}"), f64::from(size) / 256.0 * factor)
        })
        .collect();
    rows.push(time("conv::3x3", 9.0 * slower(5, 1.12)));
    rows.push(if day < 20 { time("conv::retired", 0.1) } else { time("conv::new", 50.0) });
    let mut record = night(day, rows);
    record.toolchain.insert("rocm".into(), if day < 38 { "7.1" } else { "7.2" }.into());
    record.machine.device = Some("gfx950".into());
    record
}

fn other(day: i64) -> Record {
    let mut record = own(day);
    for row in &mut record.rows {
        let time = row.metrics["latency"].value.as_f64().unwrap();
        row.metrics["latency"] = Metric::new(time * 500.0).with_unit("us");
        row.checks.clear();
    }
    record.machine.device = Some("gfx942".into());
    record
}

#[test]
fn a_finding_has_a_page_and_the_suite_tells_its_speed() {
    let site = site().built();
    assert_snapshot!("finding", site.text(FINDING));
    assert_has(&site.read("index.html"), &[FINDING, "<svg class=\"small\""]);
    let accepted = site.text("suites/nightly/finding-2026-01-06.html");
    assert_has(&accepted, &["Accepted: exact rounding <b>costs</b> this"]);
    assert!(!accepted.contains("owlet acknowledge"), "{accepted}");

    assert_snapshot!("compare", site.text("compare/index.html"));
    let suite = site.text("suites/nightly/index.html");
    let month = suite.split_once("Over the last 30 nightsCompare").unwrap().1;
    assert_has(month.split("\nCells2026").next().unwrap(), &["gemm::bf16/256 latency | "]);

    let cell = site.read(&site.cell_page("nightly", "conv::3x3"));
    assert_has(&cell, &["latency over 4 months", ">v0.9</text>", ">v1.0</text>", ">v1.1</text>"]);
}
