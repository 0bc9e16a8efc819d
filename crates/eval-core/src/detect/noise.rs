//! How much a series varies from night to night, on a scale where sizes are shares of the level.

use eval_model::numbers::median;

/// No series is taken to be steadier than this share of its level.
pub(super) const LEAST_NOISE: f64 = 0.002;
/// Local noise is taken from this many nights on either side.
const REACH: usize = 24;
/// The part that large moves play in the noise.
const TAIL_WEIGHT: f64 = 0.2;
/// Neighbouring nights share one estimate, which saves most of the work.
const BLOCK: usize = 12;

/// Finite values on the working scale: logarithms, or shares of the usual magnitude if any is zero
/// or the signs differ. The order of values is kept.
pub(crate) fn rescale(values: &[f64]) -> Vec<f64> {
    if values.iter().all(|&value| value > 0.0) {
        return values.iter().map(|value| value.ln()).collect();
    }
    if values.iter().all(|&value| value < 0.0) {
        return values.iter().map(|value| -(-value).ln()).collect();
    }
    let magnitudes: Vec<f64> =
        values.iter().map(|value| value.abs()).filter(|&size| size > 0.0).collect();
    let usual = if magnitudes.is_empty() { 1.0 } else { middle(&magnitudes) };
    values.iter().map(|value| (value / usual).clamp(-1e12, 1e12)).collect()
}

/// The median; NaN if there are no values.
pub(super) fn middle(values: &[f64]) -> f64 {
    let count = values.len();
    let of = |lowest: &[f64]| lowest[(count - 1) / 2].midpoint(lowest[count / 2]);
    match count {
        0 => f64::NAN,
        1..8 => of(&lowest::<4>(values)),
        8..16 => of(&lowest::<8>(values)),
        16..28 => of(&lowest::<14>(values)),
        28..32 => of(&lowest::<16>(values)),
        _ => median(&mut values.to_vec()).unwrap_or(f64::NAN),
    }
}

/// The `N` lowest values, in order. For the few that a level has, this insertion without branches
/// is several times as fast as a selection.
fn lowest<const N: usize>(values: &[f64]) -> [f64; N] {
    let mut kept = [f64::INFINITY; N];
    for &value in values {
        let earlier = kept;
        kept[0] = if value < earlier[0] { value } else { earlier[0] };
        let mut place = 1;
        while place < N {
            let lower = if value < earlier[place] { value } else { earlier[place] };
            kept[place] = if earlier[place - 1] > lower { earlier[place - 1] } else { lower };
            place += 1;
        }
    }
    kept
}

/// The sizes of the moves from each night to the next.
pub(crate) fn moves(values: &[f64]) -> impl Iterator<Item = f64> {
    values.windows(2).map(|pair| (pair[1] - pair[0]).abs())
}

/// The standard deviation that these moves suggest. Their median ignores spikes and steps; their
/// 80th percentile notices a series that often jumps between two modes.
pub(super) fn of_moves(moves: impl IntoIterator<Item = f64>) -> f64 {
    // No move is negative, so their bits are in their order. So few sort sooner than they select.
    let mut bits = Vec::from_iter(moves.into_iter().map(f64::to_bits));
    bits.sort_unstable();
    let Some(last) = bits.len().checked_sub(1) else { return 0.0 };
    let [usual, high] = [last / 2, last * 4 / 5].map(|at| f64::from_bits(bits[at]));
    // For normal noise, these quantiles are 0.954 and 1.812 standard deviations.
    (1.0 - TAIL_WEIGHT) * usual / 0.954 + TAIL_WEIGHT * high / 1.812
}

/// The noise of one stretch.
pub(crate) fn of(values: &[f64]) -> f64 {
    of_moves(moves(values))
}

/// The noise around each night, on the working scale.
pub(super) fn local(values: &[f64]) -> Vec<f64> {
    let moves: Vec<f64> = moves(values).collect();
    let mut noise = Vec::with_capacity(values.len());
    for start in (0..values.len()).step_by(BLOCK) {
        let end = (start + BLOCK / 2 + REACH).max(2 * REACH).min(moves.len());
        let window = moves[end.saturating_sub(2 * REACH)..end].iter().copied();
        noise.resize((start + BLOCK).min(values.len()), of_moves(window).max(LEAST_NOISE));
    }
    noise
}
