//! The operators of a `registry` entry, and the speedups that benchmarks measure for them.

mod summary;
mod tiers;

pub(crate) use summary::summary;
pub use tiers::*;
