//! The front page and a suite's page on each kind of morning.

use eval_model::suite::Suite;
use eval_model::{Record, Row, SetAside, Trigger, Verdict};
use insta::assert_snapshot;

use crate::support::dashboard::scenario::Scenario;
use crate::support::{Scratch, assert_has, daily, failed, morning, night, refused, timed};

const SUITE: &str = "suites/nightly/index.html";

fn ordinary(day: i64) -> Record {
    night(
        day,
        vec![timed("gemm::f32", 4.0 + day as f64 / 100.0, 5.0), timed("conv::3x3", 9.7, 10.0)],
    )
}

fn bad(day: i64) -> Record {
    let mut wrong = failed("conv::3x3", "17 of 4096 outputs differ");
    wrong.log = Some("conv.log".into());
    let mut record =
        night(day, vec![timed("gemm::f32", if day < 3 { 4.0 } else { 5.5 }, 5.0), wrong]);
    record.toolchain.insert("rocm".into(), "7.2".into());
    record
}

fn site(today: i64, records: impl IntoIterator<Item = Record>) -> Scratch {
    Scratch::on(today).with(daily("nightly"), records)
}

fn both_pages(site: &Scratch) -> String {
    format!("{}\n----\n\n{}", site.text("index.html"), site.text(SUITE))
}

#[test]
fn empty() {
    assert_snapshot!(Scratch::on(0).built().read("index.html"));
}

#[test]
fn first() {
    let mut record = ordinary(0);
    record
        .rows
        .iter_mut()
        .for_each(|row| (row.verdict, row.checks) = (Verdict::Record, Vec::new()));
    assert_snapshot!(both_pages(&site(0, [record]).built()));
}

#[test]
fn quiet() {
    assert_snapshot!(both_pages(&site(2, (0..3).map(ordinary)).built()));
}

#[test]
fn bad_night() {
    let site = site(3, [ordinary(0), ordinary(1), bad(2), bad(3)]);
    site.write("files/nightly/103-1/conv.log", "mismatch at [3, 17]");
    let site = site.built();
    assert_snapshot!(both_pages(&site));
    let [good, first_bad] = [1, 2].map(|day| ordinary(day).commit.unwrap());
    assert_has(
        &site.read("index.html"),
        &[&format!("compare/{good}...{first_bad}"), "\"files/nightly/103-1/conv.log.txt\""],
    );
    assert_has(
        &site.text("suites/nightly/run-102-1.html"),
        &["17 of 4096 outputs differ", "Output: no longer kept"],
    );
}

#[test]
fn refused_night() {
    let site = site(3, [ordinary(0), bad(1), refused(2), refused(3)]).built();
    assert_snapshot!(both_pages(&site));
    assert!(!site.read(SUITE).contains("_nightly_eval"));
}

#[test]
fn stale() {
    assert_snapshot!(both_pages(&site(36, (0..2).map(ordinary)).built()));
}

#[test]
fn a_gap_in_a_series() {
    let mut manual = ordinary(5);
    manual.trigger = Trigger::Manual;
    let site =
        site(6, [ordinary(0), ordinary(1), refused(2), bad(3), ordinary(4), manual, ordinary(6)])
            .built();
    let page = site.read("suites/nightly/w-gemm.html");
    let pictures: Vec<_> = page
        .lines()
        .filter(|line| line.contains("<svg class=\"shared") || line.starts_with("<svg"))
        .collect();
    assert_snapshot!(pictures.join("\n").replace("><", ">\n<"));
}

#[test]
fn old_data_is_late_even_where_no_schedule_is_stated() {
    let state = |today| {
        Scratch::on(today)
            .with(Suite::named("nightly"), (0..2).map(ordinary))
            .built()
            .json("status.json")["owlet"]["state"]
            .clone()
    };
    assert_eq!([state(3), state(36)], ["passing", "late"]);
}

#[test]
fn a_damaged_file_is_named_and_a_newer_one_is_never_green() {
    for (file, state) in [("2025-12-01.json", "passing"), ("2026-01-03.json", "unreadable")] {
        let (mut history, mut aside) = (eval_model::History::default(), SetAside::default());
        (aside.file, aside.reason) = (file.into(), "it is cut off".into());
        history.set_aside.push(aside);
        let site =
            Scratch::on(2).adding_to(history, daily("nightly"), (0..2).map(ordinary)).built();
        assert_has(&site.text("index.html"), &[&format!("{file} | it is cut off")]);
        assert_eq!(site.json("status.json")["owlet"]["state"], state);
    }
}

#[test]
fn an_advisory_suite_leaves_the_overall_state_alone_and_an_idle_one_does_not() {
    let canary = Suite { advisory: true, ..daily("canary") };
    let site = site(0, [ordinary(0)]).with(canary, [bad(0)]).built();
    assert!(site.text("index.html").starts_with("✓ Passing as of"));
    assert_has(&site.text("index.html"), &["conv::3x3 canary advisory"]);
    assert!(site.with(daily("idle"), []).built().text("index.html").starts_with("◐ Partial as of"));
}

#[test]
fn a_skip_and_a_trial_are_said() {
    let mut record = ordinary(0);
    record.rows.push(Row::new("race_8gpu", None, Verdict::Skip));
    record.trial.push("it ran only gemm".into());
    assert_has(
        &site(0, [record]).built().text("index.html"),
        &["◐ Partial", "1 skipped", "not published: it ran only gemm"],
    );
}

#[test]
fn a_skip_or_a_trial_clears_no_failure() {
    let others = |day| night(day, vec![timed("gemm::f32", 4.0, 5.0)]);
    let (mut skipping, mut trial) = (others(3), others(3));
    skipping.rows.push(Row::new("conv", None, Verdict::Skip));
    trial.trial.push("it ran only gemm".into());
    let front = |last| site(3, [ordinary(0), bad(1), bad(2), last]).built().text("index.html");
    for (last, heading) in [(skipping, "◐ Partial as of"), (trial, "✕ Failing as of")] {
        let text = front(last);
        assert!(text.starts_with(heading), "{text}");
        assert_has(&text, &["Last failed: 2026-01-03\n", "First bad run: 2026-01-02\n"]);
    }
    assert_has(&front(others(3)), &["Nothing fails"]);
}

#[test]
fn a_manual_run_is_no_night_of_a_streak() {
    let mut manual = bad(3);
    manual.trigger = Trigger::Manual;
    let site = site(3, [ordinary(0), bad(1), bad(2), manual]).built();
    assert_has(&site.text("index.html"), &["First bad run: 2026-01-02 · 2 nights"]);
}

#[test]
fn neither_old_nor_future_data_is_called_healthy() {
    for (today, heading, status) in
        [(30, "◷ Late", "Stale"), (-30, "? Dated in the future", "Unreadable")]
    {
        let site = site(today, [ordinary(0)]).built();
        assert!(site.text("index.html").starts_with(heading));
        let latest = &site.json("status.json")["latest"];
        assert_eq!([&latest["status"], &latest["customer_status"]], ["passing", status]);
    }
}

#[test]
fn slow_drift_and_flakiness_are_pointed_out() {
    let records = (0..70).map(|day: i64| {
        let slowing = 4.0 * (1.0 + 0.015 * (day - 40).max(0) as f64) + (day * 7 % 5) as f64 / 100.0;
        let flipping =
            if day % 6 == 0 { failed("conv::3x3", "hang") } else { timed("conv::3x3", 9.0, 10.0) };
        night(day, vec![timed("gemm::f32", slowing, 9.0), flipping])
    });
    let site = site(69, records).built();
    assert!(site.text("index.html").starts_with("↘ Lasting regression as of"));
    assert_has(&site.text("index.html"), &["Slow drift gemm::f32", "1 cell with unsteady results"]);
    assert_has(&site.text(SUITE), &["Over the last 30 nights", "drift from about", "Flaky cells"]);
    assert_has(&site.text("suites/nightly/w-gemm.html"), &["✓ pass ↘ regressed"]);
    assert_has(&site.text("suites/nightly/w-conv.html"), &["✓ pass ~ flaky"]);
    assert_has(&site.read("suites/nightly/w-gemm.html"), &["<path class=\"step\" d=\"M3"]);
}

#[test]
fn scenarios_follow_a_measured_night() {
    let rows = (0..13).map(|number| timed(&format!("kernels::k{number}"), 4.0, 5.0)).collect();
    let (history, now) = (&mut eval_model::History::default(), morning(1));
    history.push(night(0, rows));
    let bad = Scenario::BadNight.after(history, now).unwrap();
    let changed = eval_core::compare(history.latest().unwrap(), &bad, &Default::default());
    assert_eq!((bad.counts().fail, changed.toolchain.len()), (3, 1));
    assert_eq!(bad.rows[1].reasons, ["synthetic: metric 'latency' 5.12 ms > max 5 ms"]);
    assert_eq!(changed.moves.iter().filter(|moved| moved.percent < Some(0.0)).count(), 3);
    assert_eq!(
        Scenario::RefusedNight.after(history, now).unwrap().status(),
        eval_model::Status::Broken
    );
    assert_eq!(Scenario::BadNight.after(&Default::default(), now), None);
}

#[test]
fn a_new_host_is_marked_like_a_toolchain_change_unless_hosts_rotate() {
    let on_hosts = |hosts: [&str; 4]| {
        let nights = (0..).zip(hosts).map(|(day, host)| {
            let mut record = ordinary(day);
            record.machine.host = Some(host.to_owned());
            record
        });
        let site = site(3, nights).built();
        let lines = site.read("suites/nightly/w-gemm.html").matches("4V128\"/><g").count();
        let flags = site.read(SUITE).matches("▲</small>").count();
        (lines, flags, [SUITE, "index.html"].map(|page| site.text(page).contains("host c → d")))
    };
    assert_eq!(on_hosts(["c", "c", "c", "d"]), (1, 1, [true, true]));
    assert_eq!(on_hosts(["a", "b", "c", "d"]), (0, 0, [false, false]));
}
