//! In which order jobs start.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::time::Duration;

use super::slots::{Capacity, Claim, Slots};

type Weight = fn(usize, Duration) -> (u128, u128);

/// The heaviest starts first.
const LONGEST: Weight = |gpus, time| (time.as_millis(), gpus as u128);
const LARGEST: Weight = |gpus, time| (gpus as u128 * time.as_millis(), time.as_millis());
const WIDEST: Weight = |gpus, time| (gpus as u128, time.as_millis());

/// Each job's rank.
///
/// Jobs that run alone come first, in their given order, because the machine starts empty. With no
/// known duration the widest follow, which leaves no gap. Otherwise three orders are played
/// through, and the quickest wins.
pub(crate) fn start_order(
    claims: &[Claim],
    expected: &[Option<Duration>],
    capacity: Capacity,
) -> Vec<usize> {
    let Some(longest) = expected.iter().flatten().max() else {
        return ranks(claims, &vec![Duration::ZERO; claims.len()], WIDEST);
    };
    // A new job may be a long one, and starting a short one early costs little.
    let times: Vec<Duration> = expected.iter().map(|time| time.unwrap_or(*longest)).collect();
    let orders = [LONGEST, LARGEST, WIDEST].map(|weight| ranks(claims, &times, weight));
    let quickest = orders.into_iter().min_by_key(|ranks| makespan(claims, &times, ranks, capacity));
    quickest.unwrap_or_default()
}

fn ranks(claims: &[Claim], times: &[Duration], weight: Weight) -> Vec<usize> {
    let mut jobs: Vec<usize> = (0..claims.len()).collect();
    jobs.sort_by_key(|&job| {
        (!claims[job].alone).then(|| Reverse(weight(claims[job].gpus, times[job])))
    });
    let mut ranks = vec![0; jobs.len()];
    for (rank, job) in jobs.into_iter().enumerate() {
        ranks[job] = rank;
    }
    ranks
}

/// How long the jobs would take in all. Those that do not fit the machine are left out.
pub(super) fn makespan(
    claims: &[Claim],
    times: &[Duration],
    ranks: &[usize],
    capacity: Capacity,
) -> Duration {
    let mut slots = Slots::new(capacity);
    for (job, claim) in claims.iter().enumerate().filter(|(_, claim)| claim.gpus <= capacity.gpus) {
        slots.add(job, *claim, ranks[job]);
    }
    let (mut now, mut ends) = (Duration::ZERO, BinaryHeap::new());
    loop {
        while let Some(start) = slots.take() {
            ends.push(Reverse((now.saturating_add(times[start.job]), start.job)));
        }
        let Some(Reverse((end, job))) = ends.pop() else { return now };
        now = end;
        slots.release(job);
    }
}
