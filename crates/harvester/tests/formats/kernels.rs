//! `benchmark-json`, with the `meta.json` and `catalogue.json` beside it.

use eval_model::Outcome::{Errored, Failed, Passed};
use eval_model::plan::Harvest;
use serde_json::{Value, json};

use crate::{Look, fixture, read, read_some, sound};

fn with_meta(meta: &Value) -> Harvest {
    let (rows, meta) = (fixture("kernel-rows.json"), meta.to_string());
    let catalogue = br#"{"npu": "npu1", "kernels": [{"factory": "copy"}]}"#;
    read_some(
        &[
            ("perf.json", rows.as_bytes()),
            ("meta.json", meta.as_bytes()),
            ("catalogue.json", catalogue),
        ],
        1,
        None,
    )
}

#[test]
fn rows_join_into_cases_with_their_spread() {
    let harvest = sound(fixture("kernel-rows.json"));
    assert_eq!(harvest.outcomes(), [("copy/64x4/int32", Passed), ("scale/8x8/k=2", Passed)]);
    assert_eq!(harvest.metric("copy/64x4/int32", "npu_us"), (80.25, Some(1.5), "us"));
    assert_eq!(harvest.metric("copy/64x4/int32", "cycles"), (300.0, None, "cycles"));
    assert_eq!(harvest.metric("scale/8x8/k=2", "npu_us").1, Some(0.5));
    assert!(
        harvest.cells[0].warnings[0].contains("truncated") && harvest.cells[1].warnings.is_empty()
    );
    assert_eq!((&*harvest.toolchain["peano"], &*harvest.provenance["pmode"]), ("1.0", "turbo"));
}

#[test]
fn a_true_duplicate_names_both_sources_and_keeps_neither_value() {
    let row = |value| format!(r#"{{"name": "gemm", "unit": "ms", "value": {value}}}"#);
    let one_file = read(format!("[\n{},\n{}]", row(5), row(500)));
    one_file.assert_fault("results, line 3: \"gemm\" is also in");
    one_file.assert_fault("results, line 2");
    let (first, second) = (format!("[{}]", row(5)), format!("[{}]", row(500)));
    let two_files =
        read_some(&[("a.json", first.as_bytes()), ("b.json", second.as_bytes())], 2, None);
    two_files.assert_fault("a.json, line 1");
    two_files.assert_fault("b.json, line 1");
    for harvest in [one_file, two_files] {
        assert_eq!(harvest.outcomes(), [("gemm", Errored)]);
        assert!(harvest.cells[0].metrics.is_empty());
    }
}

#[test]
fn a_refusal_or_a_failed_sanity_check_leaves_no_number() {
    let every_test = ["t.py::test_kernel_perf[copy/64x4/int32]"];
    for (meta, why) in [
        (
            json!({"refused": "power mode is default", "measurement_sane": null, "failed": every_test}),
            "power mode",
        ),
        (json!({"measurement_sane": false, "exitstatus": 1}), "out of its range"),
        (json!({"measurement_sane": null}), "was not taken"),
    ] {
        for harvest in [with_meta(&meta), read(meta.to_string())] {
            assert!(harvest.setup_error.is_some_and(|error| error.contains(why)));
            assert_eq!((harvest.cells, harvest.faults), (vec![], vec![]));
        }
    }
}

#[test]
fn failed_ids_become_failed_cells_whatever_the_exit_status() {
    let harvest = with_meta(&json!({
        "measurement_sane": true,
        "exitstatus": 0,
        "provenance": "xrt 2.1 | host lab 1",
        "failed": ["t.py::test_kernel_perf[mul/4]", "e2e::test_kernel_extensive[add/8/random/s1]", "t.py::test_parser"],
        "reasons": {"t.py::test_kernel_perf[mul/4]": "no trace"},
        "reruns": {"t.py::test_kernel_perf[scale/8x8/k=2]": 1},
        "cases": {"scale/8x8/k=2": {"cycles": {"truncated": true}}},
    }));
    assert_eq!(
        harvest.outcomes()[2..],
        [("mul/4", Failed), ("add/8", Failed), ("t.py::test_parser", Failed)]
    );
    harvest.assert_reason("mul/4", "no trace");
    let scale = harvest.cell("scale/8x8/k=2");
    assert_eq!((scale.outcome, scale.earlier_failures.len(), scale.warnings.len()), (Passed, 1, 1));
    assert_eq!((&*harvest.toolchain["xrt"], &*harvest.provenance["host"]), ("2.1", "lab 1"));
    assert_eq!(harvest.details["catalogue"]["kernels"][0]["factory"], "copy");
}

#[test]
fn a_meta_file_that_hints_at_trouble_is_a_fault() {
    with_meta(&json!({"measurement_sane": true, "exitstatus": 2}))
        .assert_fault("names no failed test");
    with_meta(&json!({"measurement_sane": true, "correctness_error": "empty"}))
        .assert_fault("correctness results: empty");
    read(r#"{"measurement_sane": true}"#).assert_fault("no timed case");
    let rows = fixture("kernel-rows.json");
    read_some(&[("perf.json", rows.as_bytes()), ("meta.json", b"{\"refu")], 1, None)
        .assert_fault("cut off");
    assert_eq!(with_meta(&json!({"author": "another tool"})).faults, []);
}
