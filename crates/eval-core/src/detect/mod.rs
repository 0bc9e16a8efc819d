//! Change detection: what moved for good, what fails and since when, and what is flaky.
//!
//! One series goes through `fit` (propose levels), `evidence` (test each step) and `drift`.
//! A suite adds `nights` (which runs count), `shifts` and `standing` (one series' part and its
//! state) and `findings` (control of chance, and grouping).

#[doc(hidden)]
pub mod confirm;
mod drift;
mod evidence;
pub(crate) mod failures;
mod findings;
mod fit;
pub(crate) mod nights;
pub(crate) mod noise;
mod remembered;
mod series;
mod shifts;
mod standing;
mod sudden;
#[doc(hidden)]
pub mod watch;

use eval_model::{Acknowledgement, Analysis, History, Thresholds};
pub use series::{Alarm, Change, Detection, detect, replay};

/// What a suite's history says: its lasting changes, its failures' first bad runs and its flaky
/// cells.
///
/// Only scheduled runs are read, and values are only compared within one device, power mode and
/// method. Of `thresholds`, the sizes play no part; `neutral`, `derived`, `higher_is_better` and
/// `across_parts` do. The more series a suite has, the more evidence a change needs. A regression
/// stays open, however old it is, until it recovers or is acknowledged.
pub fn analyse(
    history: &History,
    thresholds: &Thresholds,
    acknowledged: &[Acknowledgement],
) -> Analysis {
    watch::analyse(&nights::Nights::of(history), thresholds, acknowledged).0
}
