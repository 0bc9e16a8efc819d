//! What a night starts from, and the verdicts so far.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;
use std::sync::Arc;

use workloads::sweep::{Entry, Failure, Key, Memory, Outcome, Part, Shape, is_group_name};

use super::verdict::{Fault, Problem, Verdict};
use crate::hardware::Device;
use crate::library::Library;

#[derive(Debug, Clone, Default)]
pub struct Settings {
    pub device: Device,
    pub part: Part,
    pub known: Known,
    /// Failures that a record shows, by key with their groups. The memory may lack them.
    pub recalled: BTreeMap<Key, String>,
    pub now: i64,
    /// A mere plan needs none.
    pub build: Option<u64>,
}

/// Failures that are tracked elsewhere.
#[derive(Debug, Clone, Default)]
pub struct Known {
    /// These do not run.
    keys: BTreeSet<Key>,
    /// Their solutions run, and only this way of failing is excused.
    groups: BTreeSet<String>,
}

impl Known {
    pub fn add(&mut self, name: &str) -> Result<(), &'static str> {
        match name.parse() {
            Ok(key) => self.keys.insert(key),
            Err(_) if is_group_name(name) => self.groups.insert(name.to_owned()),
            Err(_) => return Err("name a key like k3fa91c07be12, or a group like race/…"),
        };
        Ok(())
    }

    pub fn has_group(&self, group: &str) -> bool {
        self.groups.contains(group)
    }

    pub(super) fn excuses(&self, key: Key, failure: Option<&Failure>) -> bool {
        self.keys.contains(&key) || failure.is_some_and(|it| self.has_group(&it.group))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Standing {
    Runnable,
    Known,
    OtherDevice,
    Unplanned,
}

pub struct Night {
    pub(super) library: Arc<Library>,
    pub(super) settings: Settings,
    /// Of this part, as it was when the night began.
    pub(super) memory: Memory,
    /// These three are by solution. The outcomes are by [`Problem::slot`].
    pub(super) standings: Vec<Standing>,
    pub(super) outcomes: Vec<[Option<Outcome>; Problem::SLOTS]>,
    pub(super) faults: HashMap<usize, Vec<(Problem, Fault)>>,
    pub(super) refusals: HashMap<usize, Vec<String>>,
}

impl Night {
    pub fn new(library: Arc<Library>, mut memory: Memory, settings: Settings) -> Self {
        memory.entries.retain(|&key, _| settings.part.holds(key));
        for (&key, group) in settings.recalled.iter().filter(|(key, _)| settings.part.holds(**key))
        {
            let recalled = || Failure {
                group: group.clone(),
                since: settings.now,
                last_failed: 0,
                shapes: [true; 3],
                shrunk: None,
                generation: None,
            };
            memory.entries.entry(key).or_default().failure.get_or_insert_with(|| recalled().into());
        }
        let standings = library.solutions.iter().map(|solution| match solution {
            _ if !solution.hardware.may_suit(&settings.device) => Standing::OtherDevice,
            _ if settings.known.keys.contains(&solution.key) => Standing::Known,
            _ if solution.obstacle().is_some() => Standing::Unplanned,
            _ => Standing::Runnable,
        });
        let standings: Vec<_> = standings.collect();
        let outcomes = vec![[None; Problem::SLOTS]; standings.len()];
        let (faults, refusals) = Default::default();
        Self { library, settings, memory, standings, outcomes, faults, refusals }
    }

    pub fn known(&self) -> &Known {
        &self.settings.known
    }

    pub fn note(&mut self, problem: Problem, verdict: Verdict) {
        let outcome = &mut self.outcomes[problem.solution][problem.slot()];
        *outcome = (*outcome).max(Some(verdict.outcome()));
        match verdict {
            Verdict::Passed => {}
            Verdict::Refused(why) => self.refusals.entry(problem.solution).or_default().push(why),
            Verdict::Failed(fault) => {
                self.faults.entry(problem.solution).or_default().push((problem, *fault));
            }
        }
    }

    /// Once a solution has failed tonight, its other problems would only cost their batches too.
    pub fn is_needed(&self, problem: &Problem) -> bool {
        let mut faults = self.faults.get(&problem.solution).into_iter().flatten();
        faults.all(|(_, fault)| self.settings.known.has_group(&fault.group))
    }

    /// Whether its key was failing when the night began.
    pub fn was_failing(&self, problem: &Problem) -> bool {
        let entry = self.memory.entries.get(&self.library.solutions[problem.solution].key);
        entry.is_some_and(|entry| entry.failure.is_some())
    }

    /// Each solution that will not run, with the reason.
    pub fn left_out(&self) -> impl Iterator<Item = (usize, String)> {
        self.library.solutions.iter().enumerate().filter_map(|(place, solution)| {
            let reason = match self.standings[place] {
                Standing::Runnable => return None,
                Standing::Known => "it is listed as known".to_owned(),
                Standing::OtherDevice => format!("it is for {}", solution.hardware),
                Standing::Unplanned => format!("cannot plan: {}", solution.obstacle()?),
            };
            Some((place, reason))
        })
    }

    /// Each key of the build, with the places of its solutions and what is remembered of it.
    pub(super) fn keys(&self) -> impl Iterator<Item = (Key, Range<usize>, Option<&Entry>)> {
        let mut end = 0;
        self.library.solutions.chunk_by(|a, b| a.key == b.key).map(move |namesakes| {
            end += namesakes.len();
            let key = namesakes[0].key;
            (key, end - namesakes.len()..end, self.memory.entries.get(&key))
        })
    }

    /// The problem in one of a solution's slots, if it has one.
    pub(super) fn problem(
        &self,
        place: usize,
        slot: usize,
        failure: Option<&Failure>,
    ) -> Option<Problem> {
        let solution = &self.library.solutions[place];
        (self.standings[place] == Standing::Runnable).then_some(())?;
        let shape = Shape::ALL.get(slot).copied();
        let size = match shape {
            Some(shape) => solution.size(shape)?,
            None => solution.bounds.fit(failure?.shrunk?.0.map(u64::from))?,
        };
        Some(Problem { solution: place, shape, size })
    }

    /// By slot: what must pass to close a failure. The edge stands in for a shape that this build's
    /// solutions do not have.
    pub(super) fn owed(&self, places: Range<usize>, failure: &Failure) -> [bool; Problem::SLOTS] {
        let [edge, tile, least] = failure.shapes;
        let mut owed = [edge, tile, least, failure.shrunk.is_some()];
        for slot in 1..Problem::SLOTS {
            let exists = |place| self.problem(place, slot, Some(failure)).is_some();
            if owed[slot] && !places.clone().any(exists) {
                (owed[0], owed[slot]) = (true, false);
            }
        }
        owed
    }
}
