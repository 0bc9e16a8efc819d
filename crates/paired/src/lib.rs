//! Decides what differs between two commits that are run in turn. This crate never runs anything.
//!
//! Run each job that a [`Referee`] wants once on each side, in [`Side::order`], and give it the
//! rows. A [`Trial`] asks what differs at all, a [`Contrast`] whether known symptoms do, and a
//! [`Scale`] on which side of a proven difference a commit lies.

mod contrast;
mod interval;
mod job;
mod looks;
mod outcomes;
mod pairs;
mod reading;
mod scale;
mod series;
mod side;
mod tally;
mod trial;

pub use contrast::{Answer, Contrast, Effort};
pub use scale::Scale;
pub use side::{Referee, Side};
pub use trial::{Rules, Trial};
