//! Where each solution of the build stands.

use std::collections::BTreeMap;

use workloads::sweep::{Check, Coverage, Entry, Key, Outcome, Shape, Tally};

use super::state::{Night, Standing};
use super::verdict::Problem;
use crate::solution::Solution;

impl Night {
    /// `entries` are those that the night leaves.
    pub(super) fn coverage(&self, entries: &BTreeMap<Key, Entry>) -> Coverage {
        let mut coverage = Coverage {
            target: self.settings.device.target.clone(),
            build: self.settings.build.map(|it| format!("{it:012x}")).unwrap_or_default(),
            at: self.settings.now,
            parts: vec![self.settings.part],
            ran: self.outcomes.iter().flatten().flatten().count(),
            notes: self.library.notes.clone(),
            ..Coverage::default()
        };
        let mut by_type: BTreeMap<&str, Tally> = BTreeMap::new();
        let mut new = 0;
        for (key, places, old) in self.keys() {
            new += usize::from(old.is_none_or(|old| old.has_vanished));
            for place in places {
                let tally = by_type.entry(&self.library.solutions[place].kind.label).or_default();
                tally.add(&self.tally(place, &entries[&key], &mut coverage));
            }
        }
        coverage.by_type = by_type.into_iter().map(|(name, it)| (name.to_owned(), it)).collect();
        self.refusals.values().flatten().for_each(|reason| count(&mut coverage.refused, reason));

        let before = || self.memory.entries.iter().filter(|(_, entry)| !entry.has_vanished);
        let is_gone = |key: &Key| entries.get(key).is_none_or(|entry| entry.has_vanished);
        let vanished = || before().map(|(key, _)| *key).filter(is_gone);
        // A first sweep has nothing to compare with.
        if self.memory.generation > 0 {
            (coverage.remembered, coverage.new) = (before().count(), new);
            coverage.vanished = vanished().count();
            coverage.vanished_keys = vanished().take(Coverage::MOST_KEYS).collect();
        }
        coverage
    }

    /// Of one solution. Its problems, and why it is out of reach, go to `coverage`.
    fn tally(&self, place: usize, entry: &Entry, coverage: &mut Coverage) -> Tally {
        let (solution, mut tally) = (&self.library.solutions[place], Tally::default());
        let failure = entry.failure.as_deref();
        let reasons = &mut coverage.unreachable;
        match self.standings[place] {
            Standing::OtherDevice => {
                tally.unreachable = 1;
                count(&mut reasons.other_device, &solution.hardware.to_string());
            }
            _ if self.settings.known.excuses(solution.key, failure) => tally.known = 1,
            _ if failure.is_some() => tally.failing = 1,
            Standing::Unplanned => {
                tally.unreachable = 1;
                count(&mut reasons.unplanned, solution.obstacle().unwrap_or_default());
            }
            Standing::Runnable | Standing::Known => {
                tally = self.proofs(place, solution, entry, coverage);
            }
        }
        tally
    }

    fn proofs(
        &self,
        place: usize,
        solution: &Solution,
        entry: &Entry,
        coverage: &mut Coverage,
    ) -> Tally {
        let (mut tally, mut is_refused) = (Tally::default(), false);
        let mut is_in_build = self.outcomes[place][Problem::SHRUNK] == Some(Outcome::Passed);
        for shape in Shape::ALL.into_iter().filter(|&shape| solution.size(shape).is_some()) {
            let slot = shape as usize;
            // A key's check waits for all of its solutions, and this one may have run already.
            let (at, build) = (self.settings.now, self.settings.build.unwrap_or(0));
            let own = self.outcomes[place][slot].map(|outcome| Check {
                at,
                build,
                outcome,
                in_lap: true,
            });
            let check = own.or(entry.checks[slot]);
            let proof = check.filter(|check| check.outcome == Outcome::Passed);
            let is_current = proof.is_some_and(|proof| proof.build == build);
            coverage.planned[slot] += 1;
            coverage.proven[slot] += usize::from(is_current);
            is_in_build |= is_current;
            is_refused |= check.is_some_and(|check| check.outcome == Outcome::Refused);
            tally.oldest_proof = tally.oldest_proof.max(proof.map(|proof| proof.at));
        }
        if is_in_build {
            tally.proven_in_build = 1;
        } else if is_refused {
            (tally.unreachable, tally.oldest_proof) = (1, None);
            let reason = self.refusals.get(&place).and_then(|reasons| reasons.first());
            let reason = reason.map_or("when it last ran", String::as_str);
            count(&mut coverage.unreachable.refused, reason);
        } else if tally.oldest_proof.is_some() {
            tally.proven_earlier = 1;
        } else {
            tally.never_run = 1;
        }
        tally
    }
}

/// Reasons come from files and logs, so their number is bounded here.
fn count(reasons: &mut BTreeMap<String, usize>, reason: &str) {
    const MOST_REASONS: usize = 30;
    let has_room = reasons.len() < MOST_REASONS || reasons.contains_key(reason);
    let reason = if has_room { eval_model::words::clip(reason, 200) } else { "other".to_owned() };
    *reasons.entry(reason).or_default() += 1;
}
