//! What a sweep says in a record. Its size does not grow with the number of solutions.

use std::collections::BTreeMap;

use eval_model::details::Detail;
use eval_model::numbers::count;
use eval_model::words::tally;
use serde::{Deserialize, Serialize};

use super::names::{Key, Part, Size};

/// The skipped cell that makes a run partial.
pub const UNPROVEN: &str = "unproven";

/// Of a job, or of all the parts of a sweep.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Coverage {
    pub target: String,
    /// A digest of the library's files.
    pub build: String,
    pub at: i64,
    pub parts: Vec<Part>,
    pub ending: Ending,
    pub by_type: BTreeMap<String, Tally>,
    /// Solutions, by reason.
    pub unreachable: Unreachable,
    /// For each shape: the problems that could be planned, and those that passed in this build.
    pub planned: [usize; 3],
    pub proven: [usize; 3],
    /// The problems that this run took up.
    pub ran: usize,
    /// Those of them that the client refused, by reason.
    pub refused: BTreeMap<String, usize>,
    /// The keys of the build before, if one is remembered.
    pub remembered: usize,
    pub new: usize,
    pub vanished: usize,
    /// The first few.
    pub vanished_keys: Vec<Key>,
    pub notes: Vec<String>,
}

impl Detail for Coverage {
    const KEY: &'static str = "sweep";
}

/// Why a sweep stopped. Best first.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    Finished,
    BudgetSpent,
    /// It is running still, or was stopped.
    #[default]
    Unfinished,
    DryRun,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Unreachable {
    pub other_device: BTreeMap<String, usize>,
    pub unplanned: BTreeMap<String, usize>,
    pub refused: BTreeMap<String, usize>,
}

/// Each solution is counted once.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Tally {
    pub proven_in_build: usize,
    pub proven_earlier: usize,
    pub never_run: usize,
    pub unreachable: usize,
    pub failing: usize,
    pub known: usize,
    /// Among the newest proofs of its solutions.
    pub oldest_proof: Option<i64>,
}

impl Tally {
    pub fn solutions(&self) -> usize {
        self.counts().iter().map(|(count, _)| count).sum()
    }

    pub(super) fn counts(&self) -> [(usize, &'static str); 6] {
        [
            (self.proven_in_build, "proven in this build"),
            (self.proven_earlier, "proven earlier"),
            (self.never_run, "never run"),
            (self.unreachable, "unreachable"),
            (self.failing, "failing"),
            (self.known, "known to fail"),
        ]
    }

    pub fn add(&mut self, other: &Self) {
        self.proven_in_build += other.proven_in_build;
        self.proven_earlier += other.proven_earlier;
        self.never_run += other.never_run;
        self.unreachable += other.unreachable;
        self.failing += other.failing;
        self.known += other.known;
        self.oldest_proof = self.oldest_proof.into_iter().chain(other.oldest_proof).min();
    }
}

impl Coverage {
    pub const MOST_KEYS: usize = 20;

    pub fn total(&self) -> Tally {
        let mut total = Tally::default();
        self.by_type.values().for_each(|tally| total.add(tally));
        total
    }

    /// Such as `58 solutions: 50 proven in this build, 8 never run`.
    pub fn counts(&self) -> String {
        let total = self.total();
        let counts = tally(&total.counts()).map(|it| format!(": {it}")).unwrap_or_default();
        count(total.solutions(), "solution") + &counts
    }

    /// What keeps this build from being proven whole, but for failures and other devices.
    pub fn shortfall(&self) -> Option<String> {
        let (planned, proven) = (self.planned.iter().sum::<usize>(), self.proven.iter().sum());
        let lacks = [
            (planned.saturating_sub(proven), "problem", "without a pass in this build"),
            (self.unreachable.unplanned.values().sum(), "solution", "that cannot be planned"),
        ];
        let lacks = lacks.iter().filter(|(number, ..)| *number > 0);
        let lacks: Vec<_> =
            lacks.map(|(number, noun, lack)| format!("{} {lack}", count(*number, noun))).collect();
        (!lacks.is_empty()).then(|| format!("{}; {}", lacks.join(" and "), self.counts()))
    }

    /// What became of the keys since the build before, as one event.
    pub fn turnover(&self) -> Option<String> {
        let Self { remembered, new, vanished, .. } = *self;
        if vanished >= 4 && vanished * 4 >= remembered {
            let guess = match new * 2 >= vanished {
                true => "The generator has probably renamed its solutions",
                false => "The build may be incomplete",
            };
            return Some(format!(
                "Mass turnover: {vanished} of {remembered} keys vanished, and {new} are new. {guess}. Open failures stay open."
            ));
        }
        let changes = tally(&[(new, "new"), (vanished, "vanished")])?;
        let keys: Vec<_> = self.vanished_keys.iter().map(Key::to_string).collect();
        let more = if vanished > keys.len() { " and more" } else { "" };
        let keys =
            if keys.is_empty() { String::new() } else { format!(" ({}{more})", keys.join(", ")) };
        Some(format!("Keys since the last sweep: {changes}{keys}."))
    }

    /// Takes in another part.
    pub(super) fn add(&mut self, other: Self) {
        if self.build != other.build {
            self.notes.push("Its parts swept different builds.".to_owned());
        }
        self.at = self.at.max(other.at);
        self.parts.extend(other.parts);
        self.ending = self.ending.max(other.ending);
        for (name, tally) in other.by_type {
            self.by_type.entry(name).or_default().add(&tally);
        }
        let by_reason = [
            (&mut self.unreachable.other_device, other.unreachable.other_device),
            (&mut self.unreachable.unplanned, other.unreachable.unplanned),
            (&mut self.unreachable.refused, other.unreachable.refused),
            (&mut self.refused, other.refused),
        ];
        for (own, others) in by_reason {
            others.into_iter().for_each(|(reason, more)| *own.entry(reason).or_default() += more);
        }
        for shape in 0..self.planned.len() {
            self.planned[shape] += other.planned[shape];
            self.proven[shape] += other.proven[shape];
        }
        self.ran += other.ran;
        self.remembered += other.remembered;
        self.new += other.new;
        self.vanished += other.vanished;
        self.vanished_keys.extend(other.vanished_keys);
        self.vanished_keys.truncate(Self::MOST_KEYS);
        self.notes.extend(other.notes);
        self.notes.sort();
        self.notes.dedup();
    }
}

/// Of a cell: the open failures that look like one bug.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Group {
    pub cause: String,
    pub since: i64,
    /// How many keys failed in this run, were not put to the test, and are in no build any more.
    pub failed: usize,
    pub untried: usize,
    pub vanished: usize,
    /// The first few.
    pub keys: Vec<Key>,
    /// None if all have vanished.
    pub example: Option<Example>,
}

impl Detail for Group {
    const KEY: &'static str = "sweep_group";
}

/// The problem that shows a bug best.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Example {
    pub key: Key,
    pub solution_index: u32,
    pub size: Size,
    pub failed_now: bool,
}

impl Group {
    pub const MOST_KEYS: usize = 50;

    /// The lowest has the best example.
    pub fn rank(example: Option<Example>) -> impl Ord {
        (example.is_none(), example.map(|it| (!it.failed_now, it.size.volume())))
    }

    /// Such as `3 failed, 1 vanished from the build`.
    pub fn counts(&self) -> String {
        let counts = [
            (self.failed, "failed"),
            (self.untried, "not passed since failing"),
            (self.vanished, "vanished from the build"),
        ];
        tally(&counts).unwrap_or_default()
    }

    /// The cause comes last, as it ends in a kernel's long name.
    pub fn describe(&self) -> String {
        let all = count(self.failed + self.untried + self.vanished, "solution");
        let which = match (self.example, self.keys.first()) {
            (Some(Example { key, solution_index, size, .. }), _) => {
                format!(", such as {key} (index {solution_index}) at {size}")
            }
            (None, Some(key)) => {
                format!("; to close it, list the keys, such as {key}, or the group under `known`")
            }
            (None, None) => String::new(),
        };
        format!("{all} ({}){which}: {}", self.counts(), self.cause)
    }

    /// Takes in another part's failures, and keeps its own example.
    pub(super) fn add(&mut self, other: Self) {
        self.since = self.since.min(other.since);
        self.failed += other.failed;
        self.untried += other.untried;
        self.vanished += other.vanished;
        self.keys.extend(other.keys);
        self.keys.truncate(Self::MOST_KEYS);
    }
}
