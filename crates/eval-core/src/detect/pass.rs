//! Goes through the nights in turn, and raises each cause once. What is raised stays raised, so a
//! longer history tells the same story as a shorter one.

use super::causes::Causes;
use super::family::Family;
use super::line::{Line, Member, Onset};
use super::rarity::LEAST_SURPRISE;
use super::series::Change;

/// What a step must prove: so much, and more for each e-fold of series in the suite. It is less
/// for each e-fold of cells that took it, since a family moves by chance less often than a cell.
const BASE_SURPRISE: f64 = 4.0;
const SURPRISE_PER_SERIES: f64 = 1.9;
const RELIEF_PER_CELL: f64 = 1.5;
/// Once something is to be told, this much shows that its family moved with it, within so many
/// nights and by at least this share of its size.
const FAMILY_SURPRISE: f64 = 4.0;
const FAMILY_NIGHTS: usize = 2;
const FAMILY_SIZE: f64 = 1.0 / 3.0;

/// What is to be judged together.
pub(super) struct Pool<'a> {
    pub(super) members: &'a [Member<'a>],
    /// Places in `members`, the largest family first.
    pub(super) families: &'a [Vec<usize>],
    pub(super) higher_is_worse: bool,
    /// How many series the whole suite has.
    pub(super) series: usize,
}

#[derive(Default)]
pub(super) struct Pass {
    lines: Vec<Line>,
    families: Vec<Family>,
    /// The families of each line.
    families_of: Vec<Vec<usize>>,
    causes: Causes,
    series: usize,
    /// How many nights it has been through.
    nights: usize,
}

impl Pass {
    /// Each member's changes, oldest first, given its `values` on the working scale. If they only add
    /// nights to the last call's, the pass goes on from there.
    pub(super) fn changes(&mut self, pool: &Pool, values: Vec<Vec<f64>>) -> Vec<Vec<Change>> {
        let lasts = pool.members.iter().filter_map(|member| member.nights.last());
        let nights = lasts.max().map_or(0, |last| last + 1);
        if !self.leads_up_to(pool, &values) {
            *self = Self::new(pool);
        }
        for ((line, member), values) in self.lines.iter_mut().zip(pool.members).zip(values) {
            line.expect(values, member.nights);
        }
        for night in self.nights..nights {
            self.judge(night, pool.members);
        }
        self.nights = nights;
        self.causes.changes(&self.lines, pool.members)
    }

    fn new(pool: &Pool) -> Self {
        let mut families_of = vec![Vec::new(); pool.members.len()];
        for (number, family) in pool.families.iter().enumerate() {
            family.iter().for_each(|&member| families_of[member].push(number));
        }
        Self {
            lines: pool.members.iter().map(|_| Line::default()).collect(),
            families: pool.families.iter().map(|it| Family::of(it)).collect(),
            families_of,
            causes: Causes::among(pool.members.len(), pool.higher_is_worse),
            series: pool.series,
            ..Self::default()
        }
    }

    fn leads_up_to(&self, pool: &Pool, values: &[Vec<f64>]) -> bool {
        let is_start = |((line, member), values): ((&Line, &Member), &Vec<f64>)| {
            values.starts_with(line.values())
                && member.nights[..member.nights.partition_point(|&it| it < self.nights)]
                    == *line.nights()
        };
        (self.series, self.lines.len()) == (pool.series, pool.members.len())
            && self
                .families
                .iter()
                .map(|it| &*it.members)
                .eq(pool.families.iter().map(Vec::as_slice))
            && self.lines.iter().zip(pool.members).zip(values).all(is_start)
    }

    fn judge(&mut self, night: usize, members: &[Member]) {
        for (line, member) in self.lines.iter_mut().zip(members) {
            if line.next_night() == Some(night) {
                line.advance(member.disturbed.get(line.len()) == Some(&true));
                line.follow_level();
            }
        }
        self.families.iter_mut().for_each(|family| family.catch_up(&self.lines, night));

        let alone = BASE_SURPRISE + SURPRISE_PER_SERIES * (self.series as f64).ln();
        for number in 0..self.families.len() {
            let family @ Family { members, line, .. } = &self.families[number];
            if line.leans_on(night) {
                let least =
                    (alone - RELIEF_PER_CELL * (members.len() as f64).ln()).max(LEAST_SURPRISE);
                let step = line.newest_step(least);
                if let Some(step) = step.filter(|step| family.shares(step, &self.lines)) {
                    self.raise(&members.clone(), step, night);
                }
            }
        }
        for member in 0..self.lines.len() {
            let line = &self.lines[member];
            let step = || line.newest_step(alone.max(LEAST_SURPRISE));
            let step = line.leans_on(night).then(step).flatten();
            if let Some(step) = step.or_else(|| self.lines[member].look_back(self.series)) {
                self.raise(&[member], step, night);
            }
        }
    }

    /// Gives the step to the largest family that took it with `members`, and starts their levels
    /// anew.
    fn raise(&mut self, members: &[usize], step: Onset, night: usize) {
        let own_step = |&number: &usize| {
            let family =
                Some(&self.families[number]).filter(|it| it.exceeds(members) && !step.is_slow)?;
            let at = family.line.place(step.night);
            let near = at.saturating_sub(FAMILY_NIGHTS)..=at + FAMILY_NIGHTS;
            let steps = near.filter_map(|at| family.line.step_at(at));
            let own = steps.max_by(|a, b| a.surprise.total_cmp(&b.surprise))?;
            let is_alike = own.size / step.size >= FAMILY_SIZE && own.surprise >= FAMILY_SURPRISE;
            (is_alike && family.shares(&own, &self.lines)).then(|| (family.members.clone(), own))
        };
        let wider = self.families_of[members[0]].iter().find_map(own_step);
        let (members, step) = wider.as_ref().map_or((members, step), |(all, own)| (&all[..], *own));

        let (moved, since) = self.causes.add(members, step, night, &mut self.lines);
        let mut touched: Vec<_> =
            moved.iter().flat_map(|&it| &self.families_of[it]).copied().collect();
        touched.sort_unstable();
        for same in touched.chunk_by(|a, b| a == b) {
            let family = &mut self.families[same[0]];
            family.measure_again(&self.lines, since);
            if 2 * same.len() > family.members.len() {
                family.line.start =
                    family.line.place(since).min(family.line.len().saturating_sub(1));
            }
        }
    }
}
