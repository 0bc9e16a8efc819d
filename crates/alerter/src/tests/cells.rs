//! Failing cells, broken runs and silences.

use eval_model::RunSummary;

use super::*;
use crate::{aorta, plan_silence};

#[track_caller]
fn check(nights: &[&str], expected: &[&str]) {
    assert_eq!(Tracker::new().play(nights), expected);
}

#[test]
fn a_repeat_only_edits_and_news_also_comments() {
    check(
        &[
            "+e::a +e::b",
            "-e::a +e::b",
            "-e::a +e::b",
            "-e::a -e::b",
            "+e::a -e::b",
            "+e::a +e::b",
            "+e::a +e::b",
        ],
        &["nothing", "open", "edit", "comment", "edit", "close", "nothing"],
    );
}

#[test]
fn the_body_separates_new_old_fixed_and_unjudged() {
    let mut tracker = Tracker::new();
    let mut tell = |night, rows: &str, rocm: &str| {
        let mut record = record(night, rows.split(' ').map(row).collect());
        record.toolchain.insert("rocm".to_owned(), rocm.to_owned());
        tracker.tell(&record, None)
    };
    tell(0, "-e::old -e::fixed -e::gone -big::x +e::gemm<f16>|@user", "7.0 --> <b>");
    tell(1, "-e::old +e::fixed ?big -e::gemm<f16>|@user", "7.1");
    insta::assert_snapshot!(format!("{}\n=====\n{}", tracker.text(), tracker.comments[0]));
}

#[test]
fn a_failure_that_did_not_run_again_is_not_fixed() {
    for hiding in [
        "?e::a +e::b",
        "?e +f::x",
        "-e +f::x",
        "!e +f::x",
        "!e::a +e::b",
        "",
        "?f",
        "+f::x !_nightly_eval",
    ] {
        let mut tracker = Tracker::new();
        let done = tracker.play(&["-e::a +e::b +f::x", hiding, "?e +f::x"]);
        assert!(
            !done.contains(&"close") && !tracker.text().contains("Fixed"),
            "{hiding}: {done:?}"
        );
        assert_eq!(tracker.night(3, "-e::a"), "edit", "after {hiding}, it is no new failure");
        assert!(tracker.text().contains("2026-01-01"), "{hiding}");
    }
}

#[test]
fn a_retired_cell_and_an_unrelated_skip_keep_nothing_open() {
    check(&["-e::a +e::b", "+e::b"], &["open", "close"]);
    check(&["-e::a +f::x", "+f::x"], &["open", "close"]);
    check(&["-e::a ?f", "+e::a ?f"], &["open", "close"]);
    check(&["-e::seed=1/a", "+e::seed=1/b ?e::seed=2/*"], &["open", "close"]);
    check(&["-e::seed=1/a", "?e::seed=1/* +e::seed=2/a"], &["open", "edit"]);
}

#[test]
fn a_failed_job_is_fixed_by_its_cells() {
    let mut tracker = Tracker::new();
    assert_eq!(
        tracker.play(&["-e::seed=1/*", "?e::seed=1/a +f::x", "+e::seed=1/a"]),
        ["open", "edit", "close"]
    );
    assert!(tracker.text().contains("| `e::seed=1/*` |"));
}

#[test]
fn an_alias_carries_a_failure_to_its_new_name() {
    let mut tracker = Tracker::new();
    tracker.suite.aliases.insert("e::old".to_owned(), "f::new".to_owned());
    assert_eq!(tracker.play(&["-e::old", "-f::new"]), ["open", "edit"]);
}

#[test]
fn an_older_or_repeated_run_changes_nothing() {
    let mut tracker = Tracker::new();
    let nights = [
        (5, "-e::a"),
        (5, "-e::a"),
        (4, "+e::a"),
        (4, "-e::b"),
        (6, "+e::a"),
        (6, "+e::a"),
        (5, "-e::a"),
    ];
    let done = nights.map(|(night, rows)| tracker.night(night, rows));
    assert_eq!(done, ["open", "nothing", "nothing", "nothing", "close", "nothing", "nothing"]);
}

#[test]
fn a_failure_reopens_within_a_week_and_opens_anew_after_it() {
    for (night, expected) in [(8, "reopen"), (9, "open")] {
        let mut tracker = Tracker::new();
        tracker.play(&["-e::a +e::b", "+e::a +e::b"]);
        assert_eq!(tracker.night(night, "+e::a -e::b"), expected);
        assert_eq!(tracker.night(night + 1, "+e::a +e::b"), "close");
    }
}

#[test]
fn a_cell_that_keeps_flipping_needs_three_green_nights() {
    check(
        &["-e::a", "+e::a", "-e::a", "+e::a", "-e::a", "+e::a", "?e +f::x", "+e::a", "+e::a"],
        &["open", "close", "reopen", "edit", "edit", "edit", "edit", "edit", "close"],
    );
}

#[test]
fn attempts_of_one_workflow_run_are_one_green_night() {
    let mut tracker = Tracker::new();
    tracker.play(&["-e::a", "+e::a", "-e::a"]);
    for attempt in 3..7 {
        let mut record = record(attempt, vec![row("+e::a")]);
        record.workflow_run = Some("77".to_owned());
        assert_eq!(tracker.tell(&record, None), "edit");
    }
    assert!(tracker.text().contains("1 of 3"));
}

#[test]
fn a_broken_machine_says_so_once() {
    let mut tracker = Tracker::new();
    assert_eq!(tracker.play(&["!_nightly_eval", "!_nightly_eval"]), ["open", "edit"]);
    assert!(tracker.text().starts_with("Broken machine in nightly since 2026-01-01\n"));
    assert!(tracker.text().contains("fell off the bus"));
    check(
        &["-e::a", "!_nightly_eval", "!_nightly_eval", "+e::a"],
        &["open", "comment", "edit", "close"],
    );
}

#[test]
fn an_issue_closed_by_hand_reopens_only_for_a_failure() {
    for (rows, expected) in [("?e +f::x", "nothing"), ("-e::a", "reopen")] {
        let mut tracker = Tracker::new();
        tracker.night(0, "-e::a");
        tracker.issue.as_mut().unwrap().is_open = false;
        assert_eq!(tracker.night(1, rows), expected);
    }
}

fn many(count: usize, spec: impl Fn(usize) -> String) -> String {
    (0..count).map(|index| spec(index) + " ").collect()
}

#[test]
fn three_thousand_failures_are_remembered_one_by_one() {
    let night = |passing| {
        many(3001, |n| {
            format!("{}e::seed={n}/gemm<f16>|@user", if n == passing { '+' } else { '-' })
        })
    };
    let mut tracker = Tracker::new();
    assert_eq!(
        tracker.play(&[&night(3000), &night(3000), &night(2999)]),
        ["open", "edit", "comment"]
    );
    assert!(
        tracker.comments[0].contains("1 new failure.")
            && tracker.comments[0].contains("seed=3000/")
    );
}

#[test]
fn failures_past_the_markers_room_err_towards_staying_open() {
    // Each entry takes room of its own, so a thousand of them overflow as 100,000 cells of one
    // entry do.
    let night = |sign: &dyn Fn(usize) -> char| {
        many(1000, |n| format!("{}e{n}::a", sign(n))) + "?always::skipped"
    };
    let red = night(&|n| if n == 0 { '+' } else { '-' });
    let other = night(&|n| if n == 999 { '+' } else { '-' });
    let last_skipped = night(&|n| if n == 998 { '?' } else { '+' });
    check(
        &[&red, &red, &other, &last_skipped, &last_skipped, &night(&|_| '+')],
        &["open", "edit", "comment", "edit", "edit", "close"],
    );
}

#[test]
fn a_damaged_marker_waits_for_a_run_that_skips_nothing() {
    let mut tracker = Tracker::new();
    let body = "<!-- owlet:issue nightly {\"form -->";
    assert!(
        Memory::read(body, "night").is_none()
            && Memory::read(&format!("See {body}"), "nightly").is_none()
    );
    tracker.set(Memory::read(body, "nightly").unwrap(), String::new(), String::new());
    assert_eq!(tracker.play(&["+e::a ?f", "+e::a +f::x"]), ["edit", "close"]);
}

#[test]
fn aortas_issue_is_adopted_with_its_failures() {
    let title = "Nightly regression 2025-12-30 (2 failing)";
    let body = "| key | reasons |\n|---|---|\n| `e::a\\|b` | slow |\n| f::None | timeout |";
    assert!(aorta::adopt("someone", title, body).is_none());
    assert!(
        aorta::adopt("github-actions[bot]", "Nightly regression again (2 failing)", body).is_none()
    );
    let mut tracker = Tracker::new();
    tracker.set(
        aorta::adopt("github-actions[bot]", title, body).unwrap(),
        title.to_owned(),
        body.to_owned(),
    );
    assert_eq!(
        tracker.play(&["-e::a|b -f", "+e::a|b ?f", "+e::a|b +f::x"]),
        ["edit", "edit", "close"]
    );
}

#[test]
fn a_silence_is_told_once_and_the_next_run_ends_it() {
    let last = RunSummary::of(&record(0, vec![row("-e::a")])).run;
    for (red_before, first) in [(false, "open"), (true, "comment")] {
        let mut tracker = Tracker::new();
        tracker.night(0, if red_before { "-e::a" } else { "+e::a" });
        let mut check = |night| {
            tracker.apply(plan_silence(tracker.issue.as_ref(), &tracker.suite, &last, time(night)))
        };
        assert_eq!([check(2), check(3)], [first, "nothing"]);
        assert!(tracker.text().starts_with("No results from nightly since 2026-01-01"));
        assert_eq!(tracker.text().contains("`e::a`"), red_before);
        assert_eq!([tracker.night(0, "+e::a"), tracker.night(4, "+e::a")], ["nothing", "close"]);
    }
}

#[test]
fn a_re_run_of_an_older_workflow_run_closes_nothing() {
    let mut tracker = Tracker::new();
    let done = [(1, "200", "-e::a"), (2, "100", "+e::a"), (3, "200", "+e::a")].map(
        |(night, workflow_run, spec)| {
            let mut record = record(night, vec![row(spec)]);
            record.workflow_run = Some(workflow_run.to_owned());
            tracker.tell(&record, None)
        },
    );
    assert_eq!(done, ["open", "nothing", "close"]);
}

#[test]
fn a_run_dated_in_the_future_silences_nothing() {
    let mut tracker = Tracker::new();
    let done = [(900, "-e::a"), (1, "-e::a -e::b"), (2, "+e::a +e::b")]
        .map(|(night, rows)| tracker.night(night, rows));
    assert_eq!(done, ["open", "comment", "close"]);
}

#[test]
fn a_crashed_job_is_not_fixed_by_skipping_what_used_to_run() {
    let (mut tracker, mut history) = (Tracker::new(), History::default());
    let nights =
        ["+e::a +e::b ?e::c", "-e", "+e::a ?e::b ?e::c", "+e::a ?e::b ?e::c", "+e::a +e::b ?e::c"];
    let play = |(night, rows): (i64, &str)| {
        let record = record(night, rows.split(' ').map(row).collect());
        history.push(record.clone());
        tracker.tell(&record, Some(&history))
    };
    assert_eq!(
        (0..).zip(nights).map(play).collect::<Vec<_>>(),
        ["nothing", "open", "edit", "edit", "close"]
    );
}

#[test]
fn an_earlier_run_of_the_same_day_leaves_aortas_issue_open() {
    let title = "Nightly regression 2026-01-01 (1 failing)";
    let body = "Generated: `2026-01-01T12:00:00.123456+00:00`\n| e::a | slow |";
    let mut tracker = Tracker::new();
    tracker.set(
        aorta::adopt("github-actions[bot]", title, body).unwrap(),
        title.to_owned(),
        body.to_owned(),
    );
    assert_eq!(tracker.play(&["+e::a", "+e::a"]), ["nothing", "close"]);
}

#[test]
fn a_cell_that_lost_its_baseline_is_not_fixed() {
    check(
        &[">e::a +e::b", "=e::a +e::b", "=e::b", "+e::a +e::b"],
        &["open", "edit", "edit", "close"],
    );
    check(&[">e::a +e::b", "-e::a", "=e::a", "+e::b"], &["open", "edit", "edit", "close"]);
    check(&["-e::a", "=e::a"], &["open", "close"]);
}

#[test]
fn the_history_holds_the_failures_that_the_issue_never_heard_of() {
    let (mut tracker, mut history) = (Tracker::new(), History::default());
    history.push(record(0, vec![row("-e::a"), row("+f::x")]));
    let mut play = |tracker: &mut Tracker, night, rows: &str| {
        history.push(record(night, rows.split(' ').map(row).collect()));
        tracker.tell(history.latest().unwrap(), Some(&history))
    };
    assert_eq!(
        [play(&mut tracker, 1, "?e +f::x"), play(&mut tracker, 2, "?e +f::x")],
        ["open", "edit"]
    );
    tracker.issue.as_mut().unwrap().is_open = false;
    assert_eq!(play(&mut tracker, 30, "?e +f::x"), "nothing", "it was closed by hand");
}

#[test]
fn a_pass_on_another_device_clears_nothing_until_the_first_has_left() {
    let play = |nights: &[(i64, &str, &str)]| {
        let (mut tracker, mut history) = (Tracker::new(), History::default());
        let mut tell = |&(night, device, rows): &(i64, &str, &str)| {
            let mut record = record(night, rows.split(' ').map(row).collect());
            record.machine.device = Some(device.to_owned()).filter(|it| !it.is_empty());
            history.push(record.clone());
            // Only what is open outlives the run.
            history.carried = SuiteState::of(&history, &tracker.suite, time(night)).open;
            history.keep_newest(1);
            tracker.tell(&record, Some(&history))
        };
        (nights.iter().map(&mut tell).collect::<Vec<_>>().join(" "), tracker.text())
    };
    let (fails, passes, lacks) = ("-e::a +e::b", "+e::a +e::b", "+e::b");
    let (done, text) = play(&[(0, "H100", fails), (1, "A100", passes), (6, "A100", lacks)]);
    assert_eq!(done, "open edit edit");
    assert!(text.contains("it failed on H100, and this run was on A100"), "{text}");
    for (later, expected) in [
        ([(1, "A100", passes), (2, "H100", passes)], "open edit close"),
        ([(1, "A100", passes), (2, "H100", fails)], "open edit edit"),
        ([(1, "A100", passes), (7, "A100", passes)], "open edit close"),
        ([(1, "A100", fails), (2, "A100", passes)], "open edit close"),
        ([(1, "A100", passes), (2, "", passes)], "open edit close"),
    ] {
        assert_eq!(play(&[(0, "H100", fails), later[0], later[1]]).0, expected, "{later:?}");
    }
}
