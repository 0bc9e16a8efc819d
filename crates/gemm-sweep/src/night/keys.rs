//! What tonight's verdicts make of each key's entry in the memory.

use std::collections::BTreeMap;
use std::ops::Range;

use workloads::sweep::{Check, Entry, Failure, Key, Outcome, Size};

use super::state::{Night, Standing};
use super::verdict::{Fault, Problem};

/// How far the night has got.
#[derive(Clone, Copy)]
struct Lap {
    /// Every problem that had not had its turn has had it now.
    has_ended: bool,
    /// So has every other, which ends the next lap too.
    has_ended_twice: bool,
}

impl Night {
    /// Those of the build, and the failures that vanished from it.
    pub(super) fn entries(&self) -> BTreeMap<Key, Entry> {
        let (lap, blank) = (self.lap(), Entry::default());
        let current = self.keys().map(|(key, places, old)| {
            let old = old.unwrap_or(&blank);
            let checks = std::array::from_fn(|slot| self.check(places.clone(), slot, old, lap));
            let failure = self.failure(places, old.failure.as_deref()).map(Box::new);
            (key, Entry { checks, failure, has_vanished: false })
        });
        let mut entries: BTreeMap<_, _> = current.collect();
        for (key, failure) in self.memory.failures() {
            if !self.settings.known.excuses(key, Some(failure)) {
                entries.entry(key).or_insert_with(|| Entry {
                    failure: Some(failure.clone().into()),
                    has_vanished: true,
                    ..Entry::default()
                });
            }
        }
        entries
    }

    /// A key's outcome in one slot: a failure of any of its solutions, or else the worst of all.
    /// The outer none is for a slot without problems.
    fn outcome(&self, places: Range<usize>, slot: usize, old: &Entry) -> Option<Option<Outcome>> {
        let problems = places.filter_map(|it| self.problem(it, slot, old.failure.as_deref()));
        problems.map(|problem| self.outcomes[problem.solution][slot]).reduce(|a, b| {
            let has_failed = a.max(b) == Some(Outcome::Failed);
            a.max(b).filter(|_| has_failed || a.min(b).is_some())
        })
    }

    /// A failing key has no part in it, since its other shapes are left out.
    fn lap(&self) -> Lap {
        let (mut lap, blank) = (Lap { has_ended: true, has_ended_twice: true }, Entry::default());
        for (_, places, old) in self.keys() {
            let old = old.unwrap_or(&blank);
            if old.failure.is_some() || self.faults_of(places.clone()).next().is_some() {
                continue;
            }
            for (slot, check) in old.checks.iter().enumerate() {
                if self.outcome(places.clone(), slot, old) == Some(None) {
                    lap.has_ended &= check.is_some_and(|check| check.in_lap);
                    lap.has_ended_twice = false;
                }
            }
        }
        lap
    }

    fn check(&self, places: Range<usize>, slot: usize, old: &Entry, lap: Lap) -> Option<Check> {
        let (earlier, outcome) = (old.checks[slot], self.outcome(places, slot, old).flatten());
        let had_turn = earlier.is_some_and(|check| check.in_lap);
        let in_lap = match lap.has_ended {
            true => had_turn && outcome.is_some() && !lap.has_ended_twice,
            false => had_turn || outcome.is_some(),
        };
        let (at, build) = (self.settings.now, self.settings.build.unwrap_or(0));
        let fresh = outcome.map(|outcome| Check { at, build, outcome, in_lap });
        fresh.or(earlier.map(|check| Check { in_lap, ..check }))
    }

    pub(super) fn faults_of(
        &self,
        places: Range<usize>,
    ) -> impl Iterator<Item = &(Problem, Fault)> {
        places.filter_map(|place| self.faults.get(&place)).flatten()
    }

    /// Tonight's failure that speaks for a key: one that is not excused, and then the smallest.
    pub(super) fn worst_fault(&self, places: Range<usize>) -> Option<(&Problem, &Fault, Size)> {
        let sized =
            self.faults_of(places).map(|(it, fault)| (it, fault, fault.shrunk.unwrap_or(it.size)));
        sized.min_by_key(|(_, fault, size)| {
            (self.settings.known.has_group(&fault.group), size.volume())
        })
    }

    fn failure(&self, places: Range<usize>, old: Option<&Failure>) -> Option<Failure> {
        let left = old.and_then(|old| self.still_owed(places.clone(), old));
        let Some((problem, fault, size)) = self.worst_fault(places.clone()) else { return left };
        let mut failed = [false; Problem::SLOTS];
        self.faults_of(places.clone()).for_each(|(problem, _)| failed[problem.slot()] = true);
        let owed = left.as_ref().map(|left| self.owed(places, left)).unwrap_or_default();
        let has_untried = (0..Problem::SLOTS).any(|slot| owed[slot] && !failed[slot]);
        // An excused failure of one problem must not cover up another's.
        if has_untried && self.settings.known.has_group(&fault.group) {
            return left;
        }
        let is_shrunk = problem.shape.is_none() || size != problem.size;
        Some(Failure {
            group: fault.group.clone(),
            since: old.map_or(self.settings.now, |old| old.since),
            last_failed: self.settings.now,
            shapes: std::array::from_fn(|slot| owed[slot] || failed[slot]),
            shrunk: is_shrunk.then_some(size).or(left.and_then(|left| left.shrunk)),
            generation: None,
        })
    }

    /// An earlier failure, less the problems that passed tonight on all of its key's solutions.
    fn still_owed(&self, places: Range<usize>, old: &Failure) -> Option<Failure> {
        if places.clone().any(|place| self.standings[place] != Standing::Runnable) {
            return Some(old.clone());
        }
        let entry = Entry { failure: Some(old.clone().into()), ..Entry::default() };
        let mut owed = self.owed(places.clone(), old);
        for (slot, is_owed) in owed.iter_mut().enumerate() {
            *is_owed &= self.outcome(places.clone(), slot, &entry) != Some(Some(Outcome::Passed));
        }
        let [edge, tile, least, shrunk] = owed;
        let (shapes, shrunk) = ([edge, tile, least], old.shrunk.filter(|_| shrunk));
        owed.contains(&true).then(|| Failure { shapes, shrunk, ..old.clone() })
    }
}
