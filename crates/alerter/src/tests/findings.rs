//! Lasting regressions, which only a history shows.

use std::ops::Range;

use eval_model::investigation::{Cause, Evidence, Investigation, Step, Symptom};
use eval_model::{Acknowledgement, Metric};

use super::*;

const STEP_NIGHT: i64 = 20;

struct Project {
    tracker: Tracker,
    history: History,
}

impl Project {
    /// Twenty quiet nights, then ten that are half as slow again.
    fn with_open_regression() -> Self {
        let mut project = Self { tracker: Tracker::new(), history: History::default() };
        assert_eq!(project.nights(20, 10.0), [""; 0]);
        assert_eq!(project.nights(10, 15.0), ["open"]);
        project
    }

    fn next_record(&self, level: f64) -> Record {
        let night = self.history.runs().len() as i64;
        let mut row = row("+e::a");
        let wobble = [0.02, -0.03, 0.0, 0.04, -0.01][night as usize % 5];
        row.metrics.insert("time".to_owned(), Metric::new(level + wobble).with_unit("ms"));
        let mut record = record(night, vec![row]);
        record
            .toolchain
            .insert("rocm".to_owned(), if night < STEP_NIGHT { "7.0" } else { "7.1" }.to_owned());
        record
    }

    /// Plays some nights at one level, and returns what notified anyone.
    fn nights(&mut self, count: usize, level: f64) -> Vec<&'static str> {
        let night = |_| {
            let record = self.next_record(level);
            self.history.push(record.clone());
            self.tracker.tell(&record, Some(&self.history))
        };
        (0..count).map(night).filter(|done| !matches!(*done, "nothing" | "edit")).collect()
    }
}

#[test]
fn a_lasting_regression_stays_until_it_recovers() {
    let mut project = Project::with_open_regression();
    insta::assert_snapshot!(project.tracker.text());
    assert_eq!(project.nights(40, 15.0), [""; 0]);
    assert_eq!(project.nights(10, 10.0), ["close"]);
}

#[test]
fn the_news_names_a_lasting_regression_with_its_levels() {
    let [news] = Project::with_open_regression().tracker.news.try_into().unwrap();
    assert_eq!(news.headline, "nightly: a new lasting regression");
    assert_eq!(
        Vec::from_iter(news.lines()),
        ["Regressed: e::a — time went from 10 ms to 15 ms (+50.0%)"]
    );
}

#[test]
fn an_acknowledged_level_closes_and_a_further_slowdown_alerts() {
    let mut project = Project::with_open_regression();
    let mut accepted = Acknowledgement::default();
    (accepted.cell, accepted.metric, accepted.level) = ("e::a".to_owned(), "time".to_owned(), 15.0);
    project.tracker.suite.acknowledged.push(accepted);
    assert_eq!(project.nights(1, 15.0), ["close"]);
    assert!(project.tracker.comments[0].contains("acknowledged"));
    assert_eq!(project.nights(6, 22.0), ["reopen"]);
}

#[test]
fn it_never_closes_over_a_finding_without_the_history() {
    for with_empty_history in [false, true] {
        let mut project = Project::with_open_regression();
        let record = project.next_record(15.0);
        let mut only_tonight = History::default();
        only_tonight.push(record.clone());
        assert_eq!(
            project.tracker.tell(&record, Some(&only_tonight).filter(|_| with_empty_history)),
            "edit"
        );
        assert!(
            project.tracker.text().contains("| `e::a` | `time` |"),
            "{}",
            project.tracker.text()
        );
        project.history.push(record);
        assert_eq!(
            project.nights(2, 15.0),
            [""; 0],
            "the finding is no news when the history is back"
        );
    }
}

#[test]
fn the_history_gives_a_failure_its_first_bad_run_and_its_commits() {
    let mut history = History::default();
    for (night, spec) in (0..).zip(["+e::a", "+e::a", "-e::a", "-e::a"]) {
        history.push(record(night, vec![row(spec)]));
    }
    let mut tracker = Tracker::new();
    assert_eq!(tracker.tell(history.latest().unwrap(), Some(&history)), "open");
    assert!(tracker.text().contains("[2026-01-03](https://forge.invalid/o/r/actions/runs/2)"));
    assert!(tracker.text().contains("compare/001c0ffee0000...002c0ffee0000"));
}

#[test]
fn a_green_run_does_not_close_when_the_history_has_a_newer_one() {
    let mut tracker = Tracker::new();
    tracker.night(0, "-e::a");
    let (green, mut history) = (record(1, vec![row("+e::a")]), History::default());
    history.push(green.clone());
    history.push(record(2, vec![row("-e::a")]));
    assert_eq!(tracker.tell(&green, Some(&history)), "nothing");
}

#[test]
fn a_late_red_run_alerts_unless_a_newer_one_passed_everything() {
    for (newer, expected) in [("+e::a", "nothing"), ("?e::a", "open")] {
        let (red, mut history) = (record(1, vec![row("-e::a")]), History::default());
        history.push(red.clone());
        history.push(record(2, vec![row(newer), row("+e::b")]));
        assert_eq!(Tracker::new().tell(&red, Some(&history)), expected);
    }
}

/// Plays nights of twelve cells `e::c0` and so on, and returns those that notified anyone.
fn play_suite(
    tracker: &mut Tracker,
    nights: Range<usize>,
    level: fn(usize, usize) -> f64,
) -> Vec<usize> {
    let mut history = History::default();
    let mut notified = Vec::new();
    for night in 0..nights.end {
        let timed = |cell: usize| {
            let mut row = row(&format!("+e::c{cell}"));
            let wobble = [0.02, -0.03, 0.0, 0.04, -0.01][(night + cell * cell) % 5];
            let time = Metric::new(level(cell, night) + wobble).with_unit("ms");
            row.metrics.insert("time".to_owned(), time);
            row
        };
        let mut record = record(night as i64, (0..12).map(timed).collect());
        record.machine.host = Some(if night % 3 == 0 { "old" } else { "new" }.to_owned());
        history.push(record.clone());
        if nights.contains(&night)
            && !matches!(tracker.tell(&record, Some(&history)), "nothing" | "edit")
        {
            notified.push(night);
        }
    }
    notified
}

#[test]
fn a_step_of_the_whole_suite_is_one_item_with_one_command() {
    let mut tracker = Tracker::new();
    assert_eq!(
        play_suite(&mut tracker, 0..40, |_, night| if night < 20 { 10.0 } else { 11.0 }),
        [23]
    );
    let [line] = Vec::from_iter(tracker.news[0].lines()).try_into().unwrap();
    assert!(
        line.starts_with("Regressed: the whole suite (12 cells), +")
            && line.contains("finding 2026-01-21"),
        "{line}"
    );
    insta::assert_snapshot!(tracker.text());
}

#[test]
fn a_cell_that_joins_late_is_listed_without_a_comment() {
    let mut tracker = Tracker::new();
    let level = |cell, night| match (cell, night) {
        (0, 20..) => 15.0,
        (1, 20..) => 10.25,
        _ => 10.0,
    };
    assert_eq!(play_suite(&mut tracker, 0..45, level), [22]);
    assert_eq!(tracker.news[0].items[0].name, "e::c0");
    assert!(tracker.text().contains("| `e::c1` | `time` |"), "{}", tracker.text());
}

#[test]
fn a_drift_is_news_again_only_once_it_is_clearly_worse() {
    let mut tracker = Tracker::new();
    let level = |cell, night: usize| {
        10.0 + if cell == 0 { 0.05 * night.saturating_sub(20) as f64 } else { 0.0 }
    };
    let notified = play_suite(&mut tracker, 0..75, level);
    assert!(matches!(notified[..], [first, second] if second > first + 20), "{notified:?}");
    assert_eq!(tracker.news[1].headline, "nightly: a lasting regression got worse");
}

#[test]
fn two_runners_are_told_once_with_their_hosts() {
    let mut tracker = Tracker::new();
    assert_eq!(
        play_suite(&mut tracker, 0..45, |_, night| if night % 3 == 0 { 12.0 } else { 10.0 }).len(),
        1
    );
    assert_eq!(tracker.news[0].headline, "nightly: timings alternate between two levels");
    let text = tracker.text();
    assert!(text.contains("comes with `host` old") && !text.contains("bisect"), "{text}");
}

#[test]
fn an_issue_whose_marker_has_no_ids_is_not_told_its_findings_again() {
    let level = |cell, night| match (cell, night) {
        (0, 30..) => 20.0,
        (0..3, 20..) => 15.0,
        _ => 10.0,
    };
    for upgrade in [27, 32] {
        let mut tracker = Tracker::new();
        assert_eq!(play_suite(&mut tracker, 0..upgrade, level), [22]);
        // As release 0.1.0 wrote it, which counted shifts.
        let Told { title, body, .. } = tracker.issue.take().unwrap();
        let (head, rest) = body.split_once(r#""count":1,"told":{"#).unwrap();
        let body = format!(r#"{head}"count":3{}"#, rest.split_once('}').unwrap().1);
        let body = body.replace(r#""finding":"2026-01-21","#, "");
        tracker.set(Memory::read(&body, "nightly").unwrap(), title, body);
        assert_eq!(play_suite(&mut tracker, upgrade..40, level), [32], "only the second step");
    }
}

#[test]
fn a_proven_step_opens_the_issue_on_its_first_night_with_its_commit() {
    let mut project = Project { tracker: Tracker::new(), history: History::default() };
    project.nights(20, 10.0);
    let mut record = project.next_record(12.0);
    let symptom = Symptom {
        key: "e::a".to_owned(),
        metric: Some("time".to_owned()),
        unit: Some("ms".to_owned()),
        step: Some(Step { before: 10.0, after: 12.0, noise: 0.03 }),
        evidence: Some(Evidence {
            before: 10.0,
            after: 12.0,
            runs: 4,
            percent: Some(20.0),
            ..Evidence::default()
        }),
        ..Symptom::default()
    };
    let mut found = Investigation {
        cause: Cause::Commit,
        subject: Some("Tile <by> 8 for @someone".to_owned()),
        last_good: project.history.runs()[19].run.clone(),
        first_bad: eval_model::RunSummary::of(&record).run,
        symptoms: vec![symptom],
        ..Investigation::default()
    };
    found.range.bad = "ab".repeat(20);
    record.investigations.push(found);
    project.history.push(record.clone());
    assert_eq!(project.tracker.tell(&record, Some(&project.history)), "open");
    insta::assert_snapshot!(project.tracker.text());
    assert!(project.tracker.news[0].lines().any(|line| line.contains("Cause: ababababab Tile")));
    assert_eq!(project.nights(10, 12.0), [""; 0]);
}
