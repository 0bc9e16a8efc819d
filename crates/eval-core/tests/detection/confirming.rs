use owlet_eval_core::confirm::suspects;
use owlet_eval_core::{Record, Thresholds};

use crate::{analysed, history, levels, noisy, open, run, runs, timed};

/// Twenty nights at 10, a night at 12 that was measured again, and then `later`.
fn repeated(samples: &[f64], later: &[f64]) -> Vec<Record> {
    let mut records = runs(&[&noisy([10.0; 20], 1), [12.0].as_slice(), later].concat());
    records[20].rows[0].metrics["time"].samples = samples.to_vec();
    records
}

#[test]
fn only_a_value_far_off_for_the_worse_is_a_suspect() {
    let is_suspect = |past: &[f64], tonight| {
        !suspects(&history(runs(past)), &run(99, vec![timed("a", tonight)]), &Thresholds::new())
            .is_empty()
    };
    let calm = noisy([10.0; 20], 1);
    assert_eq!([11.0, 10.2, 8.0].map(|tonight| is_suspect(&calm, tonight)), [true, false, false]);
    assert!(!is_suspect(&calm[..4], 20.0));
    assert!(!is_suspect(&levels(&[(10.0, 4), (12.0, 1)]).repeat(6), 12.0));
    assert!(!is_suspect(&levels(&[(10.0, 30), (12.0, 6)]), 12.0));
}

#[test]
fn repeats_that_agree_alert_tonight_and_on_each_night_that_the_level_holds() {
    for nights in 0..10 {
        let analysis = analysed(repeated(&[12.1, 11.9], &noisy(vec![12.0; nights], 2)));
        assert_eq!(open(&analysis), ["n20"], "{nights} nights later");
        assert!(matches!(analysis.findings[0].shifts.as_slice(), [shift] if shift.confirmed));
    }
}

#[test]
fn repeats_that_disagree_or_a_return_the_next_night_leave_nothing_open() {
    assert_eq!(analysed(repeated(&[10.0, 10.1], &[])).findings, []);
    assert_eq!(analysed(repeated(&[12.0, 10.1], &[])).findings, []);
    assert_eq!(analysed(repeated(&[12.0, 12.0], &[10.0])).findings, []);
    assert_eq!(analysed(repeated(&[], &[])).findings, []);
}

#[test]
fn a_large_suite_asks_for_a_larger_step() {
    let is_open = |others: usize, value: f64| {
        let mut records = repeated(&[value, value], &[]);
        records[20].rows[0].metrics["time"].value = value.into();
        records.iter_mut().for_each(|record| {
            record.rows.extend((0..others).map(|cell| timed(&cell.to_string(), 1.0)))
        });
        !open(&analysed(records)).is_empty()
    };
    assert_eq!([is_open(0, 10.46), is_open(2000, 10.46), is_open(2000, 12.0)], [true, false, true]);
}

/// From 10 to 12 on night 20, and to 15 `gap` nights later. Each open step as its night, its levels,
/// and whether it is confirmed.
fn two_steps(gap: usize, later: usize, repeated: &[usize]) -> Vec<(String, [f64; 2], bool)> {
    let values = noisy([vec![10.0; 20], vec![12.0; gap], vec![15.0; 1 + later]].concat(), 1);
    let mut records = runs(&values);
    for &night in repeated {
        records[night].rows[0].metrics["time"].samples = vec![values[night]; 2];
    }
    let findings = analysed(records).findings;
    let steps = findings.iter().flat_map(|it| it.shifts.iter().map(move |shift| (it, shift)));
    let mut steps: Vec<_> = steps
        .map(|(it, shift)| {
            (it.first_bad.id.clone(), [shift.before, shift.after].map(f64::round), shift.confirmed)
        })
        .collect();
    steps.sort_by(|a, b| a.0.cmp(&b.0));
    steps
}

#[test]
fn repeats_confirm_their_own_step_and_no_other_that_is_near() {
    for (gap, later) in (1..8).flat_map(|gap| [0, 1, 2, 4, 9].map(|later| (gap, later))) {
        let first = ("n20".to_owned(), [10.0, 12.0], true);
        let second = (format!("n{}", 20 + gap), [12.0, 15.0], true);
        let both = two_steps(gap, later, &[20, 20 + gap]);
        assert_eq!(both, [first.clone(), second.clone()], "{gap} apart, {later} later");
        for (repeated, own) in [(20, first.0), (20 + gap, second.0)] {
            let steps = two_steps(gap, later, &[repeated]);
            let confirmed: Vec<_> = steps.iter().filter(|it| it.2).map(|it| &it.0).collect();
            assert_eq!(confirmed, [&own], "{gap} apart, {later} later: {steps:?}");
        }
    }
}
