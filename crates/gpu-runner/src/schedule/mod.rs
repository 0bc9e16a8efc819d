//! The scheduling policy. It does no I/O and reads no clock.
//!
//! [`Needs`] says when a job may run, [`start_order`] ranks the jobs, and [`Slots`] says which
//! starts now, and where.

mod needs;
mod order;
mod slots;
#[cfg(test)]
mod tests;

pub(crate) use needs::Needs;
pub(crate) use order::start_order;
pub(crate) use slots::{Slots, Start};

/// What a job takes while it runs.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Claim {
    pub(crate) gpus: usize,
    /// Whether nothing else may run beside it.
    pub(crate) alone: bool,
}

/// What may be taken at one time.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Capacity {
    pub(crate) gpus: usize,
    pub(crate) jobs: usize,
    /// Of those, the jobs without a GPU.
    pub(crate) cpu_jobs: usize,
}
