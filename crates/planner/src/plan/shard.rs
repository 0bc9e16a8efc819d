//! `--shard I/N`. The split follows from the matrix alone, never from a machine's history, clock or
//! paths.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap, HashMap};
use std::str::FromStr;

use eval_model::plan::{Job, Plan};
use eval_model::suite::Suite;
use eval_model::{Shard, names};

use super::select;

/// One of several parts of a run, written `I/N` and counted from 1.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ShardChoice {
    index: u32,
    pub(super) count: u32,
}

impl FromStr for ShardChoice {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parts = text.split_once('/');
        match parts.and_then(|(index, count)| index.parse().ok().zip(count.parse().ok())) {
            Some((index, count)) if (1..=count).contains(&index) => Ok(Self { index, count }),
            _ => Err("write a shard as I/N with I from 1 to N, such as 2/4".to_owned()),
        }
    }
}

pub(super) fn narrow(plan: &mut Plan, choice: ShardChoice, suite: &Suite, matrix: &str) {
    let ids: Vec<_> = plan.jobs.iter().map(Job::id).collect();
    let identity = serde_json::json!([suite.name, suite.vars, suite.set, matrix, ids]);
    let mut shard = Shard::default();
    (shard.index, shard.count) = (choice.index, choice.count);
    shard.plan = names::digest(identity.to_string().as_bytes())[..16].to_owned();
    plan.shard = Some(shard);

    let mut groups = groups(&plan.jobs);
    groups.sort_by_key(|group| Reverse(group.len()));
    let mut loads: BinaryHeap<_> =
        (1..=choice.count).take(groups.len()).map(|index| Reverse((0, index))).collect();
    let mut chosen = vec![false; plan.jobs.len()];
    for group in groups {
        let Some(Reverse((load, index))) = loads.pop() else { break };
        loads.push(Reverse((load + group.len(), index)));
        group.into_iter().for_each(|position| chosen[position] = index == choice.index);
    }
    select::keep(plan, &chosen);
}

/// The positions of jobs that must share a shard: they wait for each other, or their cells are
/// combined.
fn groups(jobs: &[Job]) -> Vec<Vec<usize>> {
    let mut firsts: HashMap<&str, usize> = HashMap::new();
    for (position, job) in jobs.iter().enumerate() {
        firsts.entry(&job.entry).or_insert(position);
    }
    let mut sets = Sets { leaders: (0..jobs.len()).collect() };
    let awaited: std::collections::HashSet<_> = jobs.iter().flat_map(select::waits).collect();
    for (position, job) in jobs.iter().enumerate() {
        let is_combined = !job.forms.across.is_empty() || job.forms.roll_up.is_some();
        let own_entry =
            (is_combined || awaited.contains(job.entry.as_str())).then_some(job.entry.as_str());
        for first in select::waits(job).chain(own_entry).filter_map(|entry| firsts.get(entry)) {
            sets.join(position, *first);
        }
    }
    let mut groups: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
    (0..jobs.len())
        .for_each(|position| groups.entry(sets.leader(position)).or_default().push(position));
    groups.into_values().collect()
}

/// Disjoint sets, each led by its first member.
struct Sets {
    leaders: Vec<usize>,
}

impl Sets {
    fn leader(&mut self, mut member: usize) -> usize {
        while self.leaders[member] != member {
            self.leaders[member] = self.leaders[self.leaders[member]];
            member = self.leaders[member];
        }
        member
    }

    fn join(&mut self, one: usize, other: usize) {
        let (one, other) = (self.leader(one), self.leader(other));
        self.leaders[one.max(other)] = one.min(other);
    }
}
