//! Owlet's shared types and their stored form. This crate does no I/O.
//!
//! The types at the root are re-exported by `owlet-eval-core`, which is the public API.
//! Those in [`plan`], [`results`], [`forms`] and [`suite`] only pass between Owlet's own stages.

pub mod aliases;
pub mod ci_health;
pub mod details;
pub mod forms;
pub mod health;
pub mod investigation;
pub mod limits;
pub mod metric_names;
pub mod names;
pub mod news;
pub mod numbers;
pub mod open;
pub mod order;
pub mod paired;
pub mod paths;
pub mod pattern;
pub mod plan;
pub mod results;
pub mod shell;
pub mod skimmed;
pub mod suite;
pub mod summary;
pub mod tidy;
pub mod units;
pub mod words;

mod analysis;
mod baseline;
mod better;
mod cell;
mod comparison;
mod counts;
mod earlier;
mod expectation;
mod history;
mod metric;
mod record;
mod row;
mod run_ref;
mod stored;
mod thresholds;
mod time;
mod title;
mod value;

pub use analysis::*;
pub use baseline::*;
pub use better::Better;
pub use cell::*;
pub use comparison::*;
pub use counts::Counts;
pub use earlier::*;
pub use expectation::*;
pub use history::*;
pub use indexmap::IndexMap;
pub use jiff::Timestamp;
pub use metric::*;
pub use metric_names::{STEP_TIME, WALL_CLOCK};
pub use record::*;
pub use row::*;
pub use run_ref::RunRef;
pub use stored::ReadError;
pub use thresholds::*;
pub use value::*;

/// Free-form JSON fields, in their written order.
pub type Details = serde_json::Map<String, serde_json::Value>;

/// Named texts, sorted by name: parameters, versions, variables.
pub type Labels = std::collections::BTreeMap<String, String>;

pub(crate) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
