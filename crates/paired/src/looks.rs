//! When runs may stop, and what each such look may risk.

/// The chance that any interval misses its truth, at any look.
const RISK: f64 = 0.02;
pub(crate) const FIRST_LOOK: usize = 4;
/// A change within this counts as none, unless the user says otherwise.
pub(crate) const MARGIN_PERCENT: f64 = 3.0;

/// The numbers of timed pairs after which runs may stop: 4, 6, 8, 12, 16, 24 and so on, and `most`.
fn looks(most: usize) -> impl Iterator<Item = usize> {
    let next =
        |&look: &usize| Some(if look.is_power_of_two() { look * 3 / 2 } else { look * 4 / 3 });
    std::iter::successors(Some(FIRST_LOOK), next).take_while(move |&look| look < most).chain([most])
}

pub(crate) fn is_look(timed: usize, most: usize) -> bool {
    looks(most).any(|look| look == timed)
}

/// Each metric's share of the risk at each look.
pub(crate) fn risk(metrics: usize, most: usize) -> f64 {
    RISK / (metrics.max(1) * looks(most).count()) as f64
}
