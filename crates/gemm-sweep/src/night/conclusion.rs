//! All that a night has to say, at any moment of it.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use workloads::sweep::{Coverage, Entry, Example, Failure, Group, Key, Memory, Outcome, Size};

use super::state::Night;
use super::verdict::{Fault, Problem};

pub struct Conclusion {
    /// This part's keys, with the generation that the night began from.
    pub memory: Memory,
    pub coverage: Coverage,
    /// By name. None of them is excused.
    pub groups: BTreeMap<String, OpenGroup>,
    /// The groups whose last failures passed tonight.
    pub closed: BTreeSet<String>,
    /// By the short name of each shard that had a problem run.
    pub shards: BTreeMap<String, ShardTally>,
}

#[derive(Default)]
pub struct OpenGroup {
    pub group: Group,
    /// That of its example, if that failed tonight.
    pub fault: Option<Fault>,
}

/// Tonight's problems. Failures that are excused are not counted.
#[derive(Debug, Clone, Copy, Default)]
pub struct ShardTally {
    pub passed: usize,
    pub refused: usize,
    pub failed: usize,
}

impl Night {
    pub fn conclude(&self) -> Conclusion {
        let entries = self.entries();
        let groups = self.groups(&entries);
        let mut causes = self.memory.causes.clone();
        causes.extend(groups.iter().map(|(name, open)| (name.clone(), open.group.cause.clone())));
        let has_passed = |key: &Key| entries.get(key).is_some_and(|entry| entry.failure.is_none());
        let passed = self.memory.failures().filter(|(key, _)| has_passed(key));
        let closed = passed.map(|(_, it)| it.group.clone()).filter(|it| !groups.contains_key(it));
        Conclusion {
            closed: closed.collect(),
            coverage: self.coverage(&entries),
            shards: self.shards(),
            groups,
            memory: Memory { generation: self.memory.generation, entries, causes },
        }
    }

    fn groups(&self, entries: &BTreeMap<Key, Entry>) -> BTreeMap<String, OpenGroup> {
        let mut groups: BTreeMap<String, OpenGroup> = BTreeMap::new();
        for (&key, entry) in entries {
            let failure = entry.failure.as_deref();
            let Some(failure) = failure.filter(|_| !self.settings.known.excuses(key, failure))
            else {
                continue;
            };
            let open = groups.entry(failure.group.clone()).or_insert_with(|| {
                let cause =
                    self.memory.causes.get(&failure.group).unwrap_or(&failure.group).clone();
                let group = Group { cause, since: failure.since, ..Group::default() };
                OpenGroup { group, fault: None }
            });
            let places = self.library.places_of(key);
            let fault = self.fault_as(places.clone(), failure).map(|(_, fault, _)| fault);
            let example = self.example(places, failure);
            let group = &mut open.group;
            group.since = group.since.min(failure.since);
            *match fault {
                Some(_) => &mut group.failed,
                None if entry.has_vanished => &mut group.vanished,
                None => &mut group.untried,
            } += 1;
            if group.keys.len() < Group::MOST_KEYS {
                group.keys.push(key);
            }
            if Group::rank(example) < Group::rank(group.example) {
                group.example = example;
                fault.inspect(|fault| group.cause.clone_from(&fault.cause));
                open.fault = fault.cloned();
            }
        }
        groups
    }

    fn fault_as(
        &self,
        places: Range<usize>,
        failure: &Failure,
    ) -> Option<(&Problem, &Fault, Size)> {
        self.worst_fault(places).filter(|(_, fault, _)| fault.group == failure.group)
    }

    /// What failed tonight, or else the first problem that the failure waits for.
    fn example(&self, places: Range<usize>, failure: &Failure) -> Option<Example> {
        let tonight =
            self.fault_as(places.clone(), failure).map(|(it, _, size)| (it.solution, size));
        let waiting = || {
            let owed = self.owed(places.clone(), failure);
            let slots = [Problem::SHRUNK, 0, 1, 2].into_iter().filter(|&slot| owed[slot]);
            let mut problems = slots.flat_map(|slot| {
                places.clone().filter_map(move |place| self.problem(place, slot, Some(failure)))
            });
            problems.next().map(|problem| (problem.solution, problem.size))
        };
        let (place, size) = tonight.or_else(waiting)?;
        let solution = &self.library.solutions[place];
        let (key, solution_index) = (solution.key, solution.index);
        Some(Example { key, solution_index, size, failed_now: tonight.is_some() })
    }

    fn shards(&self) -> BTreeMap<String, ShardTally> {
        let mut tallies = vec![ShardTally::default(); self.library.shards.len()];
        for (place, outcomes) in self.outcomes.iter().enumerate() {
            let tally = &mut tallies[self.library.solutions[place].shard];
            let with = |outcome| outcomes.iter().filter(|it| **it == Some(outcome)).count();
            tally.passed += with(Outcome::Passed);
            tally.refused += with(Outcome::Refused);
        }
        for (problem, fault) in self.faults.values().flatten() {
            let tally = &mut tallies[self.library.solutions[problem.solution].shard];
            tally.failed += usize::from(!self.settings.known.has_group(&fault.group));
        }
        let named = self.library.shards.iter().cloned().zip(tallies);
        named.filter(|(_, it)| it.passed + it.refused + it.failed > 0).collect()
    }
}
