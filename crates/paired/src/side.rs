//! The two commits, and the order in which they run.

use eval_model::Row;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Base = 0,
    Head = 1,
}

impl Side {
    /// The order within a job's pair of this number. Over two pairs each side goes first once and
    /// runs twice in a row once, so drift and warm caches cancel.
    pub fn order(pair: usize) -> [Self; 2] {
        if pair.is_multiple_of(2) { [Self::Base, Self::Head] } else { [Self::Head, Self::Base] }
    }
}

/// Says how long two commits run in turn.
pub trait Referee {
    /// Whether another pair of runs could decide something about `job`.
    fn wants(&self, job: &str) -> bool;

    /// Takes the rows of one more run of `job` on each side. The first pair only warms up: its
    /// failures count, and its timings do not.
    fn add(&mut self, job: &str, rows: [&[Row]; 2]);
}
