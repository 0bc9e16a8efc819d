//! Runs GEMMs under the rocjitsu emulator and reads its evidence. It never passes a case on exit
//! status alone.
//!
//! A [`Workload`] lists its checks. [`run`] makes sure of their prerequisites, runs them on several
//! workers, and writes the reports as it goes. A [`sweep`] decides what to run as it goes, and has
//! a schedule and reports of its own.

pub mod sweep;

mod case;
mod converter;
mod detector;
mod error;
mod evidence;
mod files;
mod launch;
mod options;
mod outcome;
mod reports;
mod row;
mod schedule;
mod tools;
mod workloads;

pub use error::Error;
pub use options::{Options, Replay, Search};
pub use outcome::{CaseResult, Outcome};
pub use reports::Summary;
pub use schedule::{Ended, run};
pub use workloads::Workload;

type Result<T, E = Error> = std::result::Result<T, E>;
