//! The riskiest problems first, in batches.

use std::collections::BTreeMap;

use workloads::sweep::Entry;

use super::state::Night;
use super::verdict::Problem;

/// The most problems that one process is given.
pub const BATCH: usize = 32;

/// Most urgent first. A lap gives every problem one turn, over as many nights as it takes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Urgency {
    /// The shrunk size goes before the shapes, as it is the quickest to fail again.
    Failure {
        last_failed: i64,
        slot_after_shrunk: usize,
    },
    New,
    Lap {
        is_next: bool,
        slot: usize,
        checked: Option<i64>,
    },
}

impl Night {
    /// All that there is to run, in order.
    pub fn batches(&self) -> Vec<Vec<Problem>> {
        let mut tiers: BTreeMap<Urgency, BTreeMap<usize, Vec<Problem>>> = BTreeMap::new();
        for (key, places, entry) in self.keys() {
            let failure = entry.and_then(|entry| entry.failure.as_deref());
            let owed =
                failure.map(|failure| self.owed(places.clone(), failure)).unwrap_or_default();
            let pressing = failure.filter(|_| !self.settings.known.excuses(key, failure));
            for (slot, is_owed) in owed.into_iter().enumerate() {
                let urgency = match pressing.filter(|_| is_owed) {
                    Some(failure) => Urgency::Failure {
                        last_failed: failure.last_failed,
                        slot_after_shrunk: (slot + 1) % Problem::SLOTS,
                    },
                    None => in_turn(entry, slot),
                };
                for problem in places.clone().filter_map(|it| self.problem(it, slot, failure)) {
                    let shard = self.library.solutions[problem.solution].shard;
                    tiers.entry(urgency).or_default().entry(shard).or_default().push(problem);
                }
            }
        }
        tiers.into_values().flat_map(|by_shard| self.interleaved(by_shard)).collect()
    }

    /// Shards take turns, so that a short budget reaches every problem type.
    fn interleaved(&self, by_shard: BTreeMap<usize, Vec<Problem>>) -> Vec<Vec<Problem>> {
        let of_shards = by_shard.into_values().map(|problems| self.dealt(problems));
        let mut batches: Vec<_> = of_shards.flat_map(|it| it.into_iter().enumerate()).collect();
        batches.sort_by_key(|(turn, _)| *turn);
        batches.into_iter().map(|(_, batch)| batch).collect()
    }

    /// No kernel comes twice in a batch, so that each dispatch and each race is one problem's.
    fn dealt(&self, mut problems: Vec<Problem>) -> Vec<Vec<Problem>> {
        let kernel = |problem: &Problem| self.library.solutions[problem.solution].kernel;
        problems.sort_by_key(kernel);
        let sharing = problems.chunk_by(|a, b| kernel(a) == kernel(b)).map(<[_]>::len);
        let count = sharing.max().unwrap_or(0).max(problems.len().div_ceil(BATCH));
        (0..count).map(|batch| problems[batch..].iter().step_by(count).copied().collect()).collect()
    }
}

/// The shrunk size of an excused failure goes with its edge.
fn in_turn(entry: Option<&Entry>, slot: usize) -> Urgency {
    let slot = slot % Problem::SHRUNK;
    match entry.map(|entry| entry.checks[slot]) {
        None if slot == 0 => Urgency::New,
        None | Some(None) => Urgency::Lap { is_next: false, slot, checked: None },
        Some(Some(check)) => Urgency::Lap { is_next: check.in_lap, slot, checked: Some(check.at) },
    }
}
