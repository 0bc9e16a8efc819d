//! What is open outlives its runs, through the stored form.

use std::collections::VecDeque;

use eval_model::open::Open;
use eval_model::suite::Suite;
use owlet_eval_core::state::{Health, SuiteState};
use owlet_eval_core::{FailureKind, Metric, Record, Row, Verdict, watch};

use crate::{history, levels, noisy, open, run, time, timed};

/// A branch that keeps the newest few runs.
struct Branch {
    suite: Suite,
    room: usize,
    nights: usize,
    records: VecDeque<Record>,
    stored: String,
}

impl Branch {
    fn keeping(room: usize) -> Self {
        let stored = Open::default().to_json();
        Self { suite: Suite::named("nightly"), room, nights: 0, records: VecDeque::new(), stored }
    }

    /// With the regression of `e::a` since `n20` open, and none of its good runs left.
    fn regressed() -> Self {
        let mut branch = Self::keeping(16);
        for value in noisy(levels(&[(10.0, 20), (12.0, 30)]), 3) {
            let is_due = branch.nights >= 25;
            let state = branch.night(vec![timed("a", value)]);
            assert!(!is_due || open(&state.analysis) == ["n20"], "after {} nights", branch.nights);
        }
        branch
    }

    fn night(&mut self, rows: Vec<Row>) -> SuiteState {
        self.add(run(self.nights, rows))
    }

    fn add(&mut self, record: Record) -> SuiteState {
        self.records.push_back(record);
        let mut past = history(self.records.clone());
        past.carried = Open::from_json(&self.stored).unwrap();
        let state = SuiteState::of(&past, &self.suite, time(self.nights));
        self.stored = state.open.to_json();
        self.records.drain(..self.records.len().saturating_sub(self.room));
        self.nights += 1;
        state
    }

    fn nights(&mut self, count: usize, rows: &[Row]) -> Vec<Health> {
        let mut healths: Vec<_> = (0..count).map(|_| self.night(rows.to_vec()).health).collect();
        healths.dedup();
        healths
    }
}

fn row(cell: &str, verdict: Verdict) -> Row {
    Row::new("e", Some(cell.to_owned()), verdict)
}

fn out_of_bounds(cell: &str) -> Row {
    let mut row = row(cell, Verdict::Pass);
    row.fail(FailureKind::Bound, "wrong checksum");
    row
}

#[test]
fn a_pruned_regression_ends_with_three_nights_back_and_not_with_a_dip() {
    let mut branch = Branch::regressed();
    assert_eq!(branch.nights(2, &[timed("a", 10.0)]), [Health::Regressed]);
    assert_eq!(branch.nights(30, &[timed("a", 12.0)]), [Health::Regressed]);
    assert_eq!(branch.nights(3, &[timed("a", 10.0)]), [Health::Regressed, Health::Passing]);
    assert!(Open::from_json(&branch.stored).unwrap().is_empty());
}

#[test]
fn a_pruned_regression_can_be_acknowledged() {
    let mut branch = Branch::regressed();
    let analysis = branch.night(vec![timed("a", 12.0)]).analysis;
    branch.suite.acknowledged =
        watch::acknowledgements(&history(branch.records.clone()), &analysis, "known");
    assert_eq!(branch.nights(20, &[timed("a", 12.0)]), [Health::Passing]);
}

#[test]
fn another_unit_no_value_or_a_short_absence_is_no_fix() {
    let mut in_cycles = timed("a", 1.0);
    in_cycles.metrics["time"] = Metric::new(1.0).with_unit("cycles");
    for hiding in [in_cycles, row("a", Verdict::Pass), row("a", Verdict::Skip)] {
        assert_eq!(
            Branch::regressed().nights(20, &[hiding, row("b", Verdict::Pass)]),
            [Health::Regressed]
        );
    }
    let mut branch = Branch::regressed();
    assert_eq!(branch.nights(2, &[row("b", Verdict::Pass)]), [Health::Passing]);
    assert_eq!(branch.nights(1, &[timed("a", 12.0)]), [Health::Regressed]);
}

#[test]
fn a_failure_outlives_its_run_until_its_cell_meets_a_baseline() {
    let mut branch = Branch::keeping(2);
    branch.night(vec![out_of_bounds("a")]);
    assert_eq!(
        branch.nights(5, &[row("a", Verdict::Record), row("b", Verdict::Pass)]),
        [Health::Failing]
    );
    assert_eq!(
        branch.nights(5, &[row("b", Verdict::Record)]),
        [Health::Failing],
        "gone with every baseline"
    );
    let skipped = branch.night(vec![
        Row::new("e", None, Verdict::Skip),
        Row::new("f", Some("x".into()), Verdict::Pass),
    ]);
    assert_eq!((skipped.health, &*skipped.standing[0].run.id), (Health::Partial, "n0"));
    assert_eq!(skipped.standing[0].row.reasons, ["wrong checksum"]);
    assert_eq!(branch.nights(1, &[row("a", Verdict::Pass)]), [Health::Passing]);
}

#[test]
fn a_re_run_of_older_code_clears_nothing() {
    let mut branch = Branch::keeping(10);
    let healths =
        [("7", Verdict::Pass), ("8", Verdict::Fail), ("7", Verdict::Pass), ("8", Verdict::Pass)];
    let healths = healths.map(|(workflow_run, verdict)| {
        let mut record = run(branch.nights, vec![row("a", verdict)]);
        record.workflow_run = Some(workflow_run.to_owned());
        branch.add(record).health
    });
    assert_eq!(healths, [Health::Passing, Health::Failing, Health::Failing, Health::Passing]);
}

#[test]
fn a_regression_follows_a_cell_that_a_new_release_names_differently() {
    let mut branch = Branch::regressed();
    for value in noisy(levels(&[(12.0, 20)]), 4) {
        let mut row = timed("suite/a", value);
        row.formerly.push("a".to_owned());
        let state = branch.night(vec![row]);
        assert_eq!(open(&state.analysis), ["n20"]);
        assert_eq!((state.changed.gained, state.changed.lost), (vec![], vec![]));
        assert_eq!(state.open.regressions[0].key, "e::suite/a");
    }
}

#[test]
fn a_regression_waits_for_a_cell_that_is_away_for_longer_than_runs_are_kept() {
    let mut branch = Branch::regressed();
    assert_eq!(branch.nights(20, &[row("b", Verdict::Pass)]), [Health::Passing]);
    assert_eq!(branch.nights(4, &[timed("a", 12.0)]), [Health::Regressed]);
}

#[test]
fn the_short_time_of_a_known_failure_is_no_recovery() {
    let mut known = timed("a", 0.1);
    known.outcome = Some(owlet_eval_core::Outcome::Failed);
    assert_eq!(Branch::regressed().nights(6, &[known]), [Health::Regressed]);
}

#[test]
fn a_state_holds_for_its_history_when_pruned_but_not_when_it_gains_a_run() {
    let runs = |nights: &[usize]| history(nights.iter().map(|&n| run(n, vec![timed("a", 1.0)])));
    let state = SuiteState::of(&runs(&[1, 2, 3]), &Suite::named("nightly"), time(3));
    let holds = [&[1, 2, 3][..], &[2, 3], &[0, 1, 2, 3], &[2, 3, 4], &[1, 2]]
        .map(|nights| state.holds_for(&runs(nights)));
    assert_eq!(holds, [true, true, false, false, false]);
}

#[test]
fn a_drift_whose_start_has_left_the_window_is_not_ended_by_half_a_fix() {
    let mut branch = Branch::keeping(80);
    let level = |night: usize| 10.0 + (night.clamp(20, 70) - 20) as f64 / 25.0;
    for value in noisy((0..170).map(level), 3) {
        branch.night(vec![timed("a", value)]);
    }
    let stored = Open::from_json(&branch.stored).unwrap().regressions;
    assert!(stored.len() == 1 && stored[0].before < 10.2, "{stored:?}");
    assert_eq!(branch.nights(10, &[timed("a", 11.0)]), [Health::Regressed]);
    assert_eq!(branch.nights(5, &[timed("a", 10.0)]), [Health::Regressed, Health::Passing]);
}
