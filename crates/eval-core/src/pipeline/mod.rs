//! Decisions that only Owlet's own stages need. This module is no public API.

pub mod confirm;
pub mod liveness;
pub mod numbers;
pub mod sanitizer;
pub mod speedups;
