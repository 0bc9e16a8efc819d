use owlet_eval_core::ShiftState::{Acknowledged, Noted, Open, Recovered, Retired};
use owlet_eval_core::{FailureKind, Record, Row, Thresholds, Verdict, analyse, watch};

use crate::{analysed, history, levels, noisy, open, run, runs, states, timed};

fn step() -> Vec<Record> {
    runs(&levels(&[(10.0, 20), (12.0, 10)]))
}

#[test]
fn a_regression_does_not_become_the_baseline() {
    let records = runs(&noisy(levels(&[(10.0, 20), (25.0, 100)]), 1));
    for nights in (25..=120).step_by(5) {
        assert_eq!(open(&analysed(records[..nights].to_vec())), ["n20"], "after {nights} nights");
    }
}

#[test]
fn age_clears_no_regression() {
    let records = runs(&levels(&[(10.0, 20), (12.0, 60), (14.0, 20)]));
    assert_eq!(states(&analysed(records)), [("n80", Open), ("n20", Open)]);
    for size in [1.1, 2.0] {
        let records = runs(&noisy(levels(&[(10.0, 12), (10.0 * size, 2000)]), 4));
        assert_eq!(open(&analysed(records)), ["n12"], "{size}");
    }
}

#[test]
fn a_cell_that_stops_reporting_its_metric_is_not_fixed() {
    let silent =
        (30..40).map(|night| run(night, vec![Row::new("e", Some("a".into()), Verdict::Pass)]));
    assert_eq!(open(&analysed(step().into_iter().chain(silent))), ["n20"]);
}

#[test]
fn a_slight_regression_is_only_noted() {
    assert_eq!(states(&analysed(runs(&levels(&[(1000.0, 30), (1008.0, 20)])))), [("n30", Noted)]);
}

#[test]
fn three_nights_back_are_a_recovery_but_a_dip_or_half_a_fix_is_not() {
    let after = |rest: &[(f64, usize)]| {
        analysed(runs(&levels(&[&[(10.0, 20), (14.0, 10)], rest].concat())))
    };
    assert_eq!(open(&after(&[(10.0, 2)])), ["n20"]);
    assert_eq!(open(&after(&[(11.0, 10)])), ["n20"]);
    for nights in 3..12 {
        assert!(states(&after(&[(10.0, nights)])).contains(&("n20", Recovered)), "{nights} nights");
    }
    assert_eq!(open(&after(&[(10.0, 10), (14.0, 10)])), ["n40"]);
}

#[test]
fn a_new_method_closes_nothing_until_the_series_improves_under_it() {
    let mut records = runs(&levels(&[(10.0, 20), (12.0, 8), (6.0, 12), (5.0, 8)]));
    for (night, record) in records.iter_mut().enumerate() {
        record.provenance.insert("measurement".into(), (night < 28).to_string());
    }
    assert_eq!(open(&analysed(records[..40].to_vec())), ["n20"]);
    assert!(states(&analysed(records)).contains(&("n20", Recovered)));
}

#[test]
fn only_an_unexplained_absence_retires_a_cell() {
    let state = |row: Row| {
        states(&analysed(step().into_iter().chain([run(30, vec![timed("other", 1.0), row])])))[0].1
    };
    assert_eq!(state(timed("new", 1.0)), Retired);
    assert_eq!(state(Row::new("e", None, Verdict::Fail)), Open);
    assert_eq!(state(Row::new("e", None, Verdict::Skip)), Open);
    assert_eq!(state(Row::new("e", Some("a".into()), Verdict::Pass)), Open);
    assert_eq!(state(Row::about_run(FailureKind::Interrupted, "stopped")), Open);
}

#[test]
fn an_acknowledgement_covers_its_level_but_no_further_or_later_regression() {
    let (past, thresholds) = (history(step()), Thresholds::new());
    let accepted = watch::acknowledgements(&past, &analyse(&past, &thresholds, &[]), "known");
    assert_eq!((accepted.len(), accepted[0].level), (1, 12.0));
    let after = |rest: &[(f64, usize)]| {
        analyse(
            &history(runs(&levels(&[&[(10.0, 20), (12.0, 10)], rest].concat()))),
            &thresholds,
            &accepted,
        )
    };
    assert_eq!(states(&after(&[(12.0, 5)])), [("n20", Acknowledged)]);
    assert_eq!(states(&after(&[(13.0, 10)])), [("n30", Open), ("n20", Acknowledged)]);
    assert_eq!(open(&after(&[(10.0, 10), (12.0, 10)])), ["n40"]);
}

#[test]
fn an_acknowledged_drift_alerts_again_when_it_goes_on() {
    let values = noisy((0..75).map(|night| 10.0 + 0.15 * f64::from(night - 29).max(0.0)), 2);
    let (past, thresholds) = (history(runs(&values[..60])), Thresholds::new());
    let accepted = watch::acknowledgements(&past, &analyse(&past, &thresholds, &[]), "known");
    assert_eq!(open(&analyse(&past, &thresholds, &accepted)).len(), 0);
    assert_eq!(open(&analyse(&history(runs(&values)), &thresholds, &accepted)).len(), 1);
}
