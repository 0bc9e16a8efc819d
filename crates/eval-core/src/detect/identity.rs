//! Gives each finding an id of its own, and keeps it from night to night.

use std::collections::{HashMap, HashSet};

use eval_model::open::Regression;
use eval_model::{Finding, IndexMap, MoveKind, Shape, Shift, ShiftState};

use super::series::SAME_CHANGE;

/// Joins the `earlier` regressions, each with how it stands, to what the detector has `found`.
/// A finding takes the id that most of its regressions had. A regression that had another, or that
/// the detector has lost sight of, goes to the finding with its id, which `make` makes if need be.
pub(super) fn join(
    found: &mut Vec<Finding>,
    earlier: Vec<(&Regression, Shift)>,
    night_of: impl Fn(&str) -> Option<usize>,
    make: impl Fn(&Regression) -> Finding,
) {
    let by_series = regressions_by_series(found);
    let (mut seen_again, mut strays) = (Vec::new(), Vec::new());
    let mut votes = IndexMap::<(&str, usize), usize>::new();
    for (known, shift) in earlier {
        let seen = by_series.get(&(&*shift.key, &*shift.metric)).into_iter().flatten();
        let sightings = seen.filter_map(|&(at, place)| {
            let apart = night_of(&found[at].first_bad.id).zip(night_of(&known.runs[1].0));
            let apart = apart.map(|(now, then)| now.abs_diff(then));
            let likeness = likeness(&found[at], &found[at].shifts[place], apart, known, &shift)?;
            Some((likeness, apart, at, place))
        });
        match sightings.min() {
            None => strays.push((known, shift)),
            Some((Likeness::Superseded, ..)) => {}
            Some(_) if known.finding.is_empty() => {}
            Some((_, _, at, place)) => {
                let vote = 2 + usize::from(found[at].shape == known.shape);
                *votes.entry((&known.finding, at)).or_default() += vote;
                seen_again.push((known, at, place));
            }
        }
    }

    votes.sort_by(|_, a, _, b| b.cmp(a));
    let (mut owners, mut ids) = (HashMap::<&str, usize>::new(), vec![None; found.len()]);
    for (id, at) in votes.into_keys() {
        // A cell that seemed to share a step, and has turned out to drift, has another cause.
        let is_apart =
            |&owner: &usize| (found[owner].shape, found[at].shape) == (Shape::Step, Shape::Drift);
        if ids[at].is_none() && !owners.get(id).is_some_and(is_apart) {
            owners.entry(id).or_insert(at);
            ids[at] = Some(id);
        }
    }
    seen_again.retain(|&(known, at, _)| ids[at].is_some_and(|id| id != known.finding));
    seen_again.sort_by_key(|&(_, at, place)| std::cmp::Reverse((at, place)));
    seen_again.dedup_by_key(|&mut (_, at, place)| (at, place));
    strays.extend(
        seen_again.into_iter().map(|(known, at, place)| (known, found[at].shifts.remove(place))),
    );
    for (at, id) in ids.iter().enumerate().filter_map(|(at, id)| Some((at, (*id)?))) {
        let shifts = std::mem::take(&mut found[at].shifts);
        found[owners[id]].shifts.extend(shifts);
    }

    for (known, shift) in strays {
        let id = Some(&*known.finding).filter(|id| !id.is_empty());
        let began_with_it = |&at: &usize| {
            (ids[at].is_none() || id.is_none())
                && !found[at].shifts.is_empty()
                && (found[at].shape, &found[at].first_bad.id) == (known.shape, &known.runs[1].0)
        };
        let owner = id.and_then(|id| owners.get(id).copied());
        let at = owner.or_else(|| (0..found.len()).find(began_with_it)).unwrap_or_else(|| {
            found.push(make(known));
            ids.push(None);
            found.len() - 1
        });
        owners.extend(id.map(|id| (id, at)));
        ids[at] = id.or(ids[at]);
        found[at].shifts.push(shift);
    }
    name(found, &ids);
    found.retain(|finding| !finding.shifts.is_empty());
}

/// A finding without an earlier id has the date that it was first blamed on, which may clash. The
/// one that was raised first keeps its date, unless it is no regression.
fn name(found: &mut [Finding], ids: &[Option<&str>]) {
    let mut taken: HashSet<_> = ids.iter().flatten().map(|&id| id.to_owned()).collect();
    let mut all: Vec<_> = found.iter_mut().zip(ids).collect();
    all.sort_by_key(|(finding, _)| finding.shifts.iter().all(|it| it.kind != MoveKind::Regression));
    for (finding, earlier) in all {
        let date = &finding.id;
        let mut free = [date.clone()].into_iter().chain((2..).map(|n| format!("{date}.{n}")));
        let id = earlier.map(str::to_owned).or_else(|| free.find(|id| taken.insert(id.clone())));
        finding.id = id.unwrap_or_default();
    }
}

/// Where each series' regressions are: the places of the finding and of the shift.
fn regressions_by_series(found: &[Finding]) -> HashMap<(&str, &str), Vec<(usize, usize)>> {
    let mut by_series = HashMap::<_, Vec<_>>::new();
    for (at, finding) in found.iter().enumerate() {
        let shifts = finding.shifts.iter().enumerate();
        for (place, shift) in shifts.filter(|(_, shift)| shift.kind == MoveKind::Regression) {
            by_series.entry((&*shift.key, &*shift.metric)).or_default().push((at, place));
        }
    }
    by_series
}

/// The closest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Likeness {
    Same,
    /// The same move, blamed on a night nearby or on no clear one.
    Redated,
    /// Another cause covers the same move.
    Superseded,
}

/// How the regression that is `known`, and stands as `shift`, is what the detector has `seen` in
/// `finding`, so many nights `apart`. None if it must be kept beside that.
fn likeness(
    finding: &Finding,
    seen: &Shift,
    apart: Option<usize>,
    known: &Regression,
    shift: &Shift,
) -> Option<Likeness> {
    let halfway = shift.before.midpoint(shift.after);
    let is_same_move = (seen.before - halfway) * (seen.after - halfway) < 0.0;
    let stands_alike = [ShiftState::Open, shift.state].contains(&seen.state);
    let is_near = apart.is_some_and(|apart| apart <= SAME_CHANGE);
    let has_same_date = known.finding.split('.').next() == Some(&finding.id);
    match [finding.shape, known.shape].map(|shape| shape == Shape::Alternation) {
        [true, true] => Some(Likeness::Same),
        [true, false] => (is_same_move && stands_alike).then_some(Likeness::Superseded),
        [false, true] => None,
        _ if (apart == Some(0) || has_same_date) && (is_same_move || stands_alike) => {
            Some(Likeness::Same)
        }
        _ if !(is_same_move && stands_alike) => None,
        _ if is_near || seen.is_gradual || apart.is_none() => Some(Likeness::Redated),
        _ => Some(Likeness::Superseded),
    }
}
