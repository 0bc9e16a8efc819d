//! Tells a family that alternates between two levels from one that keeps changing.

use std::ops::Range;

use eval_model::{FieldChange, IndexMap, RunSummary, Shape};

use super::evidence::{NEAR, head};
use super::nights::Nights;
use super::noise::{self, middle};
use super::series::{Change, LEAST_NIGHTS};

/// Up, down and up again is a regression that came back, unless a recorded field did the same.
const LEAST_SWITCHES: usize = 5;
const LEAST_EXPLAINED_SWITCHES: usize = 3;
/// A level that is kept for longer than this is a change.
pub(super) const LONGEST_STAY: usize = 21;
/// The least distance between the modes, as a share of the level and in noise units.
const LEAST_GAP: f64 = 0.04;
const LEAST_CLARITY: f64 = 6.0;
/// Without a field, a level with under this share of the nights is a habit of spikes.
const LEAST_SHARE: f64 = 0.2;
/// The share of a level's nights that a field must tell rightly.
const TOLD_APART: f64 = 0.85;

/// A family's two levels. Positions are among the family's nights.
pub(super) struct Modes {
    /// Whether each night is on the upper level.
    upper: Vec<bool>,
    gap: f64,
    /// From the first switch to the last.
    switching: Range<usize>,
    /// The field that tells the two apart, from the lower level's value to the upper one's.
    field: Option<FieldChange>,
    /// A stay of more nights than this is no part of the pattern.
    long: usize,
}

/// One series' part in two modes.
pub(super) struct Alternation {
    /// From its usual level to the other, at the first night there.
    pub(super) change: Change,
    pub(super) field: Option<FieldChange>,
    pub(super) has_ended: bool,
}

impl Modes {
    /// `values` are logarithms, and `runs` gave them. A few cells often have a second mode of their
    /// own, so only a whole suite may alternate without a field that explains it.
    pub(super) fn of(values: &[f64], runs: &[&RunSummary], is_suite: bool) -> Option<Self> {
        let mut jumps: Vec<f64> = noise::moves(values).filter(|&it| it >= LEAST_GAP).collect();
        jumps.sort_unstable_by(|a, b| b.total_cmp(a));
        // The very largest may be spikes.
        let ranks = std::iter::successors(Some(2), |rank| Some(rank * 2));
        let mut gaps = ranks.map_while(|rank| jumps.get(rank));
        (values.len() >= LEAST_NIGHTS).then_some(())?;
        gaps.find_map(|&gap| Self::with_gap(values, runs, is_suite, gap))
    }

    fn with_gap(values: &[f64], runs: &[&RunSummary], is_suite: bool, guess: f64) -> Option<Self> {
        let rise = |night: usize| values[night] - values[night - 1];
        let is_switch = |&night: &usize| (rise(night).abs() / guess - 1.0).abs() < 0.5;
        let all: Vec<usize> = (1..values.len()).filter(is_switch).collect();
        let chains = all.chunk_by(|earlier, later| later - earlier <= LONGEST_STAY);
        let switches = chains.rev().find(|chain| chain.len() >= LEAST_EXPLAINED_SWITCHES)?;
        let (first, last) = (switches[0], switches[switches.len() - 1]);
        let gap = middle(&switches.iter().map(|&night| rise(night).abs()).collect::<Vec<_>>());
        let mut upper = vec![rise(first) < 0.0; first];
        for (number, &night) in switches.iter().enumerate() {
            upper.resize(
                switches.get(number + 1).map_or(values.len(), |&next| next),
                rise(night) > 0.0,
            );
        }
        let around = first.saturating_sub(LONGEST_STAY)..values.len().min(last + LONGEST_STAY);
        let level = |night: usize| values[night] - if upper[night] { gap } else { 0.0 };
        let noise = noise::of(&around.clone().map(level).collect::<Vec<_>>());
        let turns = upper.windows(2).filter(|pair| pair[0] != pair[1]).count();
        if gap < LEAST_GAP.max(LEAST_CLARITY * noise)
            || 4 * turns < 3 * switches.len()
            || turns < LEAST_EXPLAINED_SWITCHES
        {
            return None;
        }

        let field = explaining(&runs[around.clone()], &mut upper[around], turns);
        let ups = upper[first..last].iter().filter(|&&it| it).count();
        let rarer = ups.min(last - first - ups);
        let is_habit =
            rarer >= LEAST_SWITCHES && rarer as f64 >= LEAST_SHARE * (last - first) as f64;
        (field.is_some() || (is_suite && turns >= LEAST_SWITCHES && is_habit)).then_some(())?;
        let stays: Vec<usize> = upper.chunk_by(|a, b| a == b).map(<[_]>::len).collect();
        let [opening, inner @ .., closing] = &stays[..] else { return None };
        let long = (2 * inner.iter().max()?).clamp(LEAST_NIGHTS, LONGEST_STAY);
        let switching = *opening..values.len() - closing;
        Some(Self { upper, gap, switching, field, long })
    }

    /// Brings one series to its usual mode, and returns its part if it has one. `place` gives the
    /// position among the family's nights of each of its values.
    pub(super) fn take_out(
        &self,
        raw: &mut [f64],
        logarithms: &mut [f64],
        place: &[usize],
        higher_is_worse: bool,
    ) -> Option<Alternation> {
        let was_steady = self.switching.start > self.long;
        let usual = if was_steady { self.upper[0] } else { !higher_is_worse };
        // A stay on the other level becomes a step, which is left in. One on the usual level is in
        // no hurry to end the finding.
        let stay = self.upper.len() - self.switching.end;
        let has_ended =
            stay > if self.upper[self.switching.end] == usual { LONGEST_STAY } else { self.long };
        let end = if has_ended { self.switching.end } else { usize::MAX };
        let is_other = |at: usize| self.upper[place[at]] != usual && place[at] < end;
        let switches =
            (1..raw.len()).filter(|&at| is_other(at) != is_other(at - 1) && place[at] < end);
        let away = |at: usize| {
            (logarithms[at] - logarithms[at - 1]) * if is_other(at) { 1.0 } else { -1.0 }
        };
        let moves: Vec<f64> = switches.map(away).collect();
        let size = middle(&moves);
        let agreeing = moves.iter().filter(|&&it| it / size > 0.5).count();
        if moves.len() < 2 || 4 * agreeing < 3 * moves.len() {
            return None;
        }
        for at in (0..raw.len()).filter(|&at| is_other(at)) {
            (raw[at], logarithms[at]) = (raw[at] / size.exp(), logarithms[at] - size);
        }
        let first_bad = (1..raw.len()).find(|&at| is_other(at) && !is_other(at - 1))?;
        let old = head(&raw[first_bad - 1..], NEAR);
        let new: Vec<f64> = old.iter().map(|value| value * size.exp()).collect();
        let mut field = self.field.clone();
        if let Some(field) = field.as_mut().filter(|_| usual) {
            std::mem::swap(&mut field.before, &mut field.after);
        }
        let change = Change {
            shape: Shape::Alternation,
            surprise: f64::INFINITY,
            ..Change::step(first_bad, old, &new)
        };
        (size.abs() >= self.gap / 3.0).then_some(Alternation { change, field, has_ended })
    }
}

/// Whether any recorded field has gone back to an earlier value.
pub(super) fn has_recurring_field(nights: &Nights) -> bool {
    let has_gap = |nights: &Vec<usize>| nights.windows(2).any(|pair| pair[0] + 1 < pair[1]);
    fields(nights.runs()).values().any(|values| values.len() > 1 && values.values().any(has_gap))
}

/// For each recorded field, the runs with each of its values.
fn fields<'a>(
    runs: impl Iterator<Item = &'a RunSummary>,
) -> IndexMap<&'a str, IndexMap<String, Vec<usize>>> {
    let mut fields = IndexMap::<_, IndexMap<_, Vec<_>>>::new();
    for (night, run) in runs.enumerate() {
        let versions = run.toolchain.iter().chain(&run.provenance);
        let versions = versions.map(|(name, value)| (name.as_str(), value.clone()));
        let host = run.host.clone().map(|host| ("host", host));
        for (name, value) in versions.chain(host).chain([("GPU count", run.gpu_count.to_string())])
        {
            fields.entry(name).or_default().entry(value).or_default().push(night);
        }
    }
    fields
}

/// The recorded field whose values tell the upper nights from the others. It then decides `upper`.
fn explaining(runs: &[&RunSummary], upper: &mut [bool], turns: usize) -> Option<FieldChange> {
    let fields = fields(runs.iter().copied());
    let ups = |nights: &[usize]| nights.iter().filter(|&&night| upper[night]).count();
    let all_ups = upper.iter().filter(|&&it| it).count();
    // Values that never come back, as one version after another, would explain anything.
    let recurring = fields.iter().filter(|(_, values)| values.len() <= (turns / 2).max(2));
    let (name, [low, high]) = recurring
        .map(|(name, values)| {
            let (high, low): (Vec<_>, Vec<_>) =
                values.iter().partition(|(_, nights)| 2 * ups(nights) > nights.len());
            (name, [low, high])
        })
        .find(|(_, [low, high])| {
            let right_low: usize = low.iter().map(|(_, nights)| nights.len() - ups(nights)).sum();
            let right_high: usize = high.iter().map(|(_, nights)| ups(nights)).sum();
            right_low as f64 >= TOLD_APART * (upper.len() - all_ups) as f64
                && right_high as f64 >= TOLD_APART * all_ups as f64
        })?;
    for (values, is_upper) in [(&low, false), (&high, true)] {
        values.iter().flat_map(|(_, nights)| *nights).for_each(|&night| upper[night] = is_upper);
    }
    let [before, after] = [low, high].map(|values| {
        values.iter().map(|(value, _)| value.as_str()).collect::<Vec<_>>().join(" or ")
    });
    FieldChange::between(name, &before, &after)
}
