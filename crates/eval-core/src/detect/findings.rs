//! Groups the shifts that began together, and drops those that chance explains in a suite this
//! large.

use std::cmp::Ordering;

use eval_model::{Finding, Shape, Shift, ShiftState};

use super::nights::Nights;
use super::shifts::Candidate;

/// A shift's surprise must be this many times the logarithm of the number of series. Once would do
/// for independent nights and a single test; this also pays for the nights that were searched.
const SURPRISE_PER_LOG: f64 = 2.0;

/// The findings among `candidates` from a suite with this many series.
pub(super) fn group(nights: &Nights, candidates: Vec<Candidate>, series: usize) -> Vec<Finding> {
    let (steps, drifts): (Vec<_>, Vec<_>) =
        candidates.into_iter().partition(|found| found.shape == Shape::Step);
    let groups = by_first_night(nights, steps).into_iter().chain(by_first_night(nights, drifts));
    groups.filter_map(|group| finding(nights, beyond_chance(group, series))).collect()
}

/// The night that most shifts blame takes all that may have begun on it, and so on with the rest.
fn by_first_night(nights: &Nights, candidates: Vec<Candidate>) -> Vec<Vec<Candidate>> {
    let mut votes = vec![0; nights.len()];
    for candidate in &candidates {
        votes[candidate.began] += 1;
    }
    let mut groups: Vec<Vec<Candidate>> = votes.iter().map(|_| Vec::new()).collect();
    for candidate in candidates {
        // An earlier night wins a tie: a shift that blames a later one may just have a gap.
        let night = candidate.plausible.clone().rev().max_by_key(|&night| votes[night]);
        groups[night.unwrap_or(candidate.began)].push(candidate);
    }
    groups
}

/// Benjamini and Hochberg's rule: the more cells moved on a night, the less each must prove. The
/// metrics of one cell share their noise, so they count once.
fn beyond_chance(mut group: Vec<Candidate>, series: usize) -> Vec<Candidate> {
    group.sort_by(|a, b| b.surprise.total_cmp(&a.surprise));
    let mut cells = std::collections::HashSet::new();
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
    // The range that most of them give; of two as common, the earlier.
    group.sort_by_key(|candidate| (candidate.first_bad, candidate.last_good));
    let alike = group.chunk_by(|a, b| (a.first_bad, a.last_good) == (b.first_bad, b.last_good));
    let typical = &alike.max_by(|a, b| a.len().cmp(&b.len()).then(b[0].began.cmp(&a[0].began)))?[0];
    let (last_good, first_bad) = (nights.run(typical.last_good), nights.run(typical.first_bad));
    let mut finding = Finding::default();
    finding.shape = typical.shape;
    finding.last_good = last_good.run.clone();
    finding.first_bad = first_bad.run.clone();
    finding.coincides = nights.coinciding(typical.last_good, typical.first_bad);
    finding.shifts = group.into_iter().map(|candidate| candidate.shift).collect();
    Some(finding)
}

/// Open findings first, then the newest; within each, the worst shifts first.
pub(super) fn sort(findings: &mut [Finding]) {
    for finding in findings.iter_mut() {
        finding.shifts.sort_by(worst_first);
    }
    findings.sort_by_cached_key(|finding| {
        (!finding.is_open(), std::cmp::Reverse(finding.first_bad.generated_at))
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
