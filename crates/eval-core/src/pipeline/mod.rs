//! Decisions that only Owlet's own stages need. This module is no public API.

pub mod assemble;
pub mod compare;
pub mod confirm;
pub(crate) mod forms;
pub mod kernels;
pub mod liveness;
pub mod machine;
pub mod merge;
pub mod numbers;
pub mod repeats;
pub mod sanitizer;
pub mod speedups;
pub mod trigger;
