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
