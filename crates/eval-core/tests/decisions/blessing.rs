use owlet_eval_core::{
    Baseline, BaselineChangeKind, Baselines, BlessError, BlessOptions, Cell, Metric, Outcome, Row,
    Verdict, bless, judge,
};
use proptest::prelude::*;

use crate::{laws, measured, night, night_of_rows, passed};

fn perf_gate() -> BlessOptions {
    let mut options = BlessOptions::default();
    options.perf_gate = true;
    options
}

fn blessed(keys: &[&str]) -> Baselines {
    keys.iter().map(|key| ((*key).to_owned(), Baseline::default())).collect()
}

#[test]
fn several_records_are_bound_by_the_worst_of_them() {
    let run = |n, time, unit, rate| {
        night(n, [measured("c", "time", time, unit).with_metric("gflops", Metric::new(rate))])
    };
    let records = [run(1, 2000.0, "us", 100.0), run(2, 1.0, "ms", 80.0)];
    let gates =
        &bless(&records, &Baselines::new(), &perf_gate()).unwrap().baselines["e::c"].metrics;
    assert_eq!(
        (gates["time"].value.clone(), gates["time"].unit.as_deref()),
        (Some(2.5.into()), Some("ms"))
    );
    assert_eq!(gates["gflops"].value, Some(68.0.into()));
}

#[test]
fn records_whose_checksums_differ_are_refused() {
    let run =
        |n, checksum: u64| night(n, [passed("c").with_metric("checksum", Metric::new(checksum))]);
    let refusal =
        bless(&[run(1, 7), run(2, 8)], &Baselines::new(), &BlessOptions::default()).unwrap_err();
    assert!(
        refusal.to_string().contains("e::c: metric 'checksum' is 7 in one run and 8 in another"),
        "{refusal}"
    );
}

#[test]
fn one_failure_refuses_everything() {
    let record =
        night(1, [passed("good"), Cell::new("bad", Outcome::Failed).with_reason("mismatch")]);
    let refusal = bless(&[record], &Baselines::new(), &BlessOptions::default());
    assert_eq!(refusal, Err(BlessError::Refused(vec!["e::bad: mismatch".into()])));
}

#[test]
fn only_cells_of_a_job_that_ran_are_retired() {
    let mut seeded = judge("grid", passed("seed=1/c"), None);
    seeded.params.insert("seed".into(), "1".into());
    let rows = vec![judge("e", passed("c"), None), seeded, Row::new("big", None, Verdict::Skip)];
    let old =
        blessed(&["big::c", "e::c", "e::gone", "grid::seed=1/gone", "grid::seed=2/c", "other::c"]);

    let blessing = bless(&[night_of_rows(1, rows)], &old, &BlessOptions::default()).unwrap();
    let retired =
        blessing.changes.iter().filter(|change| change.kind == BaselineChangeKind::Retired);
    assert_eq!(
        retired.map(|change| change.key.as_str()).collect::<Vec<_>>(),
        ["e::gone", "grid::seed=1/gone"]
    );
    assert_eq!(blessing.carried, ["big::c", "grid::seed=2/c", "other::c"]);
}

#[test]
fn a_cell_that_only_an_older_record_has_is_not_blessed() {
    let records = [night(2, [passed("new")]), night(1, [passed("old")])];
    let blessing = bless(&records, &Baselines::new(), &BlessOptions::default()).unwrap();
    assert_eq!(blessing.baselines.keys().collect::<Vec<_>>(), ["e::new"]);
}

#[test]
fn rotating_cells_are_never_blessed() {
    let mut record = night(1, [passed("fixed"), passed("seed-90")]);
    record.rows[1].rotating = true;
    assert_eq!(
        bless(&[record], &Baselines::new(), &BlessOptions::default()).unwrap().baselines,
        blessed(&["e::fixed"])
    );
}

#[test]
fn a_perf_gate_that_arms_nothing_is_an_error() {
    let records = [night(1, [measured("c", "loss", 0.5, "")])];
    assert!(
        bless(&records, &Baselines::new(), &perf_gate())
            .unwrap_err()
            .to_string()
            .contains("armed nothing")
    );

    let mut options = perf_gate();
    options.perf_gate_entries = vec!["typo".into()];
    let records = [night(1, [measured("c", "time", 0.5, "ms")])];
    assert!(
        bless(&records, &Baselines::new(), &options).unwrap_err().to_string().contains("'typo'")
    );
}

proptest! {
    #![proptest_config(laws())]

    #[test]
    fn what_was_blessed_passes_and_blessing_it_again_changes_nothing(
        digits in 0.1..9.0f64, power in -12..12i32, margin in prop_oneof![Just(0.0), 0.0..0.9f64], checksum in any::<u64>(),
    ) {
        let value = digits * 10f64.powi(power);
        let cell = measured("c", "time", value, "ms")
            .with_metric("gflops", Metric::new(value))
            .with_metric("mean_step_time_ms", Metric::new(value))
            .with_metric("checksum", Metric::new(checksum));
        let mut options = perf_gate();
        (options.step_time_margin, options.throughput_margin) = (margin, margin);
        let records = [night(1, [cell.clone()])];

        let baselines = bless(&records, &Baselines::new(), &options).unwrap().baselines;
        let row = judge("e", cell, Some(&baselines["e::c"]));
        prop_assert_eq!((row.verdict, row.checks.len()), (Verdict::Pass, 4));
        prop_assert!(bless(&records, &baselines, &options).unwrap().changes.is_empty());
    }
}
