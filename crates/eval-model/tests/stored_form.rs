//! The stored form: what is written can be read, and nothing that was read is lost.

use owlet_eval_model::details::Detail;
use owlet_eval_model::health::{GpuHealth, Health};
use owlet_eval_model::skimmed::Skimmed;
use owlet_eval_model::{
    Better, Check, FailureKind, History, JobReport, Metric, Outcome, Policy, ReadError, Record,
    Row, STEP_TIME, Status, Timestamp, Trials, Value, Verdict,
};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

fn aorta_record() -> serde_json::Value {
    json!({
        "schema_version": 1,
        "generated_at": "2026-08-03T12:15:51.105587+00:00",
        "build": {"torch": "2.9.1", "rocm": "7.2.0", "hip": null, "head_sha": "89176cdf"},
        "summary": {"total": 1, "pass": 1, "fail": 0, "record": 0, "skip": 0},
        "entries": [{
            "entry": "train", "recipe": "r.yaml", "cell": "local", "verdict": "pass", "reasons": [],
            "metrics": {"mean_step_time_ms": 2.5, "step_time_source": "per_step", "summary": {"checksum": u64::MAX}},
            "deltas": {"mean_step_time_ms": {"observed": 2.5, "max": 3}},
            "passed_count": 1, "failed_count": 0, "error_count": 0, "trials": 1, "duration_sec": 16.5, "error": null
        }]
    })
}

fn read(document: &serde_json::Value) -> Result<Record, ReadError> {
    Record::from_json(&document.to_string())
}

#[test]
fn an_aorta_record_is_a_scheduled_run_of_the_nightly_suite() {
    let record = read(&aorta_record()).unwrap();
    assert_eq!((record.suite.as_str(), record.date().as_str()), ("nightly", "2026-08-03"));
    assert_eq!(record.commit.as_deref(), Some("89176cdf"));
    assert_eq!(record.toolchain.keys().collect::<Vec<_>>(), ["rocm", "torch"]);
    assert_eq!(record.rows[0].metrics["checksum"].value, Value::from(u64::MAX));
    assert_eq!(
        record.rows[0].checks,
        [Check::new(STEP_TIME, Policy::Max, Some(3.into()), Some(2.5.into()))]
    );
}

#[test]
fn a_record_without_an_id_always_gets_the_same_one() {
    // Kept files and file names on users' branches depend on this very id.
    assert_eq!(read(&aorta_record()).unwrap().run_id, "b086814ad225");
    let mut other = aorta_record();
    other["entries"][0]["metrics"]["mean_step_time_ms"] = json!(2.6);
    assert_ne!(read(&other).unwrap().run_id, read(&aorta_record()).unwrap().run_id);
}

#[test]
fn unknown_fields_survive_a_rewrite() {
    let mut document = aorta_record();
    document["owlet"] = json!({"format": 1, "machine": {}, "jobs": [{}], "stages": [{}]});
    document["entries"][0]["owlet"] = json!({"metrics": {"checksum": {}}});
    let places = [
        "",
        "/build",
        "/summary",
        "/owlet",
        "/owlet/machine",
        "/owlet/jobs/0",
        "/owlet/stages/0",
        "/entries/0",
        "/entries/0/metrics",
        "/entries/0/deltas",
        "/entries/0/owlet",
        "/entries/0/owlet/metrics/checksum",
    ];
    for place in places {
        document.pointer_mut(place).unwrap()["later"] = json!([place, u64::MAX]);
    }
    let rewritten: serde_json::Value =
        serde_json::from_str(&read(&document).unwrap().to_json()).unwrap();
    for place in places {
        assert_eq!(rewritten.pointer(place).unwrap()["later"], json!([place, u64::MAX]));
    }
    assert_eq!(rewritten["generated_at"], document["generated_at"]);
}

#[test]
fn a_newer_version_is_named_even_if_its_shape_changed() {
    let newer = [
        json!({"schema_version": 2, "entries": 3}),
        json!({"schema_version": 1, "owlet": {"format": 2}}),
    ];
    for document in newer {
        assert!(matches!(read(&document), Err(ReadError::Newer { found: 2, .. })), "{document}");
    }
}

#[test]
fn a_record_that_contradicts_itself_or_names_a_path_is_refused() {
    let mut contradictory = aorta_record();
    contradictory["summary"]["fail"] = json!(1);
    assert!(read(&contradictory).unwrap_err().to_string().contains("none of its entries failed"));
    let mut escaping = aorta_record();
    escaping["owlet"] = json!({"format": 1, "run_id": "../up"});
    assert!(read(&escaping).unwrap_err().to_string().contains("owlet.run_id"));
}

#[test]
fn a_record_without_rows_is_broken_and_says_why() {
    let mut document = aorta_record();
    document["entries"] = json!([]);
    document["error"] = json!("the canary died");
    let record = read(&document).unwrap();
    assert_eq!(record.status(), Status::Broken);
    assert_eq!(record.problems(), [(FailureKind::NothingRan, "the canary died".to_owned())]);
}

#[test]
fn nan_is_written_as_valid_json_and_read_back_as_not_finite() {
    let mut row = Row::new("e", Some("c".into()), Verdict::Fail);
    row.metrics.insert(STEP_TIME.into(), Metric::new(f64::NAN));
    row.metrics.insert("gbps".into(), Metric::new(f64::INFINITY));
    let text = Record::new("nightly", Timestamp::UNIX_EPOCH, vec![row]).to_json();
    let metrics = Record::from_json(&text).unwrap().rows.remove(0).metrics;
    assert_eq!(metrics.values().filter(|metric| metric.value.is_non_finite()).count(), 2);
}

fn any_metric() -> impl Strategy<Value = Metric> {
    let value = prop_oneof![
        any::<u64>().prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        proptest::num::f64::NORMAL.prop_map(Value::from),
        "[a-f0-9]{8}".prop_map(Value::from),
    ];
    (value, proptest::option::of("ms|GB/s"), any::<bool>()).prop_map(|(value, unit, directed)| {
        let mut metric = Metric::new(value);
        (metric.spread, metric.samples) =
            (directed.then_some(0.5), Vec::from_iter(unit.as_ref().map(|_| 1.5)));
        (metric.unit, metric.better) = (unit, directed.then_some(Better::Higher));
        metric
    })
}

fn any_row() -> impl Strategy<Value = Row> {
    let metrics = proptest::collection::vec((".{0,6}|mean_step_time_ms", any_metric()), 0..4);
    (proptest::option::of(".{0,12}"), metrics, proptest::option::of(".{0,20}"), 0..9u64).prop_map(
        |(cell, metrics, reason, trials)| {
            let mut row = Row::new("entry", cell, Verdict::Pass);
            row.metrics.extend(metrics);
            row.trials = (trials > 0).then(|| Trials::new(trials, trials, 0, 0));
            if let Some(reason) = reason {
                row.fail(FailureKind::Timeout, reason);
            }
            row
        },
    )
}

/// From so few choices that rows and runs repeat each other, and differ in every way that counts.
fn usual_row() -> impl Strategy<Value = Row> {
    fn mostly<T: Clone + std::fmt::Debug + 'static>(
        usual: T,
        others: Vec<T>,
    ) -> impl Strategy<Value = T> {
        prop_oneof![6 => Just(usual), 1 => prop::sample::select(others)]
    }
    let odd = vec![f64::NAN.into(), 7.into(), "n/a".into()];
    let value = prop_oneof![6 => (1.0..9.0).prop_map(Value::Float), 1 => prop::sample::select(odd)];
    let unit = mostly(Some("ms"), vec![None, Some("s"), Some("GB")]);
    let better = mostly(None, vec![Some(Better::Higher), Some(Better::Equal)]);
    let metric = (value, unit, better, mostly(None, vec![Some(0.5)]));
    let metric = metric.prop_map(|(value, unit, better, spread)| {
        let mut metric = Metric::new(value);
        (metric.unit, metric.better, metric.spread) = (unit.map(str::to_owned), better, spread);
        metric
    });
    let names = mostly(vec!["time", "loss"], vec![vec!["loss", "time"], vec!["loss"], vec![]]);
    let outcome = mostly(Outcome::Passed, vec![Outcome::Failed]);
    (
        "[ab]",
        mostly(None, vec![Some("1"), Some("2")]),
        names,
        prop::collection::vec(metric, 2),
        outcome,
    )
        .prop_map(|(cell, seed, names, metrics, outcome)| {
            let mut row = Row::new("entry", Some(cell), Verdict::Pass);
            row.params.extend(seed.map(|seed| ("seed".to_owned(), seed.to_owned())));
            row.metrics.extend(names.into_iter().map(str::to_owned).zip(metrics));
            row.outcome = Some(outcome);
            row
        })
}

fn any_run() -> impl Strategy<Value = (Vec<Row>, bool)> {
    let row = prop_oneof![1 => any_row(), 5 => usual_row()];
    (proptest::collection::vec(row, 0..7), any::<bool>())
}

fn disturbed_job() -> JobReport {
    let gpu = GpuHealth { disturbances: vec!["a rival".to_owned()], ..GpuHealth::default() };
    let mut job = JobReport::default();
    job.entry = "entry".to_owned();
    job.params.insert("seed".to_owned(), "1".to_owned());
    Health(vec![gpu]).write(&mut job.details);
    job
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 256, ..ProptestConfig::default() })]

    #[test]
    fn what_is_written_reads_back_the_same(rows in proptest::collection::vec(any_row(), 0..5), micros in 0..4_000_000_000_000_000i64) {
        let record = Record::new("suite", Timestamp::from_microsecond(micros).unwrap(), rows);
        prop_assert_eq!(Record::from_json(&record.to_json()).unwrap(), record);
    }

    #[test]
    fn skimmed_runs_make_the_history_that_whole_ones_make(runs in proptest::collection::vec(any_run(), 1..9)) {
        let (mut whole, mut skimmed, mut texts) = (History::default(), History::default(), Vec::new());
        for (day, (rows, is_aortas)) in (0..).zip(runs) {
            let mut record = Record::new("nightly", Timestamp::from_second(day * 86_400).unwrap(), rows);
            record.jobs.extend((day == 1).then(disturbed_job));
            let mut document = serde_json::to_value(record).unwrap();
            if is_aortas {
                document["owlet"].take();
            }
            texts.push(document.to_string());
            whole.push(read(&document).unwrap());
        }
        for some in texts.chunks(6) {
            skimmed.push_skimmed(&Vec::from_iter(some.iter().map(|it| Skimmed::from_json(it).unwrap())));
        }
        while let Some(run) = skimmed.incomplete() {
            skimmed.complete(Record::from_json(&texts[run]).unwrap());
        }
        // A gap is NaN, which equals nothing.
        prop_assert_eq!(format!("{skimmed:?}"), format!("{whole:?}"));
    }
}
