//! Owlet's Markdown, JUnit and CSV reports. This crate formats verdicts, and never decides one.
//!
//! A report is a [`markdown::Document`], which is then rendered within its destination's size limit.

pub mod markdown;

mod comparison;

pub use comparison::{comparison, tally, toolchain_table};
