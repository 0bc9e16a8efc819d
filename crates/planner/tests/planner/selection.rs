use std::collections::HashMap;
use std::time::Duration;

use eval_model::plan::Plan;
use eval_model::{History, JobReport, Record};
use owlet_planner::PlanOptions;
use proptest::prelude::*;

use crate::{Scratch, assert_holds, ids, options, seeded, try_plan};

const MATRIX: &str = "entries:
  - {name: build, command: [x]}
  - {name: check, command: [x], needs: [build]}
  - {name: time, command: [x, '{{ cases }}'], cases_from: check, for_each: {seed: [1, 2]}}
  - {name: other, command: [x], for_each: {case: ['a[0]', '*']}}";

fn only(glob: &str) -> Result<Plan, String> {
    try_plan(MATRIX, |_, options| options.only = vec![glob.to_owned()])
}

fn with_set(matrix: &str, name: &str, value: &str) -> Result<Plan, String> {
    try_plan(matrix, |suite, _| drop(suite.set.insert(name.into(), value.into())))
}

#[test]
fn a_filter_brings_what_its_jobs_wait_for() {
    let plan = only("time/*=2").unwrap();
    assert_eq!(ids(&plan), ["build", "check", "time/seed=2"]);
    assert_eq!((plan.left_out.len(), plan.trial.len()), (3, 1));
    assert_eq!(ids(&only("oth*").unwrap()).len(), 2);
    for id in ["other/case=a[0]", "other/case=*"] {
        assert_eq!(ids(&only(id).unwrap()), [id]);
    }
    assert_holds(&only("biuld").unwrap_err(), "did you mean `build`?");
}

#[test]
fn an_override_replaces_a_parameter_and_makes_a_trial() {
    let plan = with_set(MATRIX, "seed", "9").unwrap();
    assert_eq!(ids(&plan)[2..4], ["time/seed=9", "other/case=a[0]"]);
    assert_holds(&plan.trial[0], "--set seed=9");
    assert_holds(&with_set(MATRIX, "sead", "9").unwrap_err(), "did you mean `seed`?");
}

#[test]
fn each_run_gets_fresh_seeds_and_knows_the_last_duration() {
    const ROTATING: &str = "entries: [{name: r, rotating: {count: 6000}, command: ['{{ first_seed }}+{{ seed_count }}']}]";
    let scratch = Scratch::new();
    let (suite, mut history, mut ranges) =
        (scratch.suite(ROTATING), History::default(), Vec::new());
    for time in [
        "2026-01-01T06:00:00Z",
        "2026-01-01T07:00:00Z",
        "2026-01-02T06:00:00Z",
        "2026-01-03T06:00:00Z",
    ] {
        let options = PlanOptions { now: time.parse().unwrap(), ..options() };
        let job = owlet_planner::plan(&suite, &options, &history).unwrap().jobs.remove(0);
        assert_eq!(job.expected, (!ranges.is_empty()).then_some(Duration::from_secs(4)));
        ranges.push(job.command[0].clone());
        let (mut record, mut report) =
            (Record::new("nightly", options.now, Vec::new()), JobReport::default());
        (report.entry, report.details, report.seconds) = (job.entry, job.details, 4.0);
        record.jobs.push(report);
        history.push(record);
    }
    assert_eq!(ranges, ["204540000+6000", "204546000+6000", "204552000+6000", "204560000+6000"]);
    assert_eq!(with_set(ROTATING, "first_seed", "5").unwrap().jobs[0].command, ["5+6000"]);
    assert_holds(&with_set(ROTATING, "first_seed", "x").unwrap_err(), "must be a whole number");
}

#[test]
fn shards_of_one_matrix_agree_across_machines_and_days() {
    let digest = |matrix: &str, work_dir: &str, second| {
        let plan = try_plan(matrix, |_, options| {
            (options.work_dir, options.shard) = (work_dir.into(), "1/2".parse().ok());
            options.now = eval_model::Timestamp::from_second(second).unwrap();
        });
        plan.unwrap().shard.unwrap().plan
    };
    let matrix =
        "entries:\n- {name: r, rotating: {count: 1}, command: ['{{ out }}', '{{ first_seed }}']}\n";
    assert_eq!(digest(matrix, "/a", 0), digest(&format!("# note\r\n{matrix}"), "/b", 1_000_000));
    assert_ne!(digest(matrix, "/a", 0), digest(&matrix.replace("['", "[other, '"), "/a", 0));
    assert!(
        ["0/2", "3/2", "1", "1/x"]
            .iter()
            .all(|text| text.parse::<owlet_planner::ShardChoice>().is_err())
    );
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn shards_hold_each_job_once_and_keep_linked_jobs_together(
        entries in proptest::collection::vec((1..4usize, 0..6usize, any::<prop::sample::Index>()), 1..8),
        count in 1..5u32,
    ) {
        let entry = |(position, (size, link, earlier)): (usize, &(usize, usize, prop::sample::Index))| {
            let link = match link {
                0 if position > 0 => format!("needs: [e{}]", earlier.index(position)),
                1 if position > 0 => format!("cases_from: e{}", earlier.index(position)),
                2 => "across: [{over: n}]".to_owned(),
                _ => String::new(),
            };
            format!("- {{name: e{position}, command: [x], for_each: {{n: {{from: 1, to: {size}}}}}, {link}}}\n")
        };
        let matrix = format!("entries:\n{}", entries.iter().enumerate().map(entry).collect::<String>());
        let whole = try_plan(&matrix, |_, _| ()).unwrap();
        let mut homes = HashMap::new();
        for index in 1..=count {
            let part = try_plan(&matrix, |_, options| options.shard = format!("{index}/{count}").parse().ok()).unwrap();
            prop_assert_eq!(part.jobs.len() + part.left_out.len(), whole.jobs.len());
            for id in ids(&part) {
                prop_assert_eq!(homes.insert(id, index), None);
            }
        }
        prop_assert_eq!(homes.len(), whole.jobs.len());
        for job in &whole.jobs {
            let own = job.forms.across.first().map(|_| &job.entry);
            let linked: Vec<_> = job.needs.iter().chain(&job.forms.cases_from).chain(own).collect();
            for other in whole.jobs.iter().filter(|other| linked.contains(&&other.entry)) {
                prop_assert_eq!(homes[&job.id()], homes[&other.id()]);
            }
        }
    }
}
