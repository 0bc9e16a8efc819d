//! Owlet's child processes: own group, deadline, capped logs. This crate never leaves one behind.
//!
//! A [`Command`] runs in a process group of its own, with no input unless it is given some. However
//! it ends, whatever it started gets TERM and, after a grace period, KILL. On Linux that includes
//! processes that left the group, which are found by ancestry and by the inherited variable
//! [`LINEAGE`].
//!
//! Running never fails: a program that cannot be started is one more [`Ending`].

mod command;
mod family;
mod interrupt;
mod leader;
mod lines;
mod log;
mod outcome;
mod procfs;
mod run;
mod supervise;
mod watchdog;

pub use command::{Command, LINEAGE, is_token};
pub use interrupt::Interrupt;
pub use log::{LOG_BYTES, log_tail, settle_log};
pub use outcome::{Captured, Ending, Finished, Stream};
pub use watchdog::Watchdog;
