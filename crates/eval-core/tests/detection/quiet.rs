//! One cause is one finding: named by what its cells share, and told once.

use eval_model::open::Open;
use owlet_eval_core::{Finding, Record, Shape, ShiftState, Thresholds, analyse, watch};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::{alarms, analysed, grid, history, levels, noisy, open, runs, states, suite};

/// Sixty nights of the grid, in which the cells with `part` in their names rise from night 30 on.
fn step_of(part: &str, factor: f64) -> Vec<Record> {
    suite(&grid(), 60, |cell, night| if night >= 30 && cell.contains(part) { factor } else { 1.0 })
}

fn only_alarm(records: Vec<Record>) -> (usize, Finding) {
    let [alarm] = alarms(records).try_into().unwrap_or_else(|all: Vec<(_, Finding)>| {
        panic!("{:?}", Vec::from_iter(all.iter().map(|(night, it)| (night, &it.title))))
    });
    alarm
}

#[test]
fn a_step_of_the_whole_suite_is_told_once_and_names_the_host() {
    let mut records = step_of("", 1.06);
    for (night, record) in records.iter_mut().enumerate() {
        record.machine.host = Some((night / 30).to_string());
    }
    let (night, finding) = only_alarm(records.clone());
    assert!(night <= 33 && finding.shifts.len() == 28, "{night}: {}", finding.title);
    assert!(finding.title.starts_with("the whole suite (28 cells), +"), "{}", finding.title);
    assert!(finding.title.ends_with("on the night that `host` changed"), "{}", finding.title);
    assert_eq!(Vec::from_iter(analysed(records).findings.iter().map(|it| &it.id)), [&finding.id]);
}

#[test]
fn a_family_that_moves_by_three_percent_is_seen_together_and_named() {
    for (part, named) in [
        ("bf16", "all 14 `bf16` cells of `e`, +"),
        ("conv", "all 14 `conv` cells of `e`, +"),
        ("gemm/f32", "all 7 `gemm/f32*` cells of `e`, +"),
    ] {
        let (night, first) = only_alarm(step_of(part, 1.03));
        let title = analysed(step_of(part, 1.03)).findings.remove(0).title;
        assert!(title.starts_with(named), "{title}");
        assert!(night < 38 && first.shifts.len() >= 6, "{night}: {}", first.title);
    }
}

#[test]
fn a_parameter_names_cells_across_entries_and_a_device_is_named_among_several() {
    let cells = ["gemm", "conv", "norm", "scan"]
        .map(|op| ["true", "false"].map(|it| (format!("causal_mask={it}/{op}"), 0.5)));
    let rises =
        |cell: &str, night: usize| night >= 50 && night.is_multiple_of(2) && cell.contains("true");
    let mut records =
        suite(cells.as_flattened(), 80, |cell, night| if rises(cell, night) { 1.1 } else { 1.0 });
    for (night, record) in records.iter_mut().enumerate() {
        record.machine.device = Some(["MI300", "MI250"][night % 2].to_owned());
        record.rows.iter_mut().enumerate().for_each(|(n, row)| row.entry = format!("e{}", n / 2));
    }
    let title = only_alarm(records).1.title;
    assert!(title.starts_with("all 4 `causal_mask=true` cells on `MI300`, +"), "{title}");
}

#[test]
fn a_cell_that_moves_soon_after_its_suite_or_against_it_is_not_hidden() {
    let lone = |suite_factor: f64, from: usize| {
        analysed(suite(&grid(), 50, |cell, night| {
            let own = if cell == "gemm/f32/0" && night >= from { 1.3 } else { 1.0 };
            own * if night >= 30 { suite_factor } else { 1.0 }
        }))
    };
    assert_eq!(open(&lone(1.08, 34)), ["n34", "n30"]);
    let against = lone(0.92, 30);
    assert_eq!(
        (open(&against), &*against.findings[0].shifts[0].key),
        (vec!["n30"], "e::gemm/f32/0")
    );
}

#[test]
fn accepting_or_fixing_a_part_leaves_the_rest_open() {
    let (past, thresholds) = (history(step_of("bf16", 1.1)), Thresholds::new());
    let mut accepted = watch::acknowledgements(&past, &analyse(&past, &thresholds, &[]), "known");
    let last = accepted.pop().unwrap();
    assert_eq!(analyse(&past, &thresholds, &accepted).findings[0].scope.cell, Some(last.cell));

    let is_slow =
        |cell: &str, night| cell.contains("bf16") && (cell == "conv/bf16/0" || night < 42);
    let records = suite(
        &grid(),
        60,
        |cell, night| if night >= 30 && is_slow(cell, night) { 1.1 } else { 1.0 },
    );
    let finding = analysed(records.clone()).findings.remove(0);
    assert!(
        finding.is_open() && finding.scope.cell.as_deref() == Some("e::conv/bf16/0"),
        "{finding:?}"
    );
    assert_eq!(only_alarm(records).1.id, finding.id);
}

#[test]
fn the_steps_of_a_drift_are_one_finding_with_one_id() {
    let drift = |cell: &str, night: usize| {
        1.0 + if cell == "gemm/f32/1" {
            0.004 * night.saturating_sub(30).min(30) as f64
        } else {
            0.0
        }
    };
    let records = suite(&grid(), 80, drift);
    let (night, first) = only_alarm(records.clone());
    for nights in (night + 1..=80).step_by(4) {
        let findings = analysed(records[..nights].to_vec()).findings;
        assert_eq!(
            Vec::from_iter(findings.iter().map(|it| &it.id)),
            [&first.id],
            "{nights} nights"
        );
    }
    assert_eq!(analysed(records).findings[0].shape, Shape::Drift);
}

#[test]
fn a_creep_too_slow_for_any_few_nights_is_found() {
    let analysis = analysed(runs(&noisy((0..300).map(|night| 10.0 + 0.004 * f64::from(night)), 3)));
    let [finding] = &analysis.findings[..] else { panic!("{:?}", states(&analysis)) };
    assert!(finding.is_open() && finding.shape == Shape::Drift, "{finding:?}");
}

#[test]
fn the_larger_a_step_the_sooner_it_is_raised() {
    let waited = |factor| only_alarm(step_of("gemm/f32/2", factor)).0 - 30;
    let waits = [2.0, 1.06, 1.03].map(waited);
    assert!(waits[0] == 2 && waits.is_sorted_by(|a, b| a < b), "{waits:?}");
}

#[test]
fn a_young_series_and_one_earlier_spike_delay_no_large_step() {
    let is_open = |first: usize, nights, level: fn(usize) -> f64| {
        let records = suite(
            &grid(),
            nights,
            |cell, night| if cell == "gemm/f32/2" { level(night) } else { 1.0 },
        );
        open(&analysed(records)) == [format!("n{first}")]
    };
    assert!(is_open(9, 14, |night| if night >= 9 { 1.9 } else { 1.0 }));
    assert!(is_open(18, 22, |night| if night == 8 || night >= 18 { 1.4 } else { 1.0 }));
}

#[test]
fn spikes_and_a_few_lucky_nights_raise_nothing() {
    for excursion in [(30.0, 2), (8.0, 8)] {
        let values = noisy(levels(&[(10.0, 30), excursion, (10.0, 20)]), 2);
        assert_eq!(alarms(runs(&values)).len(), 0, "{excursion:?}");
    }
}

#[test]
fn a_regression_that_was_stored_without_an_id_joins_its_finding() {
    let mut past = history(step_of("bf16", 1.1));
    let mut analysis = analyse(&past, &Thresholds::new(), &[]);
    let regressions =
        watch::recall(&past, &Thresholds::new(), &[], &[], &mut analysis.findings).open;
    let stored = Open { regressions, ..Open::default() }.to_json();
    past.carried = Open::from_json(&stored.replace(r#""finding":"2026-01-31","#, "")).unwrap();
    assert!(past.carried.regressions.iter().all(|it| it.finding.is_empty()));
    assert_eq!(analyse(&past, &Thresholds::new(), &[]), analysis);
}

/// A few steps, each with its night, the part of the names that it hits, and its factor.
fn steps() -> impl Strategy<Value = Vec<(usize, &'static str, f64)>> {
    let part = prop::sample::select(vec!["", "gemm", "bf16", "conv/f32", "/3", "gemm/f32/1"]);
    let factor = prop::sample::select(vec![0.0, 0.5, 0.9, 1.04, 1.1, 2.0, -1.0, f64::NAN]);
    prop::collection::vec((0..36usize, part, factor), 0..6)
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(7), failure_persistence: None, cases: 16, ..Config::default() })]

    #[test]
    fn a_replay_sees_no_later_night_and_ids_are_unique(steps in steps(), cut in 10..36usize) {
        let records = suite(&grid(), 36, |cell, night| {
            steps.iter().filter(|it| night >= it.0 && cell.contains(it.1)).map(|it| it.2).product()
        });
        let mut whole = alarms(records.clone());
        whole.retain(|(night, _)| *night < cut);
        prop_assert_eq!(alarms(records[..cut].to_vec()), whole);
        // A replay carries its work from night to night, where a nightly run starts afresh.
        if let Some((night, first)) = alarms(records.clone()).first() {
            let afresh = analysed(records[..=*night].to_vec()).findings;
            prop_assert!(afresh.iter().any(|it| (&it.id, &it.title) == (&first.id, &first.title)));
        }

        let findings = analysed(records).findings;
        let ids = std::collections::HashSet::<&str>::from_iter(findings.iter().map(|it| &*it.id));
        prop_assert_eq!(ids.len(), findings.len());
        let mut open = findings.iter().flat_map(|it| &it.shifts).filter(|it| it.state == ShiftState::Open);
        prop_assert!(open.all(|shift| shift.after > shift.before));
    }
}
