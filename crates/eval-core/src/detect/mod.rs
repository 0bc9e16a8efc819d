//! Change detection: what moved for good, what fails and since when, and what is flaky.
//!
//! | Part | Files |
//! |---|---|
//! | Which values are compared | `nights`, `shifts`, `families`, `pools`, `modes` |
//! | Raising steps, night by night | `pass`, over each `line` and `family`, by `rarity`; then `causes` and `course` |
//! | One series with hindsight | `series`, through `fit`, `evidence` and `drift` |
//! | Findings | `findings` (grouping), `scope` (titles), `standing` (states), `remembered`, `identity` and `told` |

mod causes;
#[doc(hidden)]
pub mod confirm;
mod course;
mod drift;
mod evidence;
pub(crate) mod failures;
mod families;
mod family;
pub(crate) mod far_off;
mod findings;
mod fit;
mod identity;
mod line;
mod modes;
pub(crate) mod nights;
pub(crate) mod noise;
mod pass;
mod pools;
mod rarity;
mod remembered;
mod repeats;
mod scope;
mod series;
mod shifts;
pub(crate) mod standing;
mod sudden;
mod told;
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
    watch::analyse(
        &nights::Nights::of(history),
        thresholds,
        acknowledged,
        &history.carried.regressions,
    )
    .0
}
