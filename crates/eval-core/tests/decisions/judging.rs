use owlet_eval_core::{Baseline, Cell, FailureKind, Gate, Metric, Outcome, Policy, Verdict, judge};
use proptest::prelude::*;

use crate::{laws, measured, passed};

fn gated(metric: &str, gate: Gate) -> Baseline {
    Baseline::default().with_gate(metric, gate)
}

#[test]
fn a_bound_converts_to_the_observed_unit_and_refuses_an_unlike_one() {
    let mut gate = Gate::new(Policy::Max, 1000);
    gate.unit = Some("ns".into());
    let baseline = gated("time", gate);
    let reasons =
        |value, unit| judge("e", measured("c", "time", value, unit), Some(&baseline)).reasons;
    assert!(reasons(0.9, "us").is_empty());
    assert_eq!(reasons(1.1, "us"), ["metric 'time' 1.1 us > max 1 us"]);
    assert_eq!(reasons(0.9, "GB/s"), ["metric 'time' is in GB/s, but its bound is in ns"]);
}

#[test]
fn a_narrow_breach_shows_enough_digits() {
    let cell = passed("c").with_metric("gbps", Metric::new(99.99999));
    let row = judge("e", cell, Some(&gated("gbps", Gate::new(Policy::Min, 100))));
    assert_eq!(row.reasons, ["metric 'gbps' 99.99999 < min 100"]);
}

#[test]
fn a_text_cannot_meet_a_numeric_bound() {
    let cell = passed("c").with_metric("gbps", Metric::new("fast"));
    assert_eq!(
        judge("e", cell, Some(&gated("gbps", Gate::new(Policy::Min, 1)))).verdict,
        Verdict::Fail
    );
}

#[test]
fn a_skip_fails_only_where_the_cell_is_blessed() {
    let skipped = || Cell::new("c", Outcome::Skipped).with_reason("no CUDA");
    assert_eq!(judge("e", skipped(), None).verdict, Verdict::Skip);
    let row = judge("e", skipped(), Some(&Baseline::default()));
    assert_eq!(
        (row.failure, row.reasons[0].as_str()),
        (Some(FailureKind::Missing), "blessed, but its harness skipped it: no CUDA")
    );
}

proptest! {
    #![proptest_config(laws())]

    #[test]
    fn a_value_that_is_not_finite_never_passes(
        value in prop_oneof![Just(f64::NAN), Just(f64::INFINITY), Just(f64::NEG_INFINITY)],
        policy in proptest::option::of(prop_oneof![Just(Policy::Min), Just(Policy::Max), Just(Policy::Equal)]),
        bound in any::<f64>(),
    ) {
        let baseline = policy.map(|policy| gated("m", Gate::new(policy, bound)));
        let row = judge("e", passed("c").with_metric("m", Metric::new(value)), baseline.as_ref());
        prop_assert_eq!(row.verdict, Verdict::Fail);
    }

    #[test]
    fn checksums_pass_only_when_every_bit_agrees(blessed in any::<u64>(), flipped in proptest::option::of(0..64u32)) {
        let observed = flipped.map_or(blessed, |bit| blessed ^ (1 << bit));
        let cell = passed("c").with_metric("checksum", Metric::new(observed));
        let row = judge("e", cell, Some(&gated("checksum", Gate::new(Policy::Equal, blessed))));
        prop_assert_eq!(row.verdict == Verdict::Pass, flipped.is_none());
    }

    #[test]
    fn another_gate_never_improves_a_verdict(value in -9.0..9.0f64, max in -9.0..9.0f64, min in -9.0..9.0f64) {
        let cell = passed("c").with_metric("a", Metric::new(value)).with_metric("b", Metric::new(value));
        let one = gated("a", Gate::new(Policy::Max, max));
        let two = one.clone().with_gate("b", Gate::new(Policy::Min, min));
        prop_assert!(judge("e", cell.clone(), Some(&two)).verdict >= judge("e", cell, Some(&one)).verdict);
    }
}
