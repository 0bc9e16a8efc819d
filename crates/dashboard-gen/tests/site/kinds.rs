//! What each kind of suite shows.

use eval_model::ci_health::{Concern, ConcernKind};
use insta::assert_snapshot;

use crate::showcase;
use crate::support::{Scratch, assert_has, daily, failed};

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

    assert_has(
        &site.read("sanitizers/index.html"),
        &["actions/runs/144\"", "../files/sanitizers/143-1/racy-sanitizer_report.json.txt"],
    );
    assert_has(
        &site.text("suites/races/w-gemms.html"),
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
        &["cycles kernels-npu1 npu1 1250 cycles", "cycles kernels-npu2 npu2 534 cycles"],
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
        &["Timed\nexp / The exp of a tile. | ✕ 1 failed"],
    );
}
