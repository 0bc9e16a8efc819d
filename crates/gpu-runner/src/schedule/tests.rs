use std::collections::BTreeSet;
use std::time::Duration;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::order::makespan;
use super::*;

const EIGHT: Capacity = Capacity { gpus: 8, jobs: usize::MAX, cpu_jobs: 1 };

fn shared(gpus: usize) -> Claim {
    Claim { gpus, alone: false }
}

fn ranked_in_order(capacity: Capacity, claims: &[Claim]) -> Slots {
    let mut slots = Slots::new(capacity);
    claims.iter().enumerate().for_each(|(job, claim)| slots.add(job, *claim, job));
    slots
}

fn started(slots: &mut Slots) -> Vec<usize> {
    std::iter::from_fn(|| slots.take()).map(|start| start.job).collect()
}

/// The makespan of jobs, given as GPUs and milliseconds, over the least that any order could take.
fn over_lower_bound(jobs: &[(usize, u64)], durations_are_known: bool) -> f64 {
    let claims: Vec<_> = jobs.iter().map(|(gpus, _)| shared(*gpus)).collect();
    let times: Vec<_> = jobs.iter().map(|(_, millis)| Duration::from_millis(*millis)).collect();
    let expected: Vec<_> = times.iter().map(|time| durations_are_known.then_some(*time)).collect();
    let taken = makespan(&claims, &times, &start_order(&claims, &expected, EIGHT), EIGHT);
    let area: u64 = jobs.iter().map(|(gpus, millis)| *gpus as u64 * millis).sum();
    let longest = jobs.iter().map(|(_, millis)| *millis).max().unwrap();
    taken.as_millis() as f64 / (area as f64 / 8.0).max(longest as f64)
}

fn mixed_jobs() -> impl Strategy<Value = Vec<(usize, u64)>> {
    vec((prop::sample::select(vec![1, 2, 4, 8]), 100..2000u64), 32..80)
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(6), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn every_job_runs_once_and_no_device_is_shared(
        wishes in vec((0..=8usize, prop::bool::weighted(0.1), prop::option::of(0..100u64)), 0..40),
        capacity in (0..=8usize, 1..12usize, 1..3usize).prop_map(|(gpus, jobs, cpu_jobs)| Capacity { gpus, jobs, cpu_jobs }),
        endings in vec(any::<prop::sample::Index>(), 40),
    ) {
        let claims: Vec<_> = wishes.iter().map(|&(gpus, alone, _)| Claim { gpus: gpus.min(capacity.gpus), alone }).collect();
        let expected: Vec<_> = wishes.iter().map(|wish| wish.2.map(Duration::from_secs)).collect();
        let mut slots = Slots::new(capacity);
        for (job, rank) in start_order(&claims, &expected, capacity).into_iter().enumerate() {
            slots.add(job, claims[job], rank);
        }
        let (mut running, mut ran) = (Vec::<Start>::new(), Vec::new());
        for ending in endings {
            running.extend(std::iter::from_fn(|| slots.take()));
            let devices: Vec<_> = running.iter().flat_map(|start| &start.devices).collect();
            prop_assert_eq!(devices.iter().collect::<BTreeSet<_>>().len(), devices.len());
            prop_assert!(devices.iter().all(|device| **device < capacity.gpus));
            prop_assert!(running.iter().all(|start| start.devices.len() == claims[start.job].gpus));
            prop_assert!(running.len() <= capacity.jobs);
            prop_assert!(running.len() == 1 || running.iter().all(|start| !claims[start.job].alone));
            prop_assert!(running.iter().filter(|start| start.devices.is_empty()).count() <= capacity.cpu_jobs);
            if !running.is_empty() {
                let job = running.swap_remove(ending.index(running.len())).job;
                slots.release(job);
                ran.push(job);
            }
        }
        ran.sort_unstable();
        prop_assert_eq!(ran, (0..claims.len()).collect::<Vec<_>>());
    }

    #[test]
    fn equal_jobs_take_the_ideal_time(rounds in 4..20usize, gpus in prop::sample::select(vec![1, 2, 4, 8])) {
        prop_assert_eq!(over_lower_bound(&vec![(gpus, 500); rounds * 8], false), 1.0);
    }

    #[test]
    fn mixed_jobs_stay_near_the_lower_bound_with_no_history(jobs in mixed_jobs()) {
        prop_assert!(over_lower_bound(&jobs, false) <= 1.25);
    }

    #[test]
    fn history_brings_them_nearer(jobs in mixed_jobs()) {
        prop_assert!(over_lower_bound(&jobs, true) <= 1.1);
    }
}

#[test]
fn long_jobs_start_first_and_so_do_unknown_ones() {
    let expected =
        [Some(1), Some(9), None, Some(5)].map(|seconds| seconds.map(Duration::from_secs));
    assert_eq!(
        start_order(&[shared(1); 4], &expected, Capacity { gpus: 2, ..EIGHT }),
        [3, 0, 1, 2]
    );
}

#[test]
fn a_very_long_narrow_job_is_not_left_to_the_end() {
    let jobs = [vec![(2, 1000); 30], vec![(1, 10_000)]].concat();
    assert!(over_lower_bound(&jobs, true) <= 1.05);
}

#[test]
fn jobs_that_run_alone_keep_the_matrixs_order() {
    let expected = [1, 9, 5].map(|seconds| Some(Duration::from_secs(seconds)));
    assert_eq!(start_order(&[Claim { gpus: 8, alone: true }; 3], &expected, EIGHT), [0, 1, 2]);
}

#[test]
fn narrow_jobs_do_not_starve_a_wide_one() {
    let mut slots = ranked_in_order(EIGHT, &[1, 1, 8, 1, 1].map(shared));
    assert_eq!(started(&mut slots), [0, 1]);
    slots.release(0);
    assert_eq!(slots.take(), None);
    slots.release(1);
    assert_eq!(started(&mut slots), [2]);
}

#[test]
fn narrow_jobs_fill_devices_that_a_waiting_job_cannot_use() {
    let mut slots = ranked_in_order(EIGHT, &[3, 3, 3, 1, 1, 1, 0].map(shared));
    assert_eq!(started(&mut slots), [0, 1, 3, 4, 6]);
    slots.release(1);
    assert_eq!(started(&mut slots), [2]);
}

#[test]
fn a_job_gets_neighbouring_devices_where_it_can() {
    let mut slots = ranked_in_order(EIGHT, &[1, 4, 2].map(shared));
    let devices: Vec<_> = std::iter::from_fn(|| slots.take()).map(|start| start.devices).collect();
    assert_eq!(devices, [vec![0], vec![4, 5, 6, 7], vec![2, 3]]);
}
