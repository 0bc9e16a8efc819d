//! Reading folders of records.

mod series;

use std::fs;
use std::path::Path;

use eval_model::suite::Suite;
use eval_model::{History, Metric, Record, Row, Status, Timestamp, Verdict};
use owlet_history as history;

fn record(suite: &str, day: i64) -> Record {
    let mut row = Row::new("gemm", Some("f32".into()), Verdict::Pass);
    row.metrics.insert("gflops".into(), Metric::new(day as f64));
    Record::new(suite, Timestamp::from_second(day * 86_400).unwrap(), vec![row])
}

fn folder(files: &[(&str, &str)]) -> tempfile::TempDir {
    let dir = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = dir.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    dir
}

fn night(day: i64) -> String {
    record("nightly", day).to_json()
}

fn read(dir: &Path, suite: &str) -> History {
    history::read(dir, &Suite::named(suite)).unwrap()
}

fn days(history: &History) -> Vec<i64> {
    history.runs().iter().map(|run| run.run.generated_at.as_second() / 86_400).collect()
}

const AORTA: &str = r#"{"schema_version": 1, "generated_at": "1970-01-05T00:00:00+00:00", "build": {"rocm": "7.1"},
  "entries": [{"entry": "e", "cell": "NaN", "verdict": "pass", "metrics": {"summary": {"loss": NaN, "n": 2}}}]}"#;

#[test]
fn runs_are_ordered_by_their_time_and_not_by_their_names() {
    let sorted_keys =
        r#"{"entries": [], "generated_at": "1970-01-03T02:00:00+02:00", "schema_version": 1}"#;
    let dir = folder(&[
        ("a.json", &night(3)),
        ("b.json", sorted_keys),
        ("c.json", &night(1)),
        ("notes.txt", ""),
    ]);
    let history = read(dir.path(), "nightly");
    assert_eq!(days(&history), [1, 2, 3]);
    let series = &history.cells()["gemm::f32"].series["gflops"];
    assert_eq!([0, 1, 2].map(|run| series.number(run)), [Some(1.0), None, Some(3.0)]);
}

#[test]
fn damaged_and_newer_files_are_named() {
    let newer = night(5).replace(r#""schema_version": 1"#, r#""schema_version": 2"#);
    let cut = &night(4)[..night(4).len() - 40];
    let good = [1, 2, 3].map(night);
    let dir = folder(&[
        ("1.json", &good[0]),
        ("2.json", &good[1]),
        ("3.json", &good[2]),
        ("cut.json", cut),
        ("empty.json", ""),
        ("list.json", "[]"),
        ("newer.json", &newer),
    ]);
    let history = read(dir.path(), "nightly");
    assert_eq!(days(&history), [1, 2, 3]);
    let names: Vec<_> = history.set_aside.iter().map(|file| file.file.as_str()).collect();
    assert_eq!(names, ["cut.json", "empty.json", "list.json", "newer.json"]);
    assert!(history.set_aside[3].reason.contains("upgrade Owlet"), "{:?}", history.set_aside);
}

#[test]
fn a_missing_folder_is_an_error_and_an_empty_one_is_not() {
    let dir = folder(&[]);
    let error = history::read(&dir.path().join("typo"), &Suite::named("kernels")).unwrap_err();
    assert!(error.to_string().contains("typo"), "{error}");
    assert!(read(dir.path(), "kernels").runs().is_empty());
}

#[test]
fn bare_nan_is_a_gap() {
    let dir = folder(&[("a.json", &format!("\u{feff}{AORTA}"))]);
    let (history, stored) =
        history::read_with(dir.path(), &Suite::named("nightly"), |r| r.rows.len()).unwrap();
    assert_eq!(history.cells()["e::NaN"].series["loss"].value(0), None);
    assert_eq!(stored[0].digest, 1);
}

#[test]
fn suites_are_found_in_subfolders_and_in_a_flat_folder() {
    let (kernels, races) = (record("kernels", 2).to_json(), record("races", 3).to_json());
    let files = [
        ("1.json", &*night(1)),
        ("kernels/2.json", &kernels),
        ("r.json", &races),
        ("canary/4.json", AORTA),
    ];
    let dir = folder(&files);
    assert_eq!(history::suites(dir.path()).unwrap(), ["nightly", "canary", "kernels", "races"]);
    let found =
        ["nightly", "kernels", "races", "canary"].map(|suite| days(&read(dir.path(), suite)));
    assert_eq!(found, [[1], [2], [3], [4]]);
    assert!(read(dir.path(), "canary").latest().unwrap().advisory);
    assert_eq!(history::suites(&dir.path().join("kernels")).unwrap(), ["kernels"]);
}

#[test]
fn aortas_canary_lane_is_never_the_nightly() {
    let canary = AORTA.replace(r#""rocm": "7.1""#, r#""lane": "canary""#);
    let dir = folder(&[("1.json", &night(1)), ("4.json", &canary)]);
    assert_eq!(history::suites(dir.path()).unwrap(), ["nightly", "canary"]);
    assert_eq!(days(&read(dir.path(), "nightly")), [1]);
    assert!(read(dir.path(), "canary").latest().unwrap().advisory);
    let (whole_folder, _) =
        history::read_own_folder(dir.path(), &Suite::named("canary"), |_| ()).unwrap();
    assert_eq!(days(&whole_folder), [1, 4]);
}

#[test]
fn a_run_that_is_stored_twice_counts_once() {
    let dir = folder(&[("a.json", &night(1)), ("copy.json", &night(1)), ("b.json", &night(2))]);
    let (mut history, stored) =
        history::read_with(dir.path(), &Suite::named("nightly"), |_| ()).unwrap();
    history.push(record("nightly", 2));
    assert_eq!((days(&history), stored.len()), (vec![1, 2], 2));
}

#[test]
#[ignore = "needs the reference data"]
fn aortas_own_branch_opens_as_it_is() {
    let results =
        Path::new(&std::env::var("OWLET_REFERENCE_DIR").unwrap()).join("aorta/data/real/results");
    assert_eq!(history::suites(&results).unwrap(), ["nightly", "canary"]);
    let nightly = read(&results, "nightly");
    assert_eq!((nightly.runs().len(), nightly.set_aside.len()), (3, 0));
    assert_eq!(nightly.runs()[2].counts.pass, 18);
    let canary = read(&results, "canary");
    assert_eq!(canary.runs()[0].status, Status::Broken);
    assert!(canary.runs()[0].problems[0].starts_with("canary produced no usable results"));
}
