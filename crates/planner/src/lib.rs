//! Reads Owlet's configuration and expands it to jobs. This crate runs nothing.
//!
//! [`Config::load`] reads `config/owlet.yaml`, [`Config::suite`] reads the files that one suite
//! names, and [`plan()`] expands that suite's matrix. Each step gives all of its faults at once;
//! [`validate()`] gives those of every step and suite together.

pub mod registry;

mod acknowledged;
mod baselines;
mod config;
mod error;
mod field;
mod machine;
mod matrix;
mod outline;
mod plan;
mod results;
mod rocjitsu;
mod schema;
mod select;
mod sweep;
mod templates;
mod thresholds;
mod uncommented;
mod validate;

pub use acknowledged::{acknowledged_text, acknowledged_text_with, read_acknowledged};
pub use baselines::{
    baselines_text, read_baselines, read_baselines_to_refresh, refreshed_baselines_text,
};
pub use config::{
    BaselinesFrom, CONFIG_PATH, Config, DEFAULT_BASELINES, DEFAULT_BRANCH, DEFAULT_MATRIX,
    Overrides, apply_aliases, webhooks_in,
};
pub use decode::yaml::Fault;
pub use error::Error;
pub use plan::{CLAIMS, LOGS, PlanOptions, ShardChoice, is_own_folder, plan};
pub use schema::{SCHEMA_NAMES, schema};
pub use select::selecting;
pub use thresholds::read_thresholds;
pub use validate::{SuiteSize, Validation, validate};
