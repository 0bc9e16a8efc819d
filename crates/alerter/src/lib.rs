//! Keeps Owlet's regression issue and pull-request comment. It never edits what it did not write.
//!
//! An alert has three steps: [`find`] the suite's issue, [`plan`] what to do, which is pure, and
//! [`send`] it. All that must be remembered between nights is in a marker at the top of the issue's
//! body.

mod aorta;
mod evidence;
mod findings;
mod github;
mod hashes;
mod memory;
mod message;
mod night;
mod plan;
mod render;
mod review;

pub use github::{Sent, comment_on_pull_request, find, send};
pub use message::{Action, Message};
pub use night::Past;
pub use plan::{Known, Plan, plan, plan_silence};

#[cfg(test)]
mod tests;
