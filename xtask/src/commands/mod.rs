//! One module for each command: its flags, and its calls of the stages.

pub(crate) mod ab;
pub(crate) mod acknowledge;
pub(crate) mod alert;
pub(crate) mod bisect;
pub(crate) mod changes;
pub(crate) mod check;
pub(crate) mod ci_health;
pub(crate) mod compare;
pub(crate) mod completions;
pub(crate) mod cpu_gemm;
pub(crate) mod dashboard;
pub(crate) mod export;
pub(crate) mod forget;
pub(crate) mod import;
pub(crate) mod init;
pub(crate) mod merge;
pub(crate) mod nightly;
pub(crate) mod preview;
pub(crate) mod publish;
pub(crate) mod refresh_baselines;
pub(crate) mod registry;
pub(crate) mod report;
pub(crate) mod rocjitsu;
pub(crate) mod run;
pub(crate) mod schema;
pub(crate) mod validate;
