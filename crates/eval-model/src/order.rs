//! The order of a suite's runs, which a wrong clock must not change.

use jiff::SignedDuration;

use crate::{Record, Timestamp};

/// A saved record that ended this close to now is taken to be tonight's.
const RECENT: SignedDuration = SignedDuration::from_hours(24);

/// Where a run stands in its history.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    /// What runs are sorted by. It is later than `ended` where a clock was wrong.
    pub order: Timestamp,
    pub ended: Timestamp,
}

impl Place {
    pub fn new(ended: Timestamp, ordered_at: Option<Timestamp>) -> Self {
        Self { order: ordered_at.unwrap_or(ended), ended }
    }
}

impl Record {
    #[doc(hidden)]
    pub fn place(&self) -> Place {
        Place::new(self.generated_at, self.ordered_at)
    }

    /// Puts a run that has just ended after the one at `newest`, whatever the clocks said.
    #[doc(hidden)]
    pub fn follow(&mut self, newest: Place) {
        if self.place().order <= newest.order {
            self.ordered_at = Some(
                newest.order.checked_add(SignedDuration::from_micros(1)).unwrap_or(newest.order),
            );
        }
    }

    /// Places a record that was saved earlier. Its own time decides, unless `newest` stands in the
    /// future.
    #[doc(hidden)]
    pub fn place_among(&mut self, newest: Place, now: Timestamp) {
        let is_recent = self.generated_at.duration_since(now).abs() < RECENT;
        if newest.order > now
            && (self.generated_at >= newest.ended || (newest.ended > now && is_recent))
        {
            self.follow(newest);
        }
    }

    /// Workflow runs are numbered in the order in which they were first started.
    #[doc(hidden)]
    pub fn workflow_number(&self) -> Option<u64> {
        self.workflow_run.as_ref()?.parse().ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hour(hours: i64) -> Timestamp {
        Timestamp::from_second(hours * 3600).unwrap()
    }

    fn comes_last(ended: i64, newest: Place, now: i64) -> bool {
        let mut record = Record::new("nightly", hour(ended), Vec::new());
        record.place_among(newest, hour(now));
        record.place().order > newest.order
    }

    #[test]
    fn a_saved_record_goes_by_its_time_unless_the_newest_run_stands_in_the_future() {
        let honest = Place::new(hour(100), None);
        assert!(comes_last(101, honest, 102) && !comes_last(99, honest, 102));
        assert!(comes_last(98, honest, 98), "tonight's, after a clock that was fast");
        assert!(!comes_last(10, honest, 98), "an old one stays old");
        let after_a_fast_clock = Place::new(hour(100), Some(hour(9000)));
        assert!(
            comes_last(124, after_a_fast_clock, 200) && !comes_last(99, after_a_fast_clock, 101)
        );
    }
}
