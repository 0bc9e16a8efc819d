use owlet_eval_core::{Detection, Shape, detect, replay};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::{levels, noisy};

fn starts(values: &[f64]) -> Vec<usize> {
    detect(values).changes().iter().map(|change| change.first_bad).collect()
}

/// Level, then rising by `factor` over `nights`, then level.
fn ramp(before: usize, nights: usize, after: usize, factor: f64) -> impl Iterator<Item = f64> {
    (0..before + nights + after).map(move |night| {
        1.0 + (factor - 1.0) * (night + 1).saturating_sub(before).min(nights) as f64 / nights as f64
    })
}

#[test]
fn a_step_has_its_place_size_and_noise() {
    let detection = detect(&noisy(levels(&[(100.0, 40), (107.0, 20)]), 1));
    let [step] = detection.changes() else { panic!("{detection:?}") };
    assert_eq!((step.shape, step.last_good, step.first_bad), (Shape::Step, 39, 40));
    assert!(
        (step.after / step.before - 1.07).abs() < 0.01 && (0.6..1.5).contains(&step.noise),
        "{step:?}"
    );
    assert!(step.evidence > 10.0);
}

#[test]
fn spikes_and_short_excursions_are_no_change() {
    let values = levels(&[
        (10.0, 20),
        (13.0, 1),
        (10.0, 9),
        (5.0, 2),
        (10.0, 10),
        (12.0, 3),
        (10.0, 10),
        (30.0, 2),
    ]);
    assert!(starts(&noisy(values.clone(), 2)).is_empty());
    assert_eq!(replay(&values), []);
}

#[test]
fn a_gap_moves_no_index() {
    let values = levels(&[(10.0, 5), (f64::NAN, 1), (10.0, 14), (f64::INFINITY, 2), (12.0, 8)]);
    let detection = detect(&values);
    assert_eq!(
        Vec::from_iter(detection.changes().iter().map(|step| (step.last_good, step.first_bad))),
        [(19, 22)]
    );
}

#[test]
fn flat_zero_and_negative_series_are_judged() {
    for (before, after) in
        [(0.0, 3.0), (3.0, 0.0), (-5.0, -4.0), (-1.0, 1.0), (1e-300, 2e-300), (1e300, 2e300)]
    {
        assert_eq!(detect(&levels(&[(before, 30)])), Detection::Judged(Vec::new()));
        assert_eq!(starts(&levels(&[(before, 20), (after, 8)])), [20], "{before} to {after}");
    }
}

#[test]
fn a_short_series_is_not_called_steady() {
    assert_eq!(detect(&[]), Detection::TooLittleHistory { have: 0, need: 10 });
    assert_eq!(
        detect(&levels(&[(1.0, 4), (f64::NAN, 20)])),
        Detection::TooLittleHistory { have: 4, need: 10 }
    );
}

#[test]
fn a_larger_step_is_raised_sooner() {
    let waited = |after| replay(&noisy(levels(&[(100.0, 40), (after, 30)]), 3))[0].raised - 40;
    assert_eq!(waited(120.0), 3);
    assert!(waited(102.5) > 3);
}

#[test]
fn a_step_beyond_all_that_a_series_has_done_needs_neither_a_long_nor_a_calm_past() {
    assert_eq!(replay(&noisy(levels(&[(10.0, 40), (20.0, 9)]), 3))[0].raised, 42);
    assert_eq!(starts(&noisy(levels(&[(10.0, 9), (19.0, 5)]), 3)), [9]);
    assert_eq!(starts(&noisy(levels(&[(10.0, 8), (14.5, 1), (10.0, 9), (14.0, 4)]), 3)), [18]);
}

#[test]
fn a_drift_is_one_change() {
    for (before, after) in [(0, 0), (30, 0), (150, 0), (0, 30), (40, 40)] {
        for seed in 0..8 {
            let exact = ramp(before, 30, after, 1.45);
            let detection = detect(&if seed == 0 { exact.collect() } else { noisy(exact, seed) });
            let [drift] = detection.changes() else {
                panic!("{before}, {after}, seed {seed}: {detection:#?}")
            };
            assert_eq!(drift.shape, Shape::Drift);
            assert!(
                drift.first_bad.abs_diff(before) <= 4
                    && (drift.after / drift.before - 1.45).abs() < 0.12,
                "{drift:?}"
            );
        }
    }
}

#[test]
fn a_drift_is_raised_once() {
    for seed in 0..5 {
        assert_eq!(replay(&noisy(ramp(30, 30, 10, 1.45), seed)).len(), 1, "seed {seed}");
    }
}

#[test]
fn a_staircase_and_a_step_after_a_drift_keep_their_nights() {
    assert_eq!(
        starts(&noisy(levels(&[(10.0, 20), (11.0, 12), (12.0, 12), (13.0, 20)]), 4)),
        [20, 32, 44]
    );
    let detection = detect(&noisy(ramp(20, 30, 20, 1.3).chain([1.5; 15]), 5));
    let [drift, step] = detection.changes() else { panic!("{detection:#?}") };
    assert_eq!((drift.shape, step.shape, step.first_bad), (Shape::Drift, Shape::Step, 70));
}

fn wild_series() -> impl Strategy<Value = Vec<f64>> {
    let level = prop_oneof![
        any::<f64>(),
        Just(f64::NAN),
        Just(0.0),
        Just(f64::MAX),
        Just(f64::MIN),
        -2.0..2.0,
        1.0..2.0
    ];
    (prop::collection::vec((level, 1..12usize), 0..8), any::<Option<u64>>()).prop_map(
        |(stretches, seed)| {
            seed.map_or_else(|| levels(&stretches), |seed| noisy(levels(&stretches), seed))
        },
    )
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(7), failure_persistence: None, cases: 128, ..Config::default() })]

    #[test]
    fn changes_are_ordered_and_lie_on_values(values in wild_series()) {
        let detection = detect(&values);
        prop_assert!(detection.changes().is_sorted_by(|a, b| a.first_bad < b.first_bad));
        for change in detection.changes() {
            prop_assert!(change.last_good < change.first_bad && change.first_bad <= change.settled);
            prop_assert!([values[change.last_good], values[change.first_bad], change.before, change.after].iter().all(|value| value.is_finite()));
        }
    }

    #[test]
    fn a_replay_never_sees_a_later_night(values in wild_series()) {
        let cut = values.len() * 2 / 3;
        let mut whole = replay(&values);
        whole.retain(|alarm| alarm.raised < cut);
        prop_assert_eq!(replay(&values[..cut]), whole);
    }

    #[test]
    fn the_unit_does_not_matter(seed: u64, after in 0.8..1.2) {
        let values = noisy(levels(&[(1.0, 25), (after, 15)]), seed);
        prop_assert_eq!(starts(&values), starts(&Vec::from_iter(values.iter().map(|value| value * 1024.0))));
    }
}
