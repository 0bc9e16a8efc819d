//! The window of days that figures cover, and sums with times.

use eval_model::Timestamp;

pub(crate) const WINDOW_DAYS: u32 = 14;
pub(crate) const DAY_SECONDS: i64 = 86_400;

pub(crate) fn days_before(time: Timestamp, days: i64) -> Timestamp {
    Timestamp::from_second(time.as_second() - days * DAY_SECONDS).unwrap_or(Timestamp::MIN)
}

/// Never negative: a job that a re-run carried over started before it was created.
pub(crate) fn seconds_between(from: Timestamp, to: Timestamp) -> f64 {
    (to.as_second() - from.as_second()).max(0) as f64
}
