//! Whether a regression still needs someone.

use std::collections::HashMap;

use eval_model::{Acknowledgement, MoveKind, Shift, ShiftState, Timestamp, units};

use super::evidence::{NEAR, tail};
use super::nights::{Nights, Track};
use super::noise::middle;
use super::series::Change;

/// A regression under this share of its old level is only noted, however certain it is.
const LEAST_REGRESSION: f64 = 0.01;
/// This many nights in a row at the old level are a recovery.
pub(crate) const RECOVERY_NIGHTS: usize = 3;

/// What decides a regression's state, beside its own series.
pub(super) struct Standing<'a> {
    nights: &'a Nights<'a>,
    acknowledged: HashMap<(&'a str, &'a str), Vec<&'a Acknowledgement>>,
    /// The last run that ended at each time.
    ended: HashMap<Timestamp, usize>,
}

impl<'a> Standing<'a> {
    pub(super) fn new(nights: &'a Nights<'a>, entries: &'a [Acknowledgement]) -> Self {
        let mut acknowledged: HashMap<_, Vec<_>> = HashMap::new();
        for entry in entries {
            let series = (nights.history.current_key(&entry.cell), entry.metric.as_str());
            acknowledged.entry(series).or_default().push(entry);
        }
        let runs = nights.history.runs().iter().enumerate();
        let ended = runs.map(|(run, summary)| (summary.place.ended, run)).collect();
        Self { nights, acknowledged, ended }
    }

    /// Sets `now` and `state` for the change at `(track, position)` among a series' `changes`.
    pub(super) fn settle(
        &self,
        tracks: &[Track],
        changes: &[Vec<(Change, bool)>],
        (number, position): (usize, usize),
        shift: &mut Shift,
    ) {
        let track = &tracks[number];
        let change = &changes[number][position].0;
        let newest = changes[number].last().map_or(change, |(newest, _)| newest);
        let present = &track.values[newest.settled..];
        shift.now = if present.len() > NEAR { middle(tail(present, NEAR)) } else { newest.after };
        if shift.kind != MoveKind::Regression {
            return;
        }
        let later_levels = changes[number][position + 1..].iter().map(|(later, _)| later.after);
        let carried = carried_levels(tracks, changes, number, shift.now);
        let mut levels = later_levels.chain([shift.now]).chain(carried);
        let began = track.runs[change.first_bad];
        shift.state = if levels.any(|level| is_within(shift, level, shift.before))
            || has_just_recovered(shift, present)
        {
            ShiftState::Recovered
        } else {
            match self.unrecovered(shift, Some(began), self.nights.run(began).place.ended) {
                ShiftState::Open if is_slight(shift) => ShiftState::Noted,
                state => state,
            }
        };
    }

    /// Sets `state` for a series' second mode. That has no first night which an acknowledgement
    /// could come before: its visits go on.
    pub(super) fn settle_alternation(&self, has_ended: bool, shift: &mut Shift) {
        shift.state = match shift.kind {
            MoveKind::Regression if has_ended => ShiftState::Recovered,
            MoveKind::Regression => self.unrecovered(shift, None, Timestamp::MIN),
            _ => ShiftState::Noted,
        };
    }

    /// The state of a regression that has not recovered. It began at `time`, with `run` unless that
    /// is pruned.
    pub(super) fn unrecovered(
        &self,
        shift: &Shift,
        run: Option<usize>,
        time: Timestamp,
    ) -> ShiftState {
        // Where both runs are known their order decides, as a clock may have been wrong.
        let began_by = |as_of| {
            run.zip(self.ended.get(&as_of)).map_or(time <= as_of, |(run, &newest)| run <= newest)
        };
        let covers = |entry: &&Acknowledgement| {
            let factor = units::factor(entry.unit.as_deref(), shift.unit.as_deref());
            let Some(level) = factor.map(|factor| factor * entry.level) else { return false };
            entry.as_of.is_none_or(began_by)
                && (is_within(shift, shift.after, level) || is_within(shift, shift.now, level))
        };
        let entries = self.acknowledged.get(&(shift.key.as_str(), shift.metric.as_str()));
        if entries.is_some_and(|entries| entries.iter().any(covers)) {
            ShiftState::Acknowledged
        } else if self.is_retired(&shift.key) {
            ShiftState::Retired
        } else {
            ShiftState::Open
        }
    }

    /// Whether the cell has left the suite. One that only stopped reporting a metric has not.
    fn is_retired(&self, key: &str) -> bool {
        let history = self.nights.history;
        let cell = history.cells().get(key);
        let mut runs = (0..self.nights.len()).rev().map(|night| self.nights.attempts(night)[0]);
        let is_absent = |run| match cell.and_then(|cell| cell.verdict(run)) {
            Some(_) => Some(false),
            None => history.proves_absence(key, run).then_some(true),
        };
        runs.find_map(is_absent).unwrap_or(false)
    }
}

fn is_slight(shift: &Shift) -> bool {
    [shift.after, shift.now]
        .iter()
        .all(|level| (level - shift.before).abs() < LEAST_REGRESSION * shift.before.abs())
}

/// Whether `level` is no worse than `limit`, give or take what cannot be told apart.
pub(super) fn is_within(shift: &Shift, level: f64, limit: f64) -> bool {
    let size = shift.after - shift.before;
    let slack = (1.5 * shift.noise).max(LEAST_REGRESSION * limit.abs()).min(size.abs() / 3.0);
    (level - limit) * size.signum() <= slack
}

/// Whether the newest nights of `level` are back, where the rest of it has hardly ever been.
fn has_just_recovered(shift: &Shift, level: &[f64]) -> bool {
    let halfway = shift.before.midpoint(shift.after);
    let is_back = |value: &&f64| (**value - halfway) * (shift.after - shift.before) < 0.0;
    let back = level.iter().rev().take_while(is_back).count();
    let (earlier, newest) = level.split_at(level.len() - back);
    back >= RECOVERY_NIGHTS
        && is_within(shift, middle(newest), shift.before)
        && earlier.iter().filter(is_back).count() * 20 <= earlier.len()
}

/// After a track's conditions have ended, its level is carried on by the changes within later
/// ones. A fix then still counts, though no value is compared across conditions.
fn carried_levels(
    tracks: &[Track],
    changes: &[Vec<(Change, bool)>],
    number: usize,
    mut level: f64,
) -> Vec<f64> {
    let ended = tracks[number].nights.last().copied().unwrap_or_default();
    let mut levels = Vec::new();
    for (track, changes) in tracks.iter().zip(changes).skip(number + 1) {
        for (change, _) in changes.iter().filter(|(it, _)| track.nights[it.first_bad] > ended) {
            level *= change.after / change.before;
            levels.push(level);
        }
    }
    levels
}
