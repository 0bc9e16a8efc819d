//! `cells`, `aorta` and `sanitizer`.

use eval_model::Outcome::{Errored, Failed, Passed, Skipped};
use eval_model::{Better, STEP_TIME, Value, WALL_CLOCK};

use crate::{Look, fixture, read, read_some, sound};

#[test]
fn cells_keep_unusual_names_exact_integers_and_non_finite_values() {
    let harvest = sound(fixture("cells.jsonl"));
    let outcomes =
        [("gemm/m=1,n=2", Passed), ("gemm<f16>|a::b", Failed), ("fp8", Skipped), ("hang", Errored)];
    assert_eq!(harvest.outcomes(), outcomes);
    let metrics = &harvest.cells[0].metrics;
    assert_eq!(metrics["checksum"].value, Value::from(u64::MAX));
    assert_eq!(metrics["wide"].value, Value::from("18446744073709551616"));
    assert_eq!(harvest.metric("gemm/m=1,n=2", "time"), (1.5, Some(0.25), "µs"));
    assert_eq!(metrics["time"].better, Some(Better::Lower));
    assert_eq!(
        harvest.cell("hang").metrics.values().filter(|metric| metric.value.is_non_finite()).count(),
        2
    );
    assert_eq!(
        (&*harvest.provenance["device"], &*harvest.toolchain["compiler"]),
        ("gfx942", "19.1")
    );
    assert_eq!(harvest.details["seed"], 7);
}

#[test]
fn a_damaged_line_is_a_fault_that_keeps_the_finished_cells() {
    let cell = |name| format!("{{\"cell\": \"{name}\", \"passed\": true}}\n");
    let harvest = read(format!(
        "{}{{\"cell\": \"b\", \"metrics\":\n{}{{\"cell\": \"d\", \"pas",
        cell("a"),
        cell("c")
    ));
    assert_eq!(harvest.outcomes(), [("a", Passed), ("c", Passed)]);
    harvest.assert_fault("line 2: ");
    harvest.assert_fault("line 4: the JSON is cut off");
}

#[test]
fn a_cell_that_does_not_clearly_say_it_passed_never_does() {
    for (fields, why) in [
        (r#""metrics": {}"#, "does not say how it ended"),
        (r#""passed": null"#, "does not say how it ended"),
        (r#""passed": "true""#, "must be true or false"),
        (r#""passed": true, "skipped": true"#, "more than one"),
        (r#""passed": true, "errored": true"#, "more than one"),
        (r#""passed": true, "metrics": {"t": {"unit": "s"}}"#, "`value` is missing"),
        (
            r#""passed": true, "metrics": {"t": {"value": 1, "better": "up"}}"#,
            "lower, higher or equal",
        ),
    ] {
        let harvest = read(format!(r#"{{"cell": "a", {fields}}}"#));
        assert_eq!(harvest.outcomes(), [("a", Errored)], "{fields}");
        harvest.assert_reason("a", why);
    }
    read(r#"{"cell": "a", "passed": false, "passed": true}"#).assert_fault("given twice");
    read(r#"{"cell": "a", "passed": true, "Passed": false}"#).assert_fault("given twice");
    read("{\"details\": {}}\n{\"name\": \"a\", \"passed\": false}")
        .assert_fault("line 2: this result has no `cell`");
}

#[test]
fn cells_may_be_a_list_and_a_reason_loses_its_colours() {
    let list = r#"[{"toolchain": {}}, {"cell": "a", "passed": false, "reason": "\u001b[1;31mwrong\u001b[0m sum"}]"#;
    assert_eq!(sound(list).cell("a").reason.as_deref(), Some("wrong sum"));
}

#[test]
fn a_setup_error_needs_no_cell() {
    assert_eq!(sound(r#"{"setup_error": "no device"}"#).setup_error.as_deref(), Some("no device"));
}

#[test]
fn only_files_beside_the_results_are_kept() {
    let line = br#"{"cell": "a", "passed": false, "files": ["logs/a.log", "../secret", "absent"]}"#;
    let harvest =
        read_some(&[("cells.jsonl", line), ("logs/a.log", b""), ("../secret", b"")], 1, None);
    let cell = harvest.cell("a");
    assert!(
        matches!(&cell.files[..], [file] if file.starts_with('/') && file.ends_with("logs/a.log"))
    );
    assert!(
        cell.warnings[0].contains("outside") && cell.warnings[1].contains("no such file"),
        "{:?}",
        cell.warnings
    );
}

#[test]
fn an_aorta_cell_fails_only_by_a_failed_trial() {
    let harvest = sound(fixture("matrix.json"));
    let outcomes: Vec<_> = harvest.cells.iter().map(|cell| cell.outcome).collect();
    assert_eq!(outcomes, [Passed, Failed, Errored, Errored, Errored, Errored]);
    harvest.assert_reason("wrong", "output differs at step 2");
    harvest.assert_reason("no-device", "1 of 2 trials errored (workload_setup_failed)");
    harvest.assert_reason("unaccounted", "of 10 trials, 1 passed");
    assert_eq!(harvest.cell("broken").error.as_deref(), Some("no such workload"));
}

#[test]
fn an_aorta_mean_shows_what_it_hides() {
    let harvest = sound(fixture("matrix.json"));
    let metrics = &harvest.cell("good").metrics;
    assert_eq!(metrics.keys().collect::<Vec<_>>(), [STEP_TIME, WALL_CLOCK, "checksum", "gflops"]);
    assert_eq!(metrics["checksum"].range.as_deref(), Some(&[99.0.into(), 101.0.into()]));
    assert_eq!((metrics["gflops"].missing_trials, &metrics["gflops"].range), (1, &None));
    assert!(harvest.cell("wrong").metrics[STEP_TIME].value.is_non_finite());
    assert!(!harvest.cell("no-device").metrics.contains_key(STEP_TIME));
    read(r#"{"cells": [null]}"#).assert_fault("expected an object, found null");
    read(r#"{"cells": []}"#).assert_fault("holds no result");
}

#[test]
fn a_sanitizer_report_is_a_cell_named_after_its_folder() {
    let harvest = sound(fixture("sanitizer_report.json"));
    assert_eq!(harvest.outcomes(), [("case", Failed)]);
    harvest.assert_reason("case", "two waves write one word");
    assert_eq!(
        harvest.cells[0].details["sanitizer"]["checks"][0]["findings"][0]["severity"],
        "race"
    );
    assert_eq!(harvest.cells[0].files.len(), 1);
}

#[test]
fn a_sanitizer_report_that_contradicts_itself_proves_nothing() {
    for (from, to, why) in [
        (r#""overall_verdict": "fail""#, r#""overall_verdict": "pass""#, "its checks give fail"),
        (r#""complete""#, r#""partial""#, "its checks give complete"),
        (r#""fail""#, r#""pass""#, "there are findings"),
        (r#""ran", "verdict": "fail""#, r#""ran", "verdict": "error""#, "cannot give the verdict"),
        (
            r#""ran", "verdict": "fail""#,
            r#""not_checked", "verdict": "not_checked""#,
            "has no reason",
        ),
        (r#""kernel_count": 1"#, r#""kernel_count": 2"#, "`kernel_count`"),
        (
            r#""reason": null"#,
            r#""coverage": [{"applicable": false, "complete": true}]"#,
            "contradicts",
        ),
        (r#""top_n": 1"#, r#""top_n": 0"#, "`top_n` is 0"),
        (r#""gfx950","#, r#""gfx942","#, "the report is for gfx942"),
    ] {
        let harvest = read(fixture("sanitizer_report.json").replace(from, to));
        assert_eq!(harvest.outcomes(), [("case", Errored)], "{to}");
        harvest.assert_reason("case", why);
        assert!(harvest.cells[0].details.is_empty());
    }
    let cleaner = fixture("sanitizer_report.json")
        .replace("fail", "w4rn")
        .replace("warn", "fail")
        .replace("w4rn", "warn");
    read(cleaner).assert_reason("case", "one of its kernels is fail");
    read(fixture("sanitizer_report.json").replace("/0.1", "/0.2"))
        .assert_fault("only aorta.sanitizer_report/0.1");
}

#[test]
fn a_quoted_measurement_is_a_number_and_a_checksum_stays_text() {
    let cell =
        |metric| sound(format!(r#"{{"cell": "a", "passed": true, "metrics": {{{metric}}}}}"#));
    for (metric, value) in [
        (r#""t": {"value": "4.50", "unit": "ms"}"#, Value::from(4.5)),
        (r#""hits": {"value": "98", "unit": "%"}"#, 98.into()),
        (r#""loss": {"value": "0.5", "better": "lower"}"#, 0.5.into()),
        (r#""hash_time": " 4.5""#, 4.5.into()),
        (r#""checksum": "0012""#, "0012".into()),
        (r#""seed": "0012""#, "0012".into()),
        (r#""out": {"value": "12e3", "unit": "crc32"}"#, "12e3".into()),
        (r#""size": {"value": "012", "unit": "B", "better": "equal"}"#, "012".into()),
        (r#""runtime": "rocm-6.4""#, "rocm-6.4".into()),
    ] {
        assert_eq!(cell(metric).cells[0].metrics[0].value, value, "{metric}");
    }
    for metric in [r#""t": {"value": "4,5", "unit": "ms"}"#, r#""time": """#, r#""time": "4.5ms""#]
    {
        cell(metric).assert_reason("a", "expected a number");
    }
}
