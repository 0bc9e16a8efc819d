//! Evaluates one suite in a given root: plans it, runs it, judges it and stores its record.
//!
//! This crate never prints, and changes nothing about its process, so several [`Evaluation`]s may
//! run at once. It alone joins the stages planner, gpu-runner and harvester.

pub mod conceal;
pub mod files;
pub mod operator_reports;
pub mod owned;
pub mod structure;

mod assemble;
mod confirm;
mod evaluation;
mod event;
mod forms;
mod keep;
mod machine;
mod merge;
mod options;
mod origin;
mod pairing;
mod prepare;
mod repeater;
mod rerun;
mod select;
mod session;
#[cfg(test)]
mod tests;
mod trim;
mod work_folder;

pub use assemble::judge_harvests;
pub use evaluation::Evaluation;
pub use event::{Event, Listener};
pub use keep::{locate_files, store};
pub use machine::lost_baselines;
pub use merge::merge;
pub use options::{Clock, Environment, Placement, Selection};
pub use origin::{Origin, misconfigured};
pub use pairing::{Checkout, Pairing, Turns, Unbuilt};
pub use rerun::{Rerun, glob_of};
pub use select::can_select;
