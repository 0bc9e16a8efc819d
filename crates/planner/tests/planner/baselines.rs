use eval_model::{Acknowledgement, Baseline, Baselines, Gate, Policy, Value};
use proptest::prelude::*;

use crate::{Scratch, assert_holds, seeded};

fn read(text: &str) -> Result<Baselines, String> {
    let scratch = Scratch::new();
    owlet_planner::read_baselines(&scratch.write("b.yaml", text))
        .map_err(|error| scratch.plain(error))
}

fn one(baseline: &str) -> Result<Baseline, String> {
    read(&format!("baselines:\n  e::c: {baseline}\n")).map(|mut all| all.remove("e::c").unwrap())
}

#[test]
fn a_gate_that_would_do_nothing_is_refused_with_its_line() {
    for (baseline, expected) in [
        ("{step_time_ms: {min: 99}}", "unknown key `min`"),
        ("{step_time: {max: 5}}", "did you mean `step_time_ms`?"),
        ("{step_time_ms: 5}", "`step_time_ms` must be a mapping"),
        ("{step_time_ms: {max: .nan}}", "gates nothing"),
        ("{throughput: {min: 5}}", "unknown key `throughput`"),
        ("{passed: null}", "must be true or false"),
        ("{passed: \"false\"}", "must be true or false"),
        ("{passed: true, passed: false}", "duplicate key `passed`"),
        ("{metrics: {final_loss: {value: 1.0}}}", "no default policy"),
        ("{metrics: {final_loss: null}}", "no default policy"),
        ("{metrics: {gbps: {policy: MIN, value: 1.0, required: false}}}", "did you mean `min`?"),
        ("{metrics: {gbps: {value: -.inf}}}", "gates nothing"),
        ("{metrics: {gbps: {value: NaN}}}", "must be a number"),
        ("{metrics: {gbps: {value: true}}}", "must be a number or a text"),
        ("{metrics: {gbps: 5}}", "must be a mapping"),
    ] {
        let message = one(baseline).unwrap_err();
        assert!(message.starts_with("b.yaml:2: "), "{message}");
        assert_holds(&message, expected);
    }
}

#[test]
fn a_file_without_baselines_must_say_so() {
    for text in ["", "# none yet\n"] {
        assert_holds(&read(text).unwrap_err(), "write `baselines: {}`");
    }
    assert_holds(&read("baseline: {}").unwrap_err(), "did you mean `baselines`?");
    assert_holds(&read("baselines: {entry: {}}").unwrap_err(), "names no cell");
    assert_holds(&read("version: 2\nbaselines: {}").unwrap_err(), "upgrade Owlet");
    assert_eq!(read("baselines: {}"), Ok(Baselines::new()));
}

#[test]
fn nulls_mean_what_they_do_in_aorta() {
    assert_eq!(read("baselines: {e::c: null}"), Ok(Baselines::new()));
    assert_eq!(one("{step_time_ms: null, metrics: null}"), Ok(Baseline::default()));
    assert_eq!(
        one("{metrics: {gflops: null}}").unwrap().metrics["gflops"],
        Gate::present(Policy::Min)
    );
    assert_eq!(
        one("{metrics: {gflops: {policy: '', value: 2}}}").unwrap().metrics["gflops"],
        Gate::new(Policy::Min, 2)
    );
    assert!(!one("{passed: no}").unwrap().passed);
}

#[test]
fn bounds_keep_their_type_and_every_digit() {
    let long = "1234567890123456789012345678901234567890123";
    for (written, value) in [
        ("1e3", Value::from(1000.0)),
        ("7", 7.into()),
        ("7.0", 7.0.into()),
        ("'42.0'", "42.0".into()),
        ("18446744073709551615", u64::MAX.into()),
        ("18446744073709551616", "18446744073709551616".into()),
        (long, long.into()),
        ("0x1ffffffffffffffff", "0x1ffffffffffffffff".into()),
        ("0x1F", 31.into()),
        ("1234e567", "1234e567".into()),
        ("007", "007".into()),
        ("1_000", "1_000".into()),
        ("no", "no".into()),
        ("&anchored Y", "Y".into()),
        ("!!str 5", "5".into()),
    ] {
        let baseline = one(&format!("{{metrics: {{checksum: {{value: {written}}}}}}}")).unwrap();
        assert_eq!(baseline.metrics["checksum"].value, Some(value));
    }
}

#[test]
fn merged_gates_come_first_and_none_is_lost_to_a_twin_key() {
    let merged = "baselines:
  e::a: {metrics: &common {gflops: {value: 1}, gbps: {value: 1}}}
  e::b: {metrics: {<<: *common, checksum: {value: 2}}}";
    let baselines = read(merged).unwrap();
    assert_eq!(Vec::from_iter(baselines["e::b"].metrics.keys()), ["gflops", "gbps", "checksum"]);
    let twins = one("{metrics: {1: {policy: min}, '1': {policy: max}}}");
    assert_holds(&twins.unwrap_err(), "duplicate");
}

#[test]
fn a_level_or_a_threshold_must_be_finite() {
    let scratch = Scratch::new();
    let level = "acknowledged: [{cell: e::c, metric: ms, level: .inf, reason: r}]";
    let level = owlet_planner::read_acknowledged(&scratch.write("a", level));
    let threshold = owlet_planner::read_thresholds(&scratch.write("t", "ms: {pct: .nan}"));
    for error in [level.unwrap_err(), threshold.unwrap_err()] {
        assert_holds(&error.to_string(), "must be a finite number");
    }
}

#[test]
fn sanitizer_verdicts_are_recognised_and_keep_their_form() {
    let baselines =
        read(r#"{"racy": {"overall_verdict": "fail", "checks": {"consan": "fail"}}}"#).unwrap();
    assert_eq!(baselines["racy"].sanitizer.as_ref().unwrap().checks["consan"], "fail");
    assert!(owlet_planner::baselines_text(&baselines).starts_with('{'));
    let mixed =
        baselines.clone().into_iter().chain([("e::c".to_owned(), Baseline::default())]).collect();
    for baselines in [baselines, mixed] {
        assert_eq!(read(&owlet_planner::baselines_text(&baselines)), Ok(baselines));
    }
    assert_holds(
        &read(r#"{"racy": {"overall_verdict": "failed"}}"#).unwrap_err(),
        "did you mean `fail`?",
    );
}

#[test]
fn a_refresh_may_start_from_nothing_but_not_from_a_broken_file() {
    let scratch = Scratch::new();
    let absent = scratch.0.path().join("absent.yaml");
    assert!(owlet_planner::read_baselines(&absent).is_err());
    assert_eq!(owlet_planner::read_baselines_to_refresh(&absent), Ok(Baselines::new()));
    assert_eq!(
        owlet_planner::read_baselines_to_refresh(&scratch.write("b", "# none\n")),
        Ok(Baselines::new())
    );
    assert!(owlet_planner::read_baselines_to_refresh(&scratch.write("b", "baselines: [")).is_err());
}

#[test]
fn yaml_1_1_reads_the_written_scalars_alike() {
    let gates =
        [("a", Value::from(1e-5)), ("b", 1e16.into()), ("c", "1_000".into()), ("no", "off".into())];
    let baseline = gates.into_iter().fold(Baseline::default(), |all, (name, value)| {
        all.with_gate(name, Gate::new(Policy::Equal, value))
    });
    let text = owlet_planner::baselines_text(&[("e::c".to_owned(), baseline)].into());
    for expected in [
        "value: 1.0e-5\n",
        "value: 1.0e+16\n",
        "value: \"1_000\"\n",
        "\"no\":\n",
        "value: \"off\"\n",
    ] {
        assert_holds(&text, expected);
    }
}

#[test]
fn acknowledgements_read_back() {
    let mut level = Acknowledgement::default();
    (level.cell, level.metric, level.level) = ("e::a b".into(), "ms".into(), 1e-7);
    (level.unit, level.reason) = (Some("µs".into()), "new: \"driver\"\n# accepted".into());
    level.as_of = "2026-01-02T03:04:05.678Z".parse().ok();
    for levels in [vec![], vec![level]] {
        let scratch = Scratch::new();
        assert_eq!(
            owlet_planner::read_acknowledged(
                &scratch.write("a", &owlet_planner::acknowledged_text(&levels))
            ),
            Ok(levels)
        );
    }
}

fn any_gate() -> impl Strategy<Value = Gate> {
    let number = prop_oneof![
        any::<u64>().prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        (proptest::num::f64::NORMAL | proptest::num::f64::ZERO).prop_map(Value::from),
    ];
    let bounded = prop_oneof![
        (prop_oneof![Just(Policy::Min), Just(Policy::Max)], number)
            .prop_map(|(policy, value)| Gate::new(policy, value)),
        "[0-9a-fx.]{0,8}|.{0,8}".prop_map(|text| Gate::new(Policy::Equal, text)),
        Just(Gate::present(Policy::Max)),
    ];
    (bounded, any::<bool>(), proptest::option::of(".{0,4}")).prop_map(
        |(mut gate, required, unit)| {
            (gate.required, gate.unit) = (required, unit);
            gate
        },
    )
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn written_baselines_read_back_in_order(
        cell in "(?s).{0,10}|x{1100}",
        passed: bool,
        ceiling in proptest::option::of(0.0..1e9),
        gates in proptest::collection::vec(("<<|.{0,6}", any_gate()), 0..4),
    ) {
        let mut baseline = Baseline::default();
        (baseline.passed, baseline.step_time_max) = (passed, ceiling.map(Value::from));
        baseline.metrics = gates.into_iter().collect();
        let baselines = Baselines::from([(format!("e::{cell}"), baseline)]);
        let read_back = read(&owlet_planner::baselines_text(&baselines)).unwrap();
        prop_assert_eq!(format!("{read_back:?}"), format!("{baselines:?}"));
    }
}
