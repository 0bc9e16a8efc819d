//! A history on `origin`, between the machine that runs the nights and a developer's clone.

use std::fs::File;

use eval_model::Trigger;

use crate::support::{Finish, Finished, Project};
use crate::{cells_project, timed};

const NIGHTLY: &str = "nightly --gpus none --remote origin";
const RECORD: &str = ".owlet/records/nightly.json";
const FAILING: &str = r#"{"cell": "c", "passed": false}"#;

fn nights_machine() -> Project {
    let project = cells_project("");
    project.git("init -q -b main");
    project.git("init -q --bare -b main .git/team.git");
    project.git(&format!("remote add origin {}", project.path(".git/team.git").display()));
    push(&project);
    project
}

fn push(project: &Project) {
    project.git("add .");
    project.git("commit -q --allow-empty -m change");
    project.git("push -q origin main");
}

fn clone_of(project: &Project) -> Project {
    let clone = Project::new();
    clone.git(&format!("clone -q {} .", project.path(".git/team.git").display()));
    clone
}

fn at_a_terminal(project: &Project, arguments: &str) -> Finished {
    let terminal = File::options().read(true).write(true).open("/dev/ptmx").unwrap();
    project.command(arguments).stdin(terminal).finish()
}

fn is_failing(project: &Project) -> bool {
    let changes = project.owlet("changes --json --remote origin").exits(0).stdout;
    serde_json::from_str::<serde_json::Value>(&changes).unwrap()["failing"][0].is_object()
}

#[test]
fn only_a_fix_that_is_pushed_clears_a_failure() {
    let cron = nights_machine();
    let own = clone_of(&cron);
    push(cron.write("cells.jsonl", FAILING));
    cron.owlet(NIGHTLY).exits(1);
    let is_refused = |why: &str| {
        at_a_terminal(&own, NIGHTLY).exits(0).says("Not published").says(why);
        at_a_terminal(&own, &format!("{NIGHTLY} --trigger scheduled")).exits(2).says(why);
        own.owlet(NIGHTLY).exits(2).says("this night does not count").says(why);
    };
    is_refused("older code than the last run's");

    own.git("pull -q");
    own.write("cells.jsonl", timed(10.0));
    is_refused("uncommitted changes, as in cells.jsonl");
    own.owlet("nightly --gpus none --no-publish").exits(0);
    own.owlet("nightly --from .owlet --remote origin").says("Not published");
    own.owlet("run --gpus none").exits(0);
    own.owlet("publish --results nightly-results.json --remote origin")
        .exits(2)
        .says("uncommitted");
    own.owlet("nightly --gpus none").exits(0).says("Published");

    own.git("commit -qam fix");
    is_refused("not pushed to origin's main");

    own.git("push -q");
    at_a_terminal(own.write("forgotten.h", ""), NIGHTLY).says("Not published").says("forgotten.h");
    assert!(is_failing(&cron));
    push(&own);
    at_a_terminal(&own, NIGHTLY).exits(0).says("Published");
    assert!(!is_failing(&cron));
}

#[test]
fn a_scheduler_may_answer_for_its_checkout_and_a_branch_may_move_on_or_back() {
    let cron = nights_machine();
    let published =
        |flags: &str| cron.owlet(&format!("{NIGHTLY} {flags}")).exits(0).says("Published");
    push(&cron);
    published("");
    push(&clone_of(&cron));
    cron.write("build.log", "");
    published("");
    cron.git("reset -q --hard HEAD~");
    cron.git("push -q --force origin main");
    published("");
    cron.write("cells.jsonl", timed(10.1));
    published("--trigger scheduled");
    let by_hand = [("GITHUB_EVENT_NAME", "workflow_dispatch"), ("GITHUB_REF", "refs/heads/main")];
    cron.command(NIGHTLY).envs(by_hand).finish().exits(0).says("Published");
}

#[test]
fn a_nightly_is_scheduled_unless_a_person_starts_it_for_a_shared_history() {
    let project = nights_machine();
    let trigger = |ran: Finished| {
        (project.record(RECORD).trigger, ran.exits(0).stderr.contains("manual run"))
    };
    assert_eq!(trigger(project.owlet(NIGHTLY)), (Trigger::Scheduled, false));
    assert_eq!(trigger(at_a_terminal(&project, NIGHTLY)), (Trigger::Manual, true));
    assert_eq!(
        trigger(at_a_terminal(&project, "nightly --gpus none")),
        (Trigger::Scheduled, false)
    );
}

#[test]
fn a_record_that_is_handed_over_is_of_the_kind_that_the_flags_say() {
    let project = nights_machine();
    let hand_over = |night, flags: &str| {
        project.owlet_on(night, &format!("run --gpus none --out {RECORD}")).exits(0);
        project.owlet_on(night, &format!("nightly --from .owlet --remote origin {flags}")).exits(0)
    };
    hand_over(0, "--trigger scheduled").says("Published");
    hand_over(1, "--trial 'a debug build'").says("it is a trial: a debug build");
    hand_over(2, "").says("It is a manual run");
    let late = "nightly --from .owlet --remote origin --trigger scheduled";
    project.owlet_on(2, late).exits(2).says("owlet forget --run");
    project.owlet("changes --remote origin").exits(0).says("1 scheduled run");
}

#[test]
fn a_lasting_regression_on_origin_is_seen_by_alert_and_accepted_from_any_clone() {
    let cron = nights_machine();
    for night in 0..11 {
        if night == 7 {
            push(cron.write("cells.jsonl", timed(15.0)));
        }
        cron.owlet_on(night, NIGHTLY).exits(0);
    }
    let alert =
        |flags: &str| cron.owlet_on(10, &format!("alert --results {RECORD} --dry-run {flags}"));
    for flags in ["--remote origin", ""] {
        alert(flags).exits(0).says("Would open").says("lasting regression");
    }
    alert("--remote gone.git").exits(2).says("knows of no lasting regression");

    for has_own_runs in [false, true] {
        let own = clone_of(&cron);
        if has_own_runs {
            own.owlet_on(10, "nightly --gpus none").exits(0);
        } else {
            own.owlet_on(10, "changes").exits(0).says("OPEN Finding 2026-01-08");
            own.owlet_on(10, "compare 2026-01-01 2026-01-11").says("+50");
            own.owlet_on(10, "export --since 2026-01-11").exits(0).says(",15.0,ms");
        }
        own.owlet_on(10, "acknowledge --finding 2026-01-02 --reason R")
            .exits(2)
            .says("finding 2026-01-08");
        own.owlet_on(10, "acknowledge --finding 2026-01-08 --reason R").exits(0).says("at 15 ms");
        assert_eq!(own.git("status --porcelain").lines().count(), 1);
    }
}
