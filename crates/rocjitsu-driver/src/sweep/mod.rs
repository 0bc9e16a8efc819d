//! Every solution of a build, each forced by its index.

mod bench;
mod cells;
mod inputs;
mod isolate;
mod journal;
mod judge;
mod options;
mod progress;
mod reports;
mod schedule;

pub use options::{Chosen, Sweep};
pub use reports::{Failure, Report};
pub use schedule::run;

/// As `--workload` spells it.
pub const NAME: &str = "sweep";
