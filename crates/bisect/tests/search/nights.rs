//! Whole nights of 50 cells: a month of good ones, and then one that is investigated.

#![expect(clippy::print_stdout, reason = "the manual quotes these figures")]

use eval_core::state::{SuiteState, leads};
use eval_model::suite::Suite;
use eval_model::{History, Record, Timestamp};
use owlet_bisect::investigate;

use crate::machine::{Code, Machine};
use crate::made::Made;

/// The state after commit 16's night, and how many runs its investigation took.
async fn night(
    made: &Made,
    seed: u64,
    code: impl Fn(usize, &str) -> Code,
    load: f64,
) -> (SuiteState, usize) {
    let keys: Vec<_> = (0..50).map(|cell| format!("e::{cell}")).collect();
    let (mut history, suite) = (History::default(), Suite::named("s"));
    let mut add = |night: i64, rows, commit: &String| {
        let mut record = Record::new("s", Timestamp::from_second(night * 86_400).unwrap(), rows);
        record.commit = Some(commit.clone());
        history.push(record);
    };
    let (good, bad) = (made.id("main~16").await, made.id("main").await);
    for night in 0..30 {
        add(
            night,
            Machine::new(seed * 100 + night as u64, &code).run(0, keys.iter()).unwrap(),
            &good,
        );
    }
    let mut tonight = Machine::new(seed * 100 + 30, |commit, key: &str| match code(commit, key) {
        Code::Takes(time) => Code::Takes(time * load),
        other => other,
    });
    add(30, tonight.run(16, keys.iter()).unwrap(), &bad);
    let state = |history: &History| SuiteState::of(history, &suite, Timestamp::UNIX_EPOCH);
    let leads = leads(&history, &state(&history).analysis, &suite.thresholds);
    history.note(&investigate(&made.open().await, &mut tonight, leads, &[]).await);
    (state(&history), tonight.runs - 1)
}

async fn culprits_named(seeds: std::ops::Range<u64>) -> usize {
    let (made, mut right, mut all_runs) = (Made::of(17).await, 0, Vec::new());
    for seed in seeds {
        let culprit = 1 + seed as usize * 7 % 16;
        let code = |commit, key: &str| {
            Code::Takes(if commit >= culprit && key == "e::7" { 1.2 } else { 1.0 })
        };
        let (state, runs) = night(&made, seed, code, 1.0).await;
        let named: Vec<_> = state.open_findings().filter_map(|it| it.culprit.clone()).collect();
        let truth = made.id(&format!("main~{}", 16 - culprit)).await;
        assert!(named.iter().all(|commit| *commit == truth), "seed {seed}");
        right += named.len();
        all_runs.push(runs);
    }
    all_runs.sort();
    println!("{right} named, in a median of {} runs", all_runs[all_runs.len() / 2]);
    right
}

/// How many of the nights were put down to the machine.
async fn slow_machines(seeds: std::ops::Range<u64>) -> usize {
    let (made, mut told) = (Made::of(17).await, 0);
    for seed in seeds {
        let (state, _) = night(&made, seed, |_, _| Code::Takes(1.0), 1.2).await;
        assert!(state.investigated.iter().all(|it| !it.blames_the_code()), "seed {seed}");
        told += usize::from(
            state
                .investigated
                .iter()
                .any(|it| it.cause == eval_model::investigation::Cause::Machine),
        );
    }
    println!("{told} were put down to the machine");
    told
}

#[tokio::test]
async fn a_slowdown_is_named_on_its_first_night_and_a_slow_machine_is_not() {
    assert_eq!(culprits_named(0..2).await, 2);
    assert!(slow_machines(0..2).await > 0);
}

#[tokio::test]
#[ignore = "200 trials are slow"]
async fn nineteen_nights_in_twenty_name_the_culprit_and_none_blames_a_slow_machine_on_the_code() {
    assert!(culprits_named(100..200).await >= 95);
    assert!(slow_machines(100..200).await >= 80);
}
