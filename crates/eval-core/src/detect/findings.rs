//! Groups the shifts that began together, across metrics and however late each was raised.

use std::cmp::{Ordering, Reverse};
use std::collections::{BTreeSet, HashMap, HashSet};

use eval_model::{Finding, IndexMap, Shape, Shift, ShiftState};

use super::families::{Families, LEAST_CELLS};
use super::nights::Nights;
use super::series::SAME_CHANGE;
use super::shifts::Candidate;

/// A step that only repeats prove needs this many times the logarithm of the number of series.
const SURPRISE_PER_LOG: f64 = 2.0;
/// A cell is related to a finding that has a quarter of one of its families, if their sizes are
/// within this factor.
const KIN_SHARE: usize = 4;
const LIKE_SIZE: f64 = 3.0;

/// The findings among `candidates` from a suite with this many series, in the order of their
/// raising. Each has the date that it was first blamed on as its id.
pub(super) fn group(
    nights: &Nights,
    families: &Families,
    candidates: Vec<Candidate>,
    series: usize,
) -> Vec<Finding> {
    // What was raised together stays together.
    let mut batches = IndexMap::<_, Vec<Candidate>>::new();
    for candidate in candidates {
        let field = candidate.field.as_ref().map(|field| field.name.clone());
        let raised = (candidate.shape != Shape::Alternation).then_some(candidate.raised);
        batches.entry((raised, candidate.shape == Shape::Step, field)).or_default().push(candidate);
    }
    batches.sort_by_key(|_, batch| (batch[0].raised.0, Reverse(batch.len()), batch[0].began));
    let (mut groups, mut by_night) = (Vec::<Group>::new(), BTreeSet::<(usize, usize)>::new());
    let mut drifts = Vec::new();
    for batch in batches.into_values() {
        let Candidate { began, plausible, .. } = &batch[0];
        let from = began.saturating_sub(SAME_CHANGE).min(*plausible.start());
        let near =
            by_night.range((from, 0)..=((began + SAME_CHANGE).max(*plausible.end()), usize::MAX));
        let taker = near
            .map(|&(_, at)| at)
            .chain(drifts.iter().copied())
            .filter(|&at| groups[at].takes(&batch, families))
            .min();
        let at = taker.unwrap_or_else(|| {
            by_night.insert((*began, groups.len()));
            groups.push(Group::default());
            groups.len() - 1
        });
        if is_family_drift(&batch) {
            drifts.push(at);
        }
        groups[at].add(batch, families);
    }
    let proven = groups.into_iter().map(|group| beyond_chance(group.members, series));
    proven.filter_map(|members| finding(nights, members)).collect()
}

/// Shifts that may have one cause. The first gives it its night and shape.
#[derive(Default)]
struct Group {
    members: Vec<Candidate>,
    cells: HashSet<String>,
    /// How many of those each family has.
    kin: HashMap<usize, usize>,
}

impl Group {
    /// A clear step joins by its night alone. A gradual change could be blamed on many nights, so
    /// it must also be related to what moved.
    fn takes(&self, batch: &[Candidate], families: &Families) -> bool {
        let (first, Candidate { shape, began, plausible, shift, .. }) =
            (&self.members[0], &batch[0]);
        if is_part_of(batch, &self.members) || is_part_of(&self.members, batch) {
            return true;
        }
        let has_kin = |family: &usize| {
            self.kin
                .get(family)
                .is_some_and(|moved| moved * KIN_SHARE >= families.get(*family).1.len())
        };
        let is_related = || {
            self.cells.contains(&shift.key)
                || (batch.len() >= LEAST_CELLS && *began == first.began)
                || ((size(shift) / size(&first.shift)).ln().abs() <= LIKE_SIZE.ln()
                    && families.of_cell(&shift.key).iter().any(has_kin))
        };
        match (first.shape, *shape) {
            (Shape::Step, Shape::Step) => {
                // A shift that blames a later night may just have a gap.
                let is_then = plausible.contains(&first.began)
                    || (first.plausible.contains(began) && !first.shift.is_gradual);
                is_then && (!shift.is_gradual || is_related())
            }
            (Shape::Drift, Shape::Step | Shape::Drift) => {
                shift.is_gradual && began.abs_diff(first.began) <= SAME_CHANGE && is_related()
            }
            _ => false,
        }
    }

    fn add(&mut self, batch: Vec<Candidate>, families: &Families) {
        for Candidate { shift, .. } in &batch {
            if self.cells.insert(shift.key.clone()) {
                families
                    .of_cell(&shift.key)
                    .iter()
                    .for_each(|&it| *self.kin.entry(it).or_default() += 1);
            }
        }
        let leads = is_part_of(&self.members, &batch);
        let at = if leads { 0 } else { self.members.len() };
        self.members.splice(at..at, batch);
    }
}

fn is_family_drift(shifts: &[Candidate]) -> bool {
    shifts.len() >= LEAST_CELLS && shifts[0].shape == Shape::Drift
}

/// Whether `steps` are only some series of a family's `drift` getting a little ahead of the rest.
fn is_part_of(steps: &[Candidate], drift: &[Candidate]) -> bool {
    let is_within = |step: &Candidate, own: &Candidate| {
        (&own.shift.key, &own.shift.metric, own.shift.kind)
            == (&step.shift.key, &step.shift.metric, step.shift.kind)
            && (own.began.saturating_sub(SAME_CHANGE)..=own.settled).contains(&step.began)
            && size(&step.shift) * LIKE_SIZE <= size(&own.shift)
    };
    is_family_drift(drift) && steps.iter().all(|step| drift.iter().any(|own| is_within(step, own)))
}

fn size(shift: &Shift) -> f64 {
    (shift.after / shift.before).ln().abs()
}

/// Benjamini and Hochberg's rule, for steps that only repeats prove: the more cells moved on a
/// night, the less each must show. The metrics of one cell share their noise, so they count once.
fn beyond_chance(mut group: Vec<Candidate>, series: usize) -> Vec<Candidate> {
    // The sort is stable, so what the pass has raised keeps its order.
    group.sort_by(|a, b| b.surprise.total_cmp(&a.surprise));
    let mut cells = HashSet::new();
    let mut kept = 0;
    for (rank, candidate) in group.iter().enumerate() {
        cells.insert(candidate.shift.key.as_str());
        if candidate.surprise >= SURPRISE_PER_LOG * (series as f64 / cells.len() as f64).ln() {
            kept = rank + 1;
        }
    }
    group.truncate(kept);
    group
}

fn finding(nights: &Nights, mut group: Vec<Candidate>) -> Option<Finding> {
    let (_, blamed) = group.iter().map(|candidate| candidate.raised).min()?;
    let shape = group[0].shape;
    // The range that most of them give; of two as common, the earlier.
    group.sort_by_key(|candidate| (candidate.first_bad, candidate.last_good));
    let alike = group.chunk_by(|a, b| (a.first_bad, a.last_good) == (b.first_bad, b.last_good));
    let typical = &alike.max_by(|a, b| a.len().cmp(&b.len()).then(b[0].began.cmp(&a[0].began)))?[0];
    let (last_good, first_bad) = (nights.run(typical.last_good), nights.run(typical.first_bad));
    let mut finding = Finding::default();
    finding.id = nights.run(nights.attempts(blamed)[0]).run.date();
    finding.shape = shape;
    finding.last_good = last_good.run.clone();
    finding.first_bad = first_bad.run.clone();
    finding.coincides = match shape {
        Shape::Alternation => typical.field.iter().cloned().collect(),
        _ => nights.coinciding(typical.last_good, typical.first_bad),
    };
    finding.shifts = group.into_iter().map(|candidate| candidate.shift).collect();
    Some(finding)
}

/// Open findings first, then the newest; within each, the worst shifts first.
pub(super) fn sort(findings: &mut [Finding]) {
    for finding in findings.iter_mut() {
        finding.shifts.sort_by(worst_first);
    }
    findings.sort_by_cached_key(|finding| {
        (!finding.is_open(), Reverse(finding.first_bad.generated_at))
    });
}

fn worst_first(a: &Shift, b: &Shift) -> Ordering {
    let rank = |shift: &Shift| (shift.state != ShiftState::Open, shift.kind);
    let size = |shift: &Shift| shift.percent.map_or(f64::INFINITY, f64::abs);
    rank(a)
        .cmp(&rank(b))
        .then(size(b).total_cmp(&size(a)))
        .then_with(|| (&a.key, &a.metric).cmp(&(&b.key, &b.metric)))
}
