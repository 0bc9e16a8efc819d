//! Owlet's Markdown, JUnit and CSV reports. This crate formats verdicts, and never decides one.
//!
//! A report is a [`markdown::Document`], which is then rendered within its destination's size
//! limit.

pub mod markdown;

mod annotations;
mod blessing;
mod comparison;
mod junit;
mod paired;
mod parts;
mod run;
mod summaries;

pub use annotations::annotations;
pub use blessing::blessing;
pub use comparison::comparison;
pub use junit::junit;
pub use paired::paired;
pub use parts::{
    breakage, cells_table, commit_range, excused_table, failures, problems_table, reasons,
    run_line, tally, toolchain_table,
};
pub use run::{Run, runs};
pub use summaries::add_part;

pub mod tiers;
