//! Reads the solutions of a hipBLASLt build, and plans the problems that check them. It runs
//! nothing.
//!
//! A [`Library`] and a memory make a [`Night`], which says what to run, takes in each [`Verdict`],
//! and gives a [`Conclusion`] whenever it is asked.

mod hardware;
mod library;
mod night;
mod predicate;
mod problem_type;
mod shrink;
mod sizes;
mod solution;

pub use hardware::Device;
pub use library::{Damage, Library};
pub use night::{
    BATCH, Conclusion, Fault, Known, Night, OpenGroup, Problem, Settings, ShardTally, Verdict,
};
pub use problem_type::Kind;
pub use shrink::Shrinker;
pub use sizes::Bounds;
pub use solution::{Name, Solution};
