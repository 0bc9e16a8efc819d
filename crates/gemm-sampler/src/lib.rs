//! A repeatable stream of GEMM problems. This crate does no I/O.
//!
//! A [`Profile`] lists what may be drawn, and a [`Seed`] fixes the draws. The stream is the one
//! that hipBLASLt's sampler gets from CPython's `random.Random(seed)`.

mod problem;
mod profile;
mod seed;
mod stream;

pub use problem::{Activation, Case, Problem, Scalar, Transpose, case_id};
pub use profile::{Family, Profile, ProfileError};
pub use seed::{Seed, SeedError};
pub use stream::Stream;
