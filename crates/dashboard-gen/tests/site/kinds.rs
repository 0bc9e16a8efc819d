//! What each kind of suite shows.

use eval_model::ci_health::{Concern, ConcernKind};
use eval_model::suite::Suite;
use eval_model::{Row, Verdict};
use insta::assert_snapshot;
use serde_json::json;

use crate::showcase;
use crate::support::{Scratch, assert_has, daily, failed, night};

/// One section of a page, as text.
fn section(site: &Scratch, page: &str, title: &str, next: &str) -> String {
    let text = site.text(page);
    let from =
        text.rfind(&format!("\n{title}\n")).unwrap_or_else(|| panic!("no {title} in:\n{text}"));
    text[from + 1..].split(&format!("\n{next}")).next().unwrap().to_owned() + "\n"
}

#[test]
fn each_kind_reads_well() {
    let site = showcase::site().built();
    let of = |suite: &str, title| {
        section(&site, &format!("suites/{suite}/index.html"), title, "History")
    };
    let sections = [
        of("kernels-npu1", "Kernels"),
        of("races", "Race checks"),
        of("acceptance", "Operators"),
        of("placer", "Rotating seeds"),
    ];
    assert_snapshot!("sections", sections.join("\n"));
    assert_snapshot!("sanitizers", site.text("sanitizers/index.html"));
    assert_snapshot!("ci_health", site.text("ci-health/index.html"));
    assert_snapshot!("workload", site.text("suites/nightly/w-inference.html"));
    assert_snapshot!("cell", site.text(&site.cell_page("nightly", "inference::bf16")));
    let cells = site.text("suites/nightly/cells.html");
    assert_has(&cells, &["≈ known failure | training::pipeline", "✓ pass ~ flaky | collectives"]);

    assert_has(
        &site.read("sanitizers/index.html"),
        &["actions/runs/144\"", "../files/sanitizers/143-1/racy-sanitizer_report.json.txt"],
    );
    assert_has(
        &site.text(&site.cell_page("races", "gemms::case-0072")),
        &["Race on LDS byte 508 | ds_write_b32 v0, v1 / ds_read_b32 v2, v0"],
    );
    assert_has(
        &site.read("suites/nightly/index.html"),
        &["<strong>one node</strong>", "blob/HEAD/config/matrix.yaml", "blob/HEAD/recipes/"],
    );
    let exp = site
        .files()
        .into_iter()
        .find(|file| file.to_string_lossy().contains("npu1/w-kernels___exp"))
        .unwrap();
    assert_has(
        &site.text(exp.to_str().unwrap()),
        &["kernels-npu1 cycles 1250 cycles", "kernels-npu2 cycles 534 cycles"],
    );
    assert_eq!(site.json("ci-health/status.json")["critical"][0]["file"], "test.yml");
    assert_eq!(site.json("ci-health/history.json")["points"].as_array().unwrap().len(), 14);
}

#[test]
fn a_workflow_that_needs_a_look_is_on_the_front_page() {
    let mut site = Scratch::on(showcase::TODAY + 3);
    let mut snapshot = showcase::ci_health(showcase::TODAY);
    snapshot.workflows[0]
        .concerns
        .push(Concern { kind: ConcernKind::Stuck, message: "queued for 9 hours".into() });
    snapshot.merge_time.error = Some("403".into());
    site.site.ci_health.snapshots.push(snapshot);
    let site = site.built();
    assert_has(
        &site.text("index.html"),
        &["Stuck in the queue Docs CI health\nqueued for 9 hours"],
    );
    assert_has(
        &site.text("ci-health/index.html"),
        &["Stale. Newer figures were due", "Not collected: 403"],
    );
}

#[test]
fn a_kernel_that_fails_in_another_entry_leads_the_catalogue() {
    let mut record = showcase::kernels(0, "npu1");
    record.rows.push(failed("correctness::exp/64x4/bf16", "wrong"));
    let site = Scratch::on(0).with(daily("kernels"), [record]).built();
    assert_has(
        &site.text("suites/kernels/index.html"),
        &["Timed\nexp / The exp of a tile. | ✕ 1 failed | "],
    );
}

#[test]
fn an_areas_kernels_are_one_table_with_cycles_and_moves_both_ways() {
    let device = |name: &str| Suite { area: Some("Kernels".into()), ..daily(name) };
    let nights = |name, factors: [f64; 3]| {
        let mut later = showcase::kernels(0, name);
        (later.run_id, later.generated_at) = ("101-1".into(), crate::support::morning(1));
        for (row, factor) in later.rows.iter_mut().zip(factors) {
            let cycles = &mut row.metrics["cycles"].value;
            *cycles = (cycles.as_f64().unwrap() * factor).into();
        }
        [showcase::kernels(0, name), later]
    };
    let site = Scratch::on(1)
        .with(device("npu1"), nights("npu1", [1.0, 0.5, 1.0]))
        .with(device("npu2"), nights("npu2", [1.0, 1.0, 2.0]))
        .built();
    assert_snapshot!(section(&site, "suites/npu1/index.html", "Kernels", "History"));
}

#[test]
fn each_finished_run_of_either_kind_of_workflow_is_a_point_that_links_to_it() {
    let mut site = Scratch::on(showcase::TODAY);
    site.site
        .ci_health
        .snapshots
        .extend([0, 8].map(|age| showcase::ci_health(showcase::TODAY - age)));
    let page = site.built().read("ci-health/index.html");
    for timeline in ["workflow-0", "workflow-1"] {
        let slots = page.split(&format!("<g id=\"{timeline}\">")).nth(1).unwrap();
        let slots = slots.split("</g>").next().unwrap();
        assert_eq!(slots.matches("href=\"https://git.example/run/").count(), 16);
        assert_has(slots, &["UTC, timed out: 0123456 Tile &lt;b&gt;wider&lt;/b&gt;</title>"]);
        let charts = page.lines().filter(|line| line.contains(&format!("href=\"#{timeline}\"")));
        assert_eq!(charts.filter(|svg| svg.contains("class=\"bad\" d=\"M12 ")).count(), 2);
    }
}

#[test]
fn the_newest_sanitizer_runs_are_served_at_aortas_addresses_and_never_as_html() {
    const SCRIPT: &str = "<script>alert(1)</script>";
    let site = Scratch::on(31);
    let run = |day: i64, attempt: u32| {
        let rows = ["racy", "index.html"].map(|case| {
            let mut row = Row::new("consan", Some(case.into()), Verdict::Pass);
            row.details.insert("sanitizer".into(), json!({"target": "gfx950"}));
            row.files.push(format!("{case}/report.html"));
            row
        });
        let mut record = night(day, rows.into());
        (record.workflow_run, record.run_id) =
            (Some(format!("9{day}")), format!("9{day}-{attempt}"));
        for file in record.rows.iter().map(|row| &row.files[0]) {
            let path = format!("files/sanitizers/{}/{file}", record.run_id);
            site.write(&path, &format!("{SCRIPT}{attempt}"));
        }
        record
    };
    let runs: Vec<_> = (0..31).map(|day| run(day, 1)).chain([run(30, 2)]).collect();
    let site = site.with(daily("sanitizers"), runs).built();

    assert_eq!(std::fs::read_dir(site.path("site/sanitizers/runs")).unwrap().count(), 30);
    let newest = "sanitizers/runs/2026-01-31-930";
    assert_eq!(site.read(&format!("{newest}/racy/sanitizer_report.json")), format!("{SCRIPT}2"));
    let meta = site.json(&format!("{newest}/meta.json"));
    assert_eq!(
        json!([meta["run"], meta["date"], meta["gpu"], meta["gate"]]),
        json!(["2026-01-31-930", "2026-01-31", "gfx950", true])
    );
    assert_snapshot!(site.text(&format!("{newest}/index.html")));
    for file in site.files() {
        let is_inert = file.extension().is_some_and(|end| end == "txt" || end == "json");
        assert!(is_inert || !std::fs::read_to_string(&file).unwrap().contains(SCRIPT), "{file:?}");
    }
}
