//! `forget`.

use std::io::Write;
use std::process::Stdio;

use super::*;

fn answering(project: &Project, arguments: &str, answer: &str) -> Finished {
    let mut command = project.command(arguments);
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    child.stdin.take().unwrap().write_all(answer.as_bytes()).unwrap();
    child.wait_with_output().unwrap().into()
}

#[test]
fn it_asks_first_and_then_takes_the_run_out_of_the_rows_the_summary_and_the_site() {
    let project = project("");
    store(
        &project,
        [record(-40, 9999.0)].into_iter().chain((-5..0).map(|night| record(night, 10.0))),
    );
    by_hand(&project, || _ = project.write("hand/files/nightly/n-40/logs/e.log", "a secret"));
    nightly(&project, 0).exits(0);
    let summary = || on_branch(&project, "show ci-results:summary/nightly/2025.json");
    assert!(summary().contains("9999"));

    let tip = on_branch(&project, "rev-parse ci-results");
    for answer in ["", "n\n"] {
        answering(&project, "forget --run n-40", answer)
            .exits(2)
            .says("run n-40 of nightly (2025-11-22")
            .says("nothing was forgotten");
    }
    assert_eq!(on_branch(&project, "rev-parse ci-results"), tip);

    let forgot = answering(&project, "forget --run n-40", "y\n").exits(0);
    assert!(!summary().contains("9999") && !project.owlet("export").stdout.contains("n-40"));
    assert_eq!(state(&project, 0), "recording");
    assert!(!project.path("site/suites/nightly/run-n-40.html").exists());

    // The steps that it prints do purge the run, and leave a branch that works.
    let steps: Vec<_> = forgot.stdout.lines().filter(|line| line.starts_with("  git ")).collect();
    let mut purge = project.program("sh");
    support::Finish::finish(
        purge.args(["-ec", &steps.join("\n")]).env("FILTER_BRANCH_SQUELCH_WARNING", "1"),
    )
    .exits(0);
    assert_eq!(
        on_branch(&project, "log --oneline ci-results -- results/2025-11-22.json files"),
        ""
    );
    nightly(&project, 1).exits(0);
    assert_eq!(changes(&project, 1, "")["runs"], 7);
}

#[test]
fn what_was_open_stays_so_until_a_run_clears_it() {
    let project = project("");
    store(&project, (-20..0).map(|night| record(night, if night < -8 { 10.0 } else { 20.0 })));
    project.owlet("forget --run n-8 --yes").exits(0);
    assert_eq!(state(&project, 0), "regressed");

    store(&project, [with_cell(record(0, 20.0), "red", Verdict::Fail)]);
    project.owlet("forget --run 2026-01-01 --yes").exits(0).says("1 failure of that run");
    assert_eq!(state(&project, 0), "failing");
    reports(&project, 20.0, r#"{"cell": "red", "passed": true}"#);
    nightly(&project, 1).exits(0);
    assert_eq!(state(&project, 1), "regressed");
}

#[test]
fn neither_lost_baselines_nor_a_dead_schedule_are_forgotten_with_a_run() {
    let project = project("");
    let (mut graded, mut manual) = (record(-1, 10.0), record(-2, 10.0));
    (graded.rows[0].verdict, manual.trigger) = (Verdict::Pass, eval_model::Trigger::Manual);
    store(&project, [record(-3, 10.0), manual, graded]);
    project.owlet("forget --run n-1 --yes").exits(0);
    project.owlet("forget --run n-3 --yes").exits(2).says("the only scheduled run of nightly");
    nightly(&project, 0).exits(2).says("baselines.yaml is gone");
}

#[test]
fn a_retired_suite_leaves_whole_and_a_configured_one_keeps_what_is_open() {
    let project = project("");
    let of_old = |night| {
        let mut record = with_cell(record(night, 1.0), "red", Verdict::Fail);
        record.suite = "old".into();
        record
    };
    let own = (-20..0).map(|night| record(night, if night < -8 { 10.0 } else { 20.0 }));
    store(&project, own.chain((-3..0).map(of_old)));
    reports(&project, 20.0, "");
    nightly(&project, 0).exits(0);
    assert_eq!(state(&project, 0), "failing");
    project.owlet("forget --run n-1 --yes").exits(2).says("--suite old --run n-1");
    project.owlet("forget --suite odl --yes").exits(2).says("choose one of: nightly, old");
    project.owlet("forget --run n7 --yes").exits(2).says("no run n7");

    project.owlet("forget --suite old --yes").exits(0).says("results/old");
    assert_eq!(state(&project, 0), "regressed");
    assert!(!project.path("site/suites/old").exists());

    let news = on_branch(&project, "show ci-results:news/nightly.json");
    project.owlet("forget --suite nightly --yes").exits(0).says("still in the configuration");
    assert_eq!(on_branch(&project, "ls-tree --name-only ci-results"), "findings\nnews");
    assert_eq!(on_branch(&project, "show ci-results:news/nightly.json"), news);
    nightly(&project, 1).exits(0).says("OPEN");
}
