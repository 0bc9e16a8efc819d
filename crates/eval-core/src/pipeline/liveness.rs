//! Whether something that runs on a schedule has gone silent.

use eval_model::{RunSummary, Timestamp};

/// How many periods may pass before a run is late.
const GRACE: f64 = 1.5;

/// The time after which the run that follows one at `last` is late.
pub fn late_after(last: Timestamp, every_hours: f64) -> Timestamp {
    let allowed = (every_hours * GRACE * 3600.0) as i64;
    Timestamp::from_second(last.as_second().saturating_add(allowed)).unwrap_or(Timestamp::MAX)
}

/// Whether more than one and a half periods have passed since `last`.
pub fn is_late(last: Timestamp, every_hours: f64, now: Timestamp) -> bool {
    now.as_second() > late_after(last, every_hours).as_second()
}

/// The run that shows a suite's schedule to be alive, among runs that are oldest first.
///
/// A manual run does not hide a dead schedule, so it counts only where none was ever scheduled.
pub fn heartbeat(runs: &[RunSummary]) -> Option<&RunSummary> {
    runs.iter().rfind(|run| run.scheduled).or(runs.last())
}

/// The run since which a suite has been silent, if it is late. With no schedule or no runs it never is.
pub fn silent_since(runs: &[RunSummary], every_hours: Option<f64>, now: Timestamp) -> Option<&RunSummary> {
    let every_hours = every_hours?;
    heartbeat(runs).filter(|last| is_late(last.run.generated_at, every_hours, now))
}

#[cfg(test)]
mod tests {
    use eval_model::{Record, Trigger};

    use super::*;

    fn hour(hours: i64) -> Timestamp {
        Timestamp::from_second(hours * 3600).unwrap()
    }

    fn run(hours: i64, trigger: Trigger) -> RunSummary {
        let mut record = Record::new("nightly", hour(hours), Vec::new());
        record.trigger = trigger;
        RunSummary::of(&record)
    }

    #[test]
    fn a_daily_run_is_late_after_36_hours() {
        assert!(!is_late(hour(0), 24.0, hour(36)));
        assert!(is_late(hour(0), 24.0, hour(37)));
        assert!(!is_late(hour(0), f64::MAX, hour(1_000_000)));
    }

    #[test]
    fn a_manual_run_does_not_hide_a_dead_schedule() {
        let runs = [run(0, Trigger::Scheduled), run(47, Trigger::Manual)];
        assert_eq!(silent_since(&runs, Some(24.0), hour(48)), Some(&runs[0]));
        assert_eq!(silent_since(&runs[1..], Some(24.0), hour(48)), None);
        assert_eq!(silent_since(&runs, None, hour(4800)), None);
    }
}
