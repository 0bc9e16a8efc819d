//! One run of a sweep: what it owes, in which order, and what it has learnt.

mod conclusion;
mod coverage;
mod keys;
mod order;
mod state;
mod verdict;

pub use conclusion::{Conclusion, OpenGroup, ShardTally};
pub use order::BATCH;
pub use state::{Known, Night, Settings};
pub use verdict::{Fault, Problem, Verdict};
