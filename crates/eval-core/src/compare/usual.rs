//! Whether a move is one that its series makes all the time.

use eval_model::{Comparison, History, Move, Threshold, Thresholds, names, threshold_of, units};

use crate::detect::nights::Nights;
use crate::detect::noise;

/// The nights that show what is usual.
#[doc(hidden)]
pub const USUAL_NIGHTS: usize = 60;
/// The fewest that can.
const LEAST_NIGHTS: usize = 10;
/// Two nights differ by 1.4 noise units, so this is about 3.5 standard deviations of a move.
#[doc(hidden)]
pub const USUAL_MOVE: f64 = 5.0;
/// A move about as large as this many earlier ones is a habit. One spike makes two.
const HABIT: usize = 4;
const ABOUT: f64 = 0.8;
/// How many noise units outside the series' range a usual move may end.
const USUAL_REACH: f64 = 2.0;

/// For a pull request, whose run is the newest of `history`: sets apart the moves that are usual
/// for their series, even those past a threshold that the user gave. A gated metric keeps its moves.
pub fn drop_usual_moves(comparison: &mut Comparison, history: &History, thresholds: &Thresholds) {
    let is_kept = |threshold: &Threshold| threshold.gated;
    drop_usual(history.runs().len().saturating_sub(1), comparison, history, thresholds, is_kept);
}

/// The same by the runs before the one at `end`, but a threshold that gives a size is obeyed.
pub(super) fn drop_usual_before(
    end: usize,
    comparison: &mut Comparison,
    history: &History,
    thresholds: &Thresholds,
) {
    let is_kept = |it: &Threshold| it.gated || it.pct.or(it.abs).or(it.mad).is_some();
    drop_usual(end, comparison, history, thresholds, is_kept);
}

fn drop_usual(
    end: usize,
    comparison: &mut Comparison,
    history: &History,
    thresholds: &Thresholds,
    is_kept: fn(&Threshold) -> bool,
) {
    if comparison.moves.is_empty() || end < LEAST_NIGHTS {
        return;
    }
    let (nights, runs) = (Nights::of(history), history.runs());
    let against = || runs.iter().rfind(|it| Some(&it.run) == comparison.against.as_ref());
    let conditions = runs.get(end).or_else(against).map(|run| &run.conditions);
    let is_noise = |moved: &Move| {
        let key = names::key(&moved.entry, &moved.cell);
        let threshold = threshold_of(thresholds, &key, &moved.metric).unwrap_or_default();
        if is_kept(&threshold) {
            return None;
        }
        let series = history.cells().get(history.current_key(&key))?.series.get(&moved.metric)?;
        let factor = units::factor(moved.unit.as_deref(), series.unit.as_deref())?;
        let tracks = nights.tracks(series, threshold.across_parts);
        let track = tracks
            .iter()
            .rfind(|track| conditions.is_none_or(|it| it.changes(&track.conditions).is_empty()))?;
        let past = &track.values[..track.runs.partition_point(|&run| run < end)];
        Some(is_usual(past, moved.before.as_f64()? * factor, moved.after.as_f64()? * factor))
    };
    let usual = comparison.moves.extract_if(.., |moved| is_noise(moved) == Some(true));
    comparison.usual.extend(usual);
    comparison.within_noise = comparison.usual.len();
}

/// How far a night strays from the level of these values, as a share of it. None if they are too
/// few to tell.
#[doc(hidden)]
pub fn relative_noise(nights: &[f64]) -> Option<f64> {
    let recent = &nights[nights.len().saturating_sub(USUAL_NIGHTS)..];
    (recent.len() >= LEAST_NIGHTS).then(|| noise::of(&noise::rescale(recent)))
}

/// Whether the series often moves so far, and has been where the move ends.
fn is_usual(past: &[f64], before: f64, after: f64) -> bool {
    let past = &past[past.len().saturating_sub(USUAL_NIGHTS)..];
    let scaled = noise::rescale(&[past, &[before, after]].concat());
    let (past, &[before, after]) = scaled.split_at(past.len()) else { return false };
    if past.len() < LEAST_NIGHTS {
        return false;
    }
    let (size, noise) = ((after - before).abs(), noise::of(past));
    let alike = noise::moves(past).filter(|&earlier| earlier >= ABOUT * size).count();
    // A series that flips between two modes has a large noise, which says nothing of a third level.
    let reach = (USUAL_REACH * noise).min(size / 2.0);
    let has_been_there =
        past.iter().any(|value| (after - value) * (after - before).signum() <= reach);
    (size <= USUAL_MOVE * noise || alike >= HABIT) && has_been_there
}
