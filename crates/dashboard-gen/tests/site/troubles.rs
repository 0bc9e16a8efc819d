//! Mornings on which a page could look better than things are. The browser's test opens them too.

use eval_model::suite::Suite;
use eval_model::{FailureKind, History, Record, Row};

use crate::showcase::TODAY;
use crate::support::{Scratch, assert_has, daily, failed, night, refused, timed};

fn ordinary(day: i64) -> Record {
    night(day, vec![timed("gemm::f32", 4.0, 5.0), timed("conv::3x3", 9.0, 10.0)])
}

fn nightly(records: impl IntoIterator<Item = Record>) -> Scratch {
    Scratch::on(TODAY).with(daily("nightly"), records)
}

pub(crate) fn calm() -> Scratch {
    nightly((40..=TODAY).map(ordinary))
}

pub(crate) fn late() -> Scratch {
    nightly((37..=40).map(ordinary))
}

pub(crate) fn broken() -> Scratch {
    nightly((40..TODAY).map(ordinary).chain([refused(TODAY)]))
}

/// One of 50 cells fails for two nights, and then their job crashes.
pub(crate) fn crashed() -> Scratch {
    let record = |day| {
        let cell = |number| match format!("gemm::case-{number}") {
            key if number == 7 && day >= 42 => failed(&key, "wrong result"),
            key => timed(&key, 4.0, 5.0),
        };
        let crash = || vec![failed("gemm", "killed by SIGSEGV")];
        let mut rows = if day == TODAY { crash() } else { (0..50).map(cell).collect() };
        rows.push(timed("conv::3x3", 9.0, 10.0));
        night(day, rows)
    };
    nightly((40..=TODAY).map(record))
}

/// One device passes, one fails a cell, and one has stopped running.
pub(crate) fn area() -> Scratch {
    let device = |name| Suite { area: Some("GEMM".into()), ..daily(name) };
    let failing = night(TODAY, vec![failed("gemm::f32", "wrong"), timed("conv::3x3", 9.0, 10.0)]);
    Scratch::on(TODAY)
        .with(device("good"), (40..=TODAY).map(ordinary))
        .with(device("wrong"), (40..TODAY).map(ordinary).chain([failing]))
        .with(device("stale"), (37..=40).map(ordinary))
}

pub(crate) fn crowded() -> Scratch {
    let many = (0..30).map(|number| failed(&format!("gemm::case-{number}"), "wrong"));
    nightly([night(TODAY, many.chain([failed("conv::3x3", "hang")]).collect())])
}

/// When `grown`, a cell has come before the others, each has a new metric, and one is renamed.
pub(crate) fn linked(grown: bool) -> Scratch {
    let record = |day| {
        let is_new = grown && day == TODAY;
        let key = |number| match number {
            9 if is_new => "gemm::renamed".to_owned(),
            _ => format!("gemm::case-{number}"),
        };
        let mut rows: Vec<_> = (0..130).map(|number| timed(&key(number), 4.0, 5.0)).collect();
        if is_new {
            rows.insert(0, failed("gemm::first", "wrong"));
            rows.iter_mut().for_each(|row| {
                drop(row.metrics.insert("gflops".into(), eval_model::Metric::new(1.0)))
            });
        }
        night(day, rows)
    };
    let aliases = grown.then(|| ("gemm::case-9".to_owned(), "gemm::renamed".to_owned()));
    let history = History::with_aliases(aliases.into_iter().collect());
    Scratch::on(TODAY).adding_to(history, daily("nightly"), (43..=TODAY).map(record))
}

#[test]
fn old_results_are_marked_on_every_page_and_not_counted_as_passing() {
    for site in [late().built(), broken().built()] {
        let front = site.text("index.html");
        assert!(front.contains("2 old results") && !front.contains("2 passing"), "{front}");
        let pages = ["index", "cells", "grid", "runs", "w-gemm"];
        let pages = pages.map(|page| format!("suites/nightly/{page}.html"));
        for page in pages.into_iter().chain([site.cell_page("nightly", "gemm::f32")]) {
            let text = site.text(&page);
            assert!(text.contains("Stale.") && !text.contains("✓ pass |"), "{text}");
        }
        assert_has(&site.text("suites/nightly/cells.html"), &["◷ pass, old | gemm::f32"]);
    }
}

#[test]
fn a_crash_is_the_change_and_its_cells_did_not_run() {
    let site = crashed().built();
    insta::assert_snapshot!(site.text("index.html"));
    let cells = site.text("suites/nightly/cells.html");
    assert_eq!((cells.matches("◷ not run").count(), cells.matches("gone").count()), (50, 0));
    let cell = site.text(&site.cell_page("nightly", "gemm::case-3"));
    assert_has(&cell, &["It did not run, as its job gemm failed.", "4 ms on 13 Feb"]);
}

#[test]
fn a_workload_under_which_the_machine_failed_is_not_green_in_the_grid() {
    let record = |day| {
        let mut rows: Vec<Row> = ["gemm::a", "gemm::b"].map(|key| timed(key, 4.0, 5.0)).into();
        if day == TODAY {
            rows[1].fail(FailureKind::Machine, "the GPU fell off the bus");
        }
        night(day, rows)
    };
    let site = nightly((43..=TODAY).map(record)).built();
    assert_has(&site.text("suites/nightly/grid.html"), &["gemm | ✓ | ◐"]);
}

#[test]
fn another_device_that_fails_or_is_stale_shows_beside_a_pass() {
    let site = area().built();
    assert_has(
        &site.text("suites/good/w-gemm.html"),
        &[
            "f32 | ✓ pass latency 4 ms | ✕ fail latency 4 ms on 13 Feb | ◷ pass, old latency 4 ms on 10 Feb",
        ],
    );
    insta::assert_snapshot!(site.text(&site.cell_page("good", "gemm::f32")));
}

#[test]
fn one_workloads_failures_hide_no_others() {
    let front = crowded().built().text("index.html");
    assert_has(&front, &["Failed conv::3x3", "23 more failures: 23 of gemm"]);
}

#[test]
fn a_cells_address_outlasts_new_cells_new_metrics_and_a_new_name() {
    let (before, after) = (linked(false).built(), linked(true).built());
    for number in 0..130 {
        let key = format!("gemm::case-{number}");
        assert_has(&after.text(&before.cell_page("nightly", &key)), &[&key]);
    }
    let renamed = after.cell_page("nightly", "gemm::renamed");
    let forward = format!("url={}", renamed.trim_start_matches("suites/nightly/"));
    assert_has(&after.read(&before.cell_page("nightly", "gemm::case-9")), &[&forward]);
}

#[test]
fn a_new_version_is_marked_once_and_a_device_is_named_once() {
    let record = |day| {
        let mut record = ordinary(day);
        record.machine.device = Some("gfx950".into());
        record.toolchain.insert("device".into(), "gfx950".into());
        record.toolchain.insert("rocm".into(), if day < 42 { "7.1" } else { "7.2" }.into());
        if day == 42 {
            record.trigger = eval_model::Trigger::Manual
        }
        record
    };
    let site = nightly((40..=TODAY).map(record)).built();
    assert_eq!(site.text("suites/nightly/runs.html").matches("rocm 7.1 → 7.2").count(), 1);
    assert_eq!(site.text("suites/nightly/run-144-1.html").matches("gfx950").count(), 1);
}
