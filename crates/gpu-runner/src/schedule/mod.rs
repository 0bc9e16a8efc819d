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
pub(crate) use slots::{Capacity, Claim, Slots, Start};
