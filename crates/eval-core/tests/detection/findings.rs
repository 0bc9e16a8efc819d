use owlet_eval_core::{
    MoveKind, Record, Shape, ShiftState, Threshold, Thresholds, Trigger, analyse, watch,
};

use crate::{analysed, history, levels, noisy, open, run, runs, states, timed};

fn step() -> Vec<Record> {
    runs(&levels(&[(10.0, 20), (12.0, 12)]))
}

#[test]
fn changes_of_one_night_are_one_finding_with_its_range_and_toolchain() {
    let cells = [("a", 11.0), ("b", 13.0), ("faster", 9.0), ("steady", 10.0), ("gap", 12.0)];
    let values: Vec<_> = (0..)
        .zip(cells)
        .map(|(seed, (_, after))| noisy(levels(&[(10.0, 30), (after, 10)]), seed))
        .collect();
    let analysis = analysed((0..40).map(|night| {
        let present =
            cells.iter().zip(&values).filter(|((name, _), _)| *name != "gap" || night != 30);
        let mut record =
            run(night, present.map(|((name, _), values)| timed(name, values[night])).collect());
        record.toolchain.insert("rocm".into(), if night < 30 { "7.1" } else { "7.2" }.into());
        record
    }));
    let [finding] = analysis.findings.as_slice() else { panic!("{analysis:#?}") };
    assert_eq!(
        (finding.last_good.commit.as_deref(), finding.first_bad.commit.as_deref()),
        (Some("c29"), Some("c30"))
    );
    assert_eq!(finding.coincides[0].name, "rocm");
    assert_eq!(
        Vec::from_iter(finding.shifts.iter().map(|shift| &shift.key)),
        ["e::b", "e::gap", "e::a", "e::faster"]
    );
    assert_eq!((finding.shifts[3].kind, analysis.judged_series), (MoveKind::Improvement, 5));
}

#[test]
fn a_drift_of_many_series_is_one_finding() {
    let drift =
        |seed| noisy((0..70).map(|night| 10.0 + 0.15 * f64::from(night - 39).max(0.0)), seed);
    let values: Vec<_> = (0..20).map(drift).collect();
    let rows = |night: usize| {
        values
            .iter()
            .enumerate()
            .map(|(cell, values)| timed(&cell.to_string(), values[night]))
            .collect()
    };
    let analysis = analysed((0..70).map(|night| run(night, rows(night))));
    let [finding] = analysis.findings.as_slice() else { panic!("{:?}", states(&analysis)) };
    assert_eq!((finding.shape, finding.scope.cells, finding.is_open()), (Shape::Drift, 20, true));
}

#[test]
fn values_are_not_compared_across_conditions() {
    let changes: [fn(&mut Record, String); 3] = [
        |record, name| record.machine.device = Some(name),
        |record, name| record.machine.power_mode = Some(name),
        |record, name| drop(record.provenance.insert("measurement".into(), name)),
    ];
    for change in changes {
        let mut records = step();
        records
            .iter_mut()
            .enumerate()
            .for_each(|(night, record)| change(record, (night < 20).to_string()));
        assert_eq!(analysed(records.clone()).findings, []);
        assert_eq!(analysed(records.into_iter().take(25)).short_series, 1);
    }
}

#[test]
fn conditions_that_become_known_are_no_change() {
    let mut records = step();
    records[20..25].iter_mut().for_each(|record| record.machine.device = Some("MI300".into()));
    assert_eq!(open(&analysed(records)), ["n20"]);
}

#[test]
fn devices_that_take_turns_each_have_their_own_series() {
    let analysis = analysed((0..50).map(|night| {
        let value = if night % 2 == 1 {
            20.0
        } else if night < 30 {
            10.0
        } else {
            11.0
        };
        let mut record = run(night, vec![timed("a", value)]);
        record.machine.device = Some((night % 2).to_string());
        record
    }));
    assert_eq!((open(&analysis), analysis.findings[0].last_good.id.as_str()), (vec!["n30"], "n28"));
}

#[test]
fn manual_runs_do_not_count_and_attempts_count_once() {
    let changes: [fn(&mut Record); 2] = [
        |record| record.trigger = Trigger::Manual,
        |record| record.workflow_run = Some("77".into()),
    ];
    for change in changes {
        let mut records = step();
        records[20..].iter_mut().for_each(change);
        assert_eq!(analysed(records).findings, []);
    }
}

#[test]
fn thresholds_give_directions_and_exclusions_but_no_sizes() {
    let with = |change: fn(&mut Threshold)| {
        let mut threshold = Threshold::default();
        change(&mut threshold);
        let analysis =
            analyse(&history(step()), &Thresholds::from([("time".into(), threshold)]), &[]);
        analysis.findings.first().map(|finding| (finding.shifts[0].kind, finding.shifts[0].state))
    };
    assert_eq!(
        with(|threshold| threshold.pct = Some(50.0)),
        Some((MoveKind::Regression, ShiftState::Open))
    );
    assert_eq!(
        with(|threshold| threshold.higher_is_better = Some(true)),
        Some((MoveKind::Improvement, ShiftState::Noted))
    );
    assert_eq!(with(|threshold| threshold.neutral = true), None);
    assert_eq!(with(|threshold| threshold.derived = Some("cycles".into())), None);
}

#[test]
fn a_replay_raises_each_regression_once() {
    let history = history(runs(&levels(&[(10.0, 30), (12.0, 30), (15.0, 10)])));
    let alarms = watch::replay(&history, &Thresholds::new(), &[]);
    let alarms: Vec<_> = alarms
        .iter()
        .map(|raised| (raised.run.id.as_str(), raised.finding.first_bad.id.as_str()))
        .collect();
    assert_eq!(alarms, [("n32", "n30"), ("n62", "n60")]);
}

#[test]
fn a_new_host_coincides_unless_it_is_new_each_night() {
    let coincides = |host: fn(usize) -> usize| {
        let mut records = step();
        records
            .iter_mut()
            .enumerate()
            .for_each(|(night, record)| record.machine.host = Some(host(night).to_string()));
        Vec::from_iter(
            analysed(records).findings[0].coincides.iter().map(|change| change.name.clone()),
        )
    };
    assert_eq!(coincides(|night| night / 20), ["host"]);
    assert!(coincides(|night| night).is_empty());
}
