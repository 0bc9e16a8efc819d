use owlet_eval_core::compare::{compare_with_aliases, drop_usual_moves};
use owlet_eval_core::{
    Comparison, FailureKind, Flip, History, Metric, MoveKind, Record, Row, Thresholds, Trigger,
    Verdict, compare, what_changed,
};
use proptest::prelude::*;
use serde_json::json;

use crate::{laws, measured, night, night_of_rows, passed};

/// Each move as `cell kind percent`.
fn moves(comparison: &Comparison) -> Vec<String> {
    let percent = |percent: Option<f64>| {
        percent.map(|percent| format!(" {percent:+.0}%")).unwrap_or_default()
    };
    comparison
        .moves
        .iter()
        .map(|moved| format!("{} {:?}{}", moved.cell, moved.kind, percent(moved.percent)))
        .collect()
}

fn timed(n: i64, value: f64) -> Record {
    night(n, [measured("c", "time", value, "ms")])
}

fn tonight(records: impl IntoIterator<Item = Record>) -> Comparison {
    let mut history = History::default();
    records.into_iter().for_each(|record| history.push(record));
    what_changed(&history, &Thresholds::new())
}

fn with_threshold(threshold: serde_json::Value, before: Metric, after: Metric) -> Vec<String> {
    let thresholds = serde_json::from_value(json!({"m": threshold})).unwrap();
    let run = |metric| night(1, [passed("c").with_metric("m", metric)]);
    moves(&compare(&run(before), &run(after), &thresholds))
}

#[test]
fn like_units_convert_and_unlike_ones_say_why_they_are_not_compared() {
    let old = night(1, [measured("a", "m", 990.0, "ns"), measured("b", "m", 5.0, "ms")]);
    let new = night(2, [measured("a", "m", 1.1, "us"), measured("b", "m", 50.0, "GB/s")]);
    let comparison = compare(&old, &new, &Thresholds::new());
    assert_eq!(moves(&comparison), ["a Regression +11%"]);
    assert_eq!(comparison.not_compared[0].reason, "its unit changed from ms to GB/s");
}

#[test]
fn each_metric_has_its_own_direction() {
    let run = |value| {
        night(
            1,
            [("a", "ops/s"), ("b", "ms"), ("c", "widgets")]
                .map(|(cell, unit)| measured(cell, "m", value, unit)),
        )
    };
    let comparison = compare(&run(100.0), &run(40.0), &Thresholds::new());
    assert_eq!(moves(&comparison), ["a Regression -60%", "c Change -60%", "b Improvement -60%"]);
}

#[test]
fn a_move_from_zero_counts_without_a_percentage() {
    let run = |n, value| night(n, [measured("c", "allocated", value, "bytes")]);
    assert!(tonight([run(1, 0.0), run(2, 0.0)]).is_quiet());
    assert_eq!(moves(&tonight([run(1, 0.0), run(2, 0.0), run(3, 3.0)])), ["c Regression"]);
}

#[test]
fn a_move_must_clear_the_percentage_the_floor_and_the_spread() {
    let us = |value: f64, spread: Option<f64>| {
        let mut metric = Metric::new(value).with_unit("us");
        metric.spread = spread;
        metric
    };
    let counts = |threshold, before, after| !with_threshold(threshold, before, after).is_empty();
    assert!(counts(json!({}), us(1.0, None), us(1.1, None)));
    assert!(!counts(json!({}), us(1.0, None), us(1.09, None)));
    assert!(counts(json!({"pct": 10, "mad": 3}), us(100.0, Some(1.0)), us(112.0, Some(3.9))));
    assert!(!counts(json!({"pct": 10, "mad": 3}), us(100.0, Some(4.0)), us(112.0, None)));
    assert!(!counts(json!({"pct": 10, "abs": 2}), us(5.0, None), us(6.5, None)));
    assert!(counts(json!({"abs": 1}), us(500.0, None), us(501.0, None)));
    assert!(!counts(json!({"neutral": true}), us(1.0, None), us(9.0, None)));
    assert!(!counts(json!({"derived": "cycles"}), us(1.0, None), us(9.0, None)));
    assert_eq!(
        with_threshold(json!({"higher_is_better": true}), Metric::new(10), Metric::new(5)),
        ["c Regression -50%"]
    );
}

#[test]
fn the_last_bit_of_a_checksum_is_a_change() {
    let run =
        |n, checksum: u64| night(n, [passed("c").with_metric("checksum", Metric::new(checksum))]);
    let comparison = tonight([run(1, u64::MAX), run(2, u64::MAX - 1)]);
    assert_eq!(
        (comparison.moves[0].kind, &comparison.moves[0].before),
        (MoveKind::Change, &u64::MAX.into())
    );
}

#[test]
fn a_rename_is_a_loss_and_a_gain_until_it_has_an_alias() {
    let (old, new) = (
        night(1, [measured("old", "m", 10.0, "ms")]),
        night(2, [measured("new", "m", 15.0, "ms")]),
    );
    let plain = compare(&old, &new, &Thresholds::new());
    assert_eq!((plain.lost, plain.gained), (vec!["e::old".to_owned()], vec!["e::new".to_owned()]));

    let aliased = compare_with_aliases(
        old,
        new,
        &Thresholds::new(),
        [("e::old".into(), "e::new".into())].into(),
    );
    assert_eq!(moves(&aliased), ["new Regression +50%"]);
    assert!(aliased.lost.is_empty() && aliased.gained.is_empty());
}

#[test]
fn a_run_is_never_compared_with_itself_or_another_attempt_of_its_night() {
    assert_eq!(tonight([timed(1, 10.0), timed(1, 10.0)]).against, None);

    let mut attempts = [timed(2, 20.0), timed(3, 20.0)];
    attempts.iter_mut().for_each(|attempt| attempt.workflow_run = Some("77".into()));
    assert_eq!(
        moves(&tonight([timed(1, 10.0)].into_iter().chain(attempts))),
        ["c Regression +100%"]
    );
}

#[test]
fn manual_and_broken_nights_change_no_comparison() {
    let mut manual = timed(2, 20.0);
    manual.trigger = Trigger::Manual;
    let broken = night_of_rows(3, vec![Row::about_run(FailureKind::Machine, "no power")]);
    let comparison = tonight([timed(1, 10.0), manual, broken.clone(), timed(4, 20.0)]);
    assert_eq!(moves(&comparison), ["c Regression +100%"]);
    assert!(comparison.gained.is_empty());
    assert!(tonight([timed(1, 10.0), broken]).lost.is_empty());
}

#[test]
fn a_job_that_times_out_flips_and_loses_no_cell() {
    let mut timeout = Row::new("e", None, Verdict::Pass);
    timeout.fail(FailureKind::Timeout, "timed out");
    let bad = night_of_rows(2, vec![timeout, Row::new("other", Some("c".into()), Verdict::Pass)]);
    let comparison = tonight([timed(1, 10.0), bad.clone()]);
    assert_eq!(
        (comparison.flips, comparison.lost),
        (vec![Flip::new("e", Verdict::Record, Verdict::Fail)], vec![])
    );

    let recovered = tonight([timed(1, 10.0), bad, timed(3, 20.0)]);
    assert_eq!(
        (moves(&recovered), recovered.gained),
        (vec!["c Regression +100%".to_owned()], vec![])
    );
}

#[test]
fn the_nightly_compares_within_one_power_mode_and_compare_takes_any_two() {
    let on = |mode: &str, mut record: Record| {
        record.machine.power_mode = Some(mode.into());
        record
    };
    let (turbo, slow) = (on("turbo", timed(1, 10.0)), on("default", timed(2, 30.0)));
    let changed = tonight([turbo.clone(), slow.clone()]);
    assert!(changed.moves.is_empty());
    assert_eq!(changed.not_compared[0].reason, "the power mode changed from turbo to default");
    assert!(tonight([turbo.clone(), slow.clone(), on("turbo", timed(3, 10.0))]).moves.is_empty());
    assert_eq!(moves(&compare(&turbo, &slow, &Thresholds::new())), ["c Regression +200%"]);
}

proptest! {
    #![proptest_config(laws())]

    #[test]
    fn a_slower_time_is_never_an_improvement(before in 1e-6..1e6f64, more in 0.0..1e6f64) {
        let comparison = compare(&timed(1, before), &timed(2, before + more), &Thresholds::new());
        prop_assert!(comparison.moves.iter().all(|moved| moved.kind == MoveKind::Regression));
        prop_assert_eq!(comparison.compared, 1);
    }
}

#[test]
fn a_gated_metric_whose_job_crashed_is_named_as_not_compared() {
    let crashed = night_of_rows(
        2,
        vec![Row::new("e", None, Verdict::Fail), Row::new("f", Some("c".into()), Verdict::Pass)],
    );
    let gated = serde_json::from_value(json!({"time": {"gated": true}})).unwrap();
    assert_eq!(
        compare(&timed(1, 10.0), &crashed, &gated).not_compared[0].metric.as_deref(),
        Some("time")
    );
    assert!(compare(&timed(1, 10.0), &crashed, &Thresholds::new()).not_compared.is_empty());
}

#[test]
fn a_trial_says_nothing_of_the_jobs_that_it_left_out() {
    let seeded = |seed: &str, cell: Option<&str>, verdict| {
        let mut row = Row::new("e", cell.map(|cell| format!("seed={seed}/{cell}")), verdict);
        row.params.insert("seed".into(), seed.into());
        row
    };
    let first = || seeded("1", Some("c"), Verdict::Pass);
    let whole = night_of_rows(
        1,
        vec![first(), seeded("2", Some("c"), Verdict::Pass), seeded("3", None, Verdict::Fail)],
    );
    let mut trial = night_of_rows(2, vec![first()]);
    trial.trial.push("filtered".into());
    assert!(tonight([whole, trial]).is_quiet());
}

#[test]
fn a_new_host_is_a_change_unless_hosts_rotate() {
    let is_marked = |hosts: &str| {
        let on_host = |(night, host): (i64, char)| {
            let mut record = timed(night, 1.0);
            record.machine.host = (host != '?').then(|| host.to_string());
            record
        };
        tonight((0..).zip(hosts.chars()).map(on_host)).toolchain.iter().any(|it| it.name == "host")
    };
    for moved in ["ab", "aaab", "aaaba", "aa?ab", "abcdddddddddde"] {
        assert!(is_marked(moved), "{moved}");
    }
    for no_news in ["aaaa", "aaa?", "abc", "abcde", "aabbaaaab"] {
        assert!(!is_marked(no_news), "{no_news}");
    }
}

/// Flips between 10 and 12.
fn restless(nights: i64) -> impl Iterator<Item = Record> {
    (0..nights).map(|n| timed(n, if n % 3 == 0 { 12.0 } else { 10.0 } + 0.01 * n as f64))
}

#[test]
fn a_move_that_is_usual_for_its_series_is_only_counted() {
    let after = |nights, value| {
        let changed = tonight(restless(nights).chain([timed(nights, value)]));
        (changed.moves.len(), changed.within_noise)
    };
    assert_eq!(after(21, 12.2), (0, 1));
    assert_eq!(after(21, 20.0), (1, 0), "a larger move");
    assert_eq!(after(22, 14.4), (1, 0), "as large a move, but to a new level");
    assert_eq!(after(6, 12.2), (1, 0), "too little history");
    let one_spike = (0..20).map(|n| timed(n, if n == 9 { 12.0 } else { 10.0 }));
    assert_eq!(tonight(one_spike.chain([timed(20, 12.0)])).moves.len(), 1);
}

#[test]
fn a_history_tells_the_noise_of_any_two_records_unless_the_user_set_a_size_or_a_gate() {
    let mut history = History::default();
    restless(21).for_each(|record| history.push(record));
    let listed = |threshold| {
        let thresholds = serde_json::from_value(json!({"time": threshold})).unwrap();
        let mut changed = compare(&timed(30, 10.0), &timed(31, 12.0), &thresholds);
        drop_usual_moves(&mut changed, &history, &thresholds);
        changed.moves.len()
    };
    let thresholds = [json!({"across_parts": true}), json!({"pct": 10}), json!({"gated": true})];
    assert_eq!(thresholds.map(listed), [0, 0, 1]);
}
