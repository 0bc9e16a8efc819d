//! A sweep of every solution of a hipBLASLt build: what it remembers, and what it reports.

mod details;
mod memory;
mod names;
mod parts;
mod stored;
mod summary;

pub use details::{Coverage, Ending, Example, Group, Tally, UNPROVEN, Unreachable};
pub use memory::{Check, Entry, Failure, Memory, Outcome, Update};
pub use names::{Key, PART, Part, Shape, Size, is_group_name};
pub(crate) use parts::join;
pub use parts::{memory_name, recalled};
pub use stored::{MEMORY_BYTES, UPDATE_EXTENSION, memory_file};
pub(crate) use summary::summary;
pub use summary::{describe, proven_in_words};

/// How long a job may outlast its budget, to end its batches and look into their failures.
pub const OVERTIME: std::time::Duration = std::time::Duration::from_secs(3600);
