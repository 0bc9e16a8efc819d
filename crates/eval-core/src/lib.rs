//! Judge, bless and compare benchmark results, and detect lasting changes.

mod bless;
mod detect;
mod judge;
#[doc(hidden)]
pub mod pipeline;

pub use bless::{BaselineChange, BaselineChangeKind, BlessError, BlessOptions, Blessing, bless};
pub use detect::*;
pub use eval_model::*;
pub use judge::judge;
pub use pipeline::compare::{compare, what_changed};
