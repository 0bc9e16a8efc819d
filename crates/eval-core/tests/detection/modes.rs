//! Two modes are not two changes.

use owlet_eval_core::{Analysis, Record, Shape, ShiftState, Thresholds, analyse, watch};

use crate::{Random, alarms, analysed, grid, history, open, suite};

/// The grid, a fifth slower on the nights that `is_slow`, and times `rest`.
fn two_runners(
    nights: usize,
    is_slow: impl Fn(usize) -> bool,
    rest: fn(&str, usize) -> f64,
) -> Vec<Record> {
    let mut records = suite(&grid(), nights, |cell, night| {
        rest(cell, night) * if is_slow(night) { 1.2 } else { 1.0 }
    });
    for (night, record) in records.iter_mut().enumerate() {
        record.machine.host = Some(if is_slow(night) { "old" } else { "new" }.to_owned());
        record.toolchain.insert("rocm".to_owned(), format!("7.{}", night / 25));
    }
    records
}

fn by_chance(night: usize) -> bool {
    Random(night as u64).uniform() < 0.4
}

fn shapes(analysis: &Analysis) -> Vec<(Shape, ShiftState)> {
    analysis.findings.iter().map(|finding| (finding.shape, finding.shifts[0].state)).collect()
}

#[test]
fn two_runners_are_told_once_with_the_field_that_explains_them() {
    let patterns: [fn(usize) -> bool; 3] =
        [by_chance, |night| night % 2 == 0, |night| night % 6 < 3];
    for is_slow in patterns {
        let records = two_runners(60, is_slow, |_, _| 1.0);
        let analysis = analysed(records.clone());
        assert_eq!(shapes(&analysis), [(Shape::Alternation, ShiftState::Open)]);
        let (finding, field) = (&analysis.findings[0], &analysis.findings[0].coincides[0]);
        assert_eq!([&field.name, &field.before, &field.after], ["host", "new", "old"]);
        assert!(
            finding.title.starts_with("the whole suite (28 cells), alternating"),
            "{}",
            finding.title
        );
        assert_eq!(alarms(records).len(), 1);
    }
}

#[test]
fn long_stays_are_steps_only_until_the_pattern_shows() {
    for is_recorded in [true, false] {
        let mut records = two_runners(100, |night| night / 10 % 2 == 1, |_, _| 1.0);
        records.iter_mut().filter(|_| !is_recorded).for_each(|record| record.machine.host = None);
        let told = Vec::from_iter(alarms(records.clone()).into_iter().map(|(_, it)| it.shape));
        let steps = if is_recorded { 1 } else { 2 };
        assert_eq!(told, [vec![Shape::Step; steps], vec![Shape::Alternation]].concat());
        assert_eq!(analysed(records).findings[0].coincides.len(), usize::from(is_recorded));
    }
}

#[test]
fn accepted_modes_hide_neither_a_step_within_them_nor_a_stay_on_the_worse() {
    let (past, thresholds) = (history(two_runners(40, by_chance, |_, _| 1.0)), Thresholds::new());
    let accepted = watch::acknowledgements(&past, &analyse(&past, &thresholds, &[]), "known");
    let later = |records| analyse(&history(records), &thresholds, &accepted);
    assert!(open(&later(two_runners(70, by_chance, |_, _| 1.0))).is_empty());

    let step = |cell: &str, night| if cell == "gemm/f32/2" && night >= 50 { 1.08 } else { 1.0 };
    assert_eq!(open(&later(two_runners(58, by_chance, step))), ["n50"]);

    let stays = |night| night >= 50 || (night != 49 && by_chance(night));
    let analysis = later(two_runners(75, stays, |_, _| 1.0));
    assert_eq!((open(&analysis), analysis.findings[0].shape), (vec!["n50"], Shape::Step));
}

#[test]
fn a_faster_runner_that_joins_is_no_regression() {
    let records = two_runners(70, |night| night < 30 || by_chance(night), |_, _| 1.0);
    assert_eq!(shapes(&analysed(records.clone())), [(Shape::Alternation, ShiftState::Noted)]);
    assert_eq!(alarms(records).len(), 0);
}
