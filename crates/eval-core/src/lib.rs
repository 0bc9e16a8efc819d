//! Judge, bless and compare benchmark results, and detect lasting changes.

mod detect;
#[doc(hidden)]
pub mod pipeline;

pub use detect::*;
pub use eval_model::*;
