//! GitHub's Markdown: a workload's words as inert text, and documents that fit a size limit.
//!
//! Whatever takes "Markdown" here expects foreign text to have passed [`code`] or [`text`].

mod document;
mod inline;

pub use document::{Document, Limit, Table};
pub use eval_model::words::clip;
pub use inline::{code, in_table, link, text};
