//! Whether something that runs on a schedule has gone silent.

use eval_model::suite::Suite;
use eval_model::{RunSummary, Timestamp, names, numbers};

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
pub(crate) fn heartbeat(runs: &[RunSummary]) -> Option<&RunSummary> {
    runs.iter().rfind(|run| run.scheduled).or(runs.last())
}

/// When a suite's newest data stops being current.
///
/// A suite that states no schedule is given three of its usual intervals: at least three days, and
/// at most four if it is the nightly, or else three weeks.
pub(crate) fn stale_after(runs: &[RunSummary], suite: &Suite) -> Option<Timestamp> {
    let last = heartbeat(runs)?;
    let every_hours = suite.every_hours.unwrap_or_else(|| {
        let alike = runs.iter().rev().filter(|run| run.scheduled == last.scheduled).take(11);
        let hours: Vec<_> =
            alike.map(|run| run.run.generated_at.as_second() as f64 / 3600.0).collect();
        let mut intervals: Vec<_> = hours.windows(2).map(|pair| pair[0] - pair[1]).collect();
        let usual = numbers::median(&mut intervals);
        let most_days = if suite.name == names::DEFAULT_SUITE { 4.0 } else { 21.0 };
        (usual.unwrap_or_default() * 3.0).clamp(72.0, most_days * 24.0) / GRACE
    });
    Some(late_after(last.run.generated_at, every_hours))
}

/// The newest run, if it is dated over a day ahead.
pub(crate) fn from_the_future(runs: &[RunSummary], now: Timestamp) -> Option<&RunSummary> {
    runs.last().filter(|run| run.run.generated_at.as_second() - now.as_second() > 86_400)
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
        assert_eq!(heartbeat(&runs), Some(&runs[0]));
        assert_eq!(heartbeat(&runs[1..]), Some(&runs[1]));
    }

    #[test]
    fn without_a_schedule_the_usual_interval_decides() {
        let weekly = [0, 168, 336].map(|hours| run(hours, Trigger::Scheduled));
        let suite = Suite::named("weekly");
        assert_eq!(stale_after(&weekly, &suite), Some(hour(336 + 3 * 168)));
        assert_eq!(stale_after(&weekly[..1], &suite), Some(hour(72)));
        assert_eq!(stale_after(&weekly, &Suite::named("nightly")), Some(hour(336 + 96)));
        assert_eq!(
            stale_after(&[run(0, Trigger::Scheduled), run(900, Trigger::Manual)], &suite),
            Some(hour(72))
        );
        assert_eq!(
            stale_after(&weekly, &Suite { every_hours: Some(24.0), ..suite }),
            Some(hour(336 + 36))
        );
    }
}
