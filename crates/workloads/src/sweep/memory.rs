//! What a sweep knows of each key, across builds.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::names::{Key, Part, Size};

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Memory {
    /// How many updates it has taken. It orders them, as the clocks of machines cannot.
    pub generation: u64,
    /// The keys of the newest build, and those that failed before they vanished.
    pub entries: BTreeMap<Key, Entry>,
    /// What went wrong in each group of open failures.
    pub causes: BTreeMap<String, String>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct Entry {
    /// The newest of each [`Shape`](super::Shape).
    pub checks: [Option<Check>; 3],
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failure: Option<Box<Failure>>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub has_vanished: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Check {
    /// In seconds since 1970, as all times here are.
    pub at: i64,
    pub build: u64,
    pub outcome: Outcome,
    /// Whether it has had its turn in this lap through all problems.
    pub in_lap: bool,
}

/// Best first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Passed,
    Refused,
    Failed,
}

/// It is open until each problem that failed has passed.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Failure {
    pub group: String,
    pub since: i64,
    pub last_failed: i64,
    /// Whether each shape has yet to pass.
    pub shapes: [bool; 3],
    pub shrunk: Option<Size>,
    /// The generation that first held its last occurrence. None has, until an update is applied.
    pub generation: Option<u64>,
}

/// What one job leaves for the memory.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Update {
    /// Whose memory it is: see [`memory_name`](super::memory_name).
    pub name: String,
    pub part: Part,
    /// The part's keys as they now stand, with the generation that the job started from.
    pub memory: Memory,
}

impl Memory {
    /// Updates may come twice, late or from rival runs. That can cost a proof, but a failure is
    /// closed only by a job that knew of it.
    pub fn apply(&mut self, update: &Update) {
        let seen = update.memory.generation;
        self.generation = self.generation.max(seen).saturating_add(1);
        let mut entries = update.memory.entries.clone();
        for failure in entries.values_mut().filter_map(|entry| entry.failure.as_mut()) {
            failure.generation.get_or_insert(self.generation);
        }
        for (key, stored) in std::mem::take(&mut self.entries) {
            if !update.part.holds(key) {
                entries.insert(key, stored);
            } else if let Some(unseen) = stored.failure.filter(|it| it.generation > Some(seen)) {
                let vanished = || Entry { has_vanished: true, ..Entry::default() };
                let failure = &mut entries.entry(key).or_insert_with(vanished).failure;
                *failure = Some(unseen.and(failure.take()).into());
            }
        }
        self.entries = entries;
        self.causes.extend(update.memory.causes.clone());
        let open: BTreeSet<_> = self.failures().map(|(_, it)| it.group.clone()).collect();
        self.causes.retain(|group, _| open.contains(group));
    }

    pub fn failures(&self) -> impl Iterator<Item = (Key, &Failure)> {
        self.entries.iter().filter_map(|(&key, entry)| Some((key, entry.failure.as_deref()?)))
    }
}

impl Failure {
    /// One that is open until both would be closed.
    fn and(self, other: Option<Box<Self>>) -> Self {
        let Some(other) = other else { return self };
        Self {
            since: self.since.min(other.since),
            shapes: std::array::from_fn(|shape| self.shapes[shape] || other.shapes[shape]),
            shrunk: other.shrunk.or(self.shrunk),
            generation: self.generation.max(other.generation),
            ..self
        }
    }
}
