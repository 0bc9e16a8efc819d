//! A nightly that looks for the cause of what it sees.

use serde_json::{Value, json};

use crate::cells_project;
use crate::support::{Finish, Finished, Project, is_running};

/// The cells a and b take `cost` times the machine's load, and c fails while there is a file
/// `broken`. `$HOME/hook` runs first, in a work tree.
const JOB: &str = r#"[ ! -f .git ] || [ ! -e "$HOME/hook" ] || . "$HOME/hook"
time=$(($(cat cost) * $(cat "$HOME/load"))); passed=true; ! grep -qs . *.bug && [ ! -e broken ] && [ ! -e "$HOME/fault" ] || passed=false
for cell in a b; do echo "{\"cell\": \"$cell\", \"passed\": true, \"metrics\": {\"time_ms\": $time}}"; done > "$OWLET_OUT/c.jsonl"
echo "{\"cell\": \"c\", \"passed\": $passed}" >> "$OWLET_OUT/c.jsonl""#;

/// After five good nights.
fn project(settings: &str) -> Project {
    let project = cells_project(settings);
    project
        .write("matrix.yaml", "entries: [{name: e, command: [./job], results: [{path: c.jsonl}]}]");
    project.script("job", JOB).write("cost", "10").write("load", "10");
    project.write(".gitignore", "/load\n/hook\n/fault\n/clone\n/pid\n/*.git\n").git("init --quiet");
    commit(&project, "start");
    (0..5).for_each(|night| drop(nightly(&project, night).exits(0)));
    project
}

fn commit(project: &Project, subject: &str) -> String {
    project.git("add --all");
    project.git(&format!("commit --quiet --allow-empty --message '{subject}'"));
    project.git("rev-parse HEAD").trim().to_owned()
}

/// Four commits, of which the second writes this file. Gives that one.
fn change(project: &Project, file: &str, content: &str) -> String {
    commit(project, "before");
    let culprit = commit(project.write(file, content), "Tile <by> 8");
    ["after", "last"].into_iter().for_each(|subject| drop(commit(project, subject)));
    culprit
}

fn nightly(project: &Project, night: i64) -> Finished {
    let finished = project.owlet_on(night, "nightly --gpus none");
    assert_eq!(project.git("worktree list").lines().count(), 1);
    finished
}

fn changes(project: &Project) -> Value {
    serde_json::from_str(&project.owlet("changes --json").exits(0).stdout).unwrap()
}

#[test]
fn a_slowdown_is_open_and_named_on_its_first_night_and_not_searched_again() {
    let project = project("investigate: {minutes: 30}");
    let culprit = change(&project, "cost", "12");
    nightly(&project, 5).exits(0).says(&format!("CAUSE {culprit:.10} Tile <by> 8"));
    for night in [6, 7, 8, 9] {
        let findings = &changes(&project)["findings"];
        assert_eq!((&findings[0]["culprit"], &findings[1]), (&json!(culprit), &Value::Null));
        assert_eq!([0, 1].map(|shift| &findings[0]["shifts"][shift]["state"]), ["open", "open"]);
        assert!(!nightly(&project, night).exits(0).stderr.contains("Investigating"));
    }
    assert_eq!(changes(&project)["runs"], 10);
    project.owlet("changes").says(&format!("cause: {culprit:.10} Tile <by> 8"));
    assert!(project.read(".owlet/site/index.html").contains("Tile &lt;by&gt; 8"));

    commit(project.write("cost", "10"), "Revert");
    (10..14).for_each(|night| drop(nightly(&project, night)));
    assert!(!project.owlet("changes").stdout.contains("OPEN"));
}

#[test]
fn a_failure_is_named_and_stays_red_though_its_first_runs_are_pruned() {
    let project = project("investigate: {}\n    retention: {runs: 2}");
    let culprit = change(&project, "broken", "");
    for night in 5..9 {
        nightly(&project, night).exits(1).says(&format!("{culprit:.10} Tile <by> 8"));
        assert_eq!(changes(&project)["failing"][0]["culprit"], json!(culprit));
    }
}

#[test]
fn a_machine_that_is_slow_or_faulty_for_the_old_commit_too_blames_none() {
    for (file, exit) in [("load", 0), ("fault", 1)] {
        let project = project("investigate: {}");
        change(&project, "harmless", "");
        nightly(project.write(file, "12"), 5)
            .exits(exit)
            .says("CAUSE the machine or the toolchain");
        let changes = changes(&project);
        assert_eq!(
            (&changes["findings"], &changes["investigated"][0]["cause"]),
            (&json!([]), &json!("machine"))
        );
    }
}

#[test]
fn a_slow_night_on_the_same_commit_builds_nothing() {
    let project = project("investigate: {}");
    project.write("load", "12").write("hook", "touch $HOME/pid");
    nightly(&project, 5).exits(0).says("both runs tested the same commit");
    assert!(!project.path("pid").exists());
}

#[test]
fn a_failure_that_does_not_recur_is_still_red() {
    let project = project("investigate: {}");
    change(&project, "harmless", "");
    project.write("fault", "").write("hook", "rm -f $HOME/fault");
    nightly(&project, 5).exits(1).says("it did not happen again");
}

#[test]
fn a_work_tree_that_lacks_something_is_not_taken_for_the_machine() {
    let project = project("investigate: {}");
    change(&project, "broken", "");
    nightly(project.write("hook", "exit 9"), 5).exits(1).says("it fails too, but in another way");
}

#[test]
fn the_time_is_real_and_the_next_night_goes_on() {
    let project = project("investigate: {minutes: 0.01}");
    let culprit = change(&project, "cost", "12");
    nightly(project.write("hook", "exec sleep 600"), 5).exits(0).says("the time ran out");
    let config = project.read("config/owlet.yaml").replace("0.01", "30");
    commit(project.write("config/owlet.yaml", config).write("hook", ""), "More time");
    nightly(&project, 6).exits(0);
    assert_eq!(changes(&project)["findings"][0]["culprit"], json!(culprit));
}

#[test]
fn an_interrupt_leaves_the_record_published_and_no_job_or_work_tree() {
    let project = project("investigate: {}");
    change(&project, "broken", "");
    project.write("hook", "echo $$ > $HOME/pid; kill -INT $PPID; exec sleep 600");
    nightly(&project, 5).exits(2).says("The search was stopped");
    assert!(!is_running(project.read("pid").trim()));
    assert_eq!(changes(&project)["failing"][0]["key"], "e::c");
    project.owlet_on(5, "nightly --from .owlet").exits(1);
    project.owlet("changes").says("the search was stopped").says("6 scheduled runs");
    assert_eq!(std::fs::read_dir(project.path(".owlet/history/results")).unwrap().count(), 6);
}

#[test]
fn a_shallow_clone_that_cannot_write_hands_its_evidence_to_the_job_that_can() {
    let project = project("investigate: {}\n    setup: [{name: build, command: [touch, cost]}]");
    let culprit = change(&project, "cost", "12");
    let history = project.path(".owlet/history.git").canonicalize().unwrap();
    project.git(&format!("clone --quiet --depth 1 file://{} clone", project.path("").display()));
    let nightly = |flags: &str| {
        let mut command =
            project.command(&format!("nightly --remote {} {flags}", history.display()));
        command.current_dir(project.path("clone")).finish().exits(0)
    };
    nightly("--gpus none --no-publish --trigger scheduled").says("Tile <by> 8");
    assert_eq!(changes(&project)["runs"], 5);
    nightly("--from .owlet");
    assert_eq!(changes(&project)["findings"][0]["culprit"], json!(culprit));
}

#[test]
fn what_is_not_a_commit_of_this_repository_is_said_not_to_be_bisected() {
    let project = project("investigate: {}");
    change(&project, "broken", "");
    let mut upstream = project.command("nightly --gpus none --no-publish");
    upstream
        .env("UPSTREAM_HEAD_SHA", "a".repeat(40))
        .finish()
        .exits(1)
        .says("comes from UPSTREAM_HEAD_SHA");
    nightly(project.write("cost", "10\n"), 5).exits(1).says("uncommitted changes");
}

#[test]
fn minutes_are_checked() {
    cells_project("investigate: {minutes: -1}").owlet("validate").exits(2).says("from 0 to 1440");
}

/// Each open finding's culprit and levels, oldest first.
fn open(project: &Project) -> Vec<Value> {
    let findings = changes(project)["findings"].as_array().unwrap().clone();
    let open = findings.iter().rev().filter(|finding| finding["shifts"][0]["state"] == "open");
    let level = |it: &Value, name: &str| it["shifts"][0][name].as_f64().unwrap().round();
    open.map(|it| json!([it["culprit"], level(it, "before"), level(it, "after")])).collect()
}

#[test]
fn a_second_step_has_a_culprit_and_levels_of_its_own() {
    let project = project("investigate: {}");
    let first = change(&project, "cost", "12");
    (5..7).for_each(|night| drop(nightly(&project, night)));
    let second = change(&project, "cost", "15");
    nightly(&project, 7);
    assert_eq!(open(&project), [json!([first, 100.0, 120.0]), json!([second, 120.0, 150.0])]);
}

#[test]
fn a_regression_outlives_its_forgotten_first_run() {
    let project = project("investigate: {}");
    let culprit = change(&project, "cost", "12");
    (5..7).for_each(|night| drop(nightly(&project, night)));
    project.owlet("forget --run 2026-01-06 --yes").exits(0);
    assert_eq!(open(&project), [json!([culprit, 100.0, 120.0])]);
}

#[test]
fn a_commit_that_takes_over_from_a_faulty_machine_is_named() {
    let project = project("investigate: {}");
    nightly(project.write("fault", ""), 5).exits(1).says("CAUSE the machine");
    std::fs::remove_file(project.path("fault")).unwrap();
    let culprit = change(&project, "broken", "");
    nightly(&project, 6).exits(1);
    assert_eq!(changes(&project)["failing"][0]["culprit"], json!(culprit));
}

#[test]
fn a_merged_branch_with_a_fault_that_was_fixed_since_does_not_mislead() {
    let project = project("investigate: {}");
    commit(project.write("broken", ""), "old fault");
    project.git("switch --quiet --create side");
    (0..6).for_each(|number| drop(commit(&project, &format!("side {number}"))));
    project.git("switch --quiet -");
    std::fs::remove_file(project.path("broken")).unwrap();
    commit(&project, "fix");
    nightly(&project, 5).exits(0);
    project.git("merge --quiet --no-edit side");
    let culprit = commit(project.write("broken", ""), "new fault");
    nightly(&project, 6).exits(1).says(&format!("CAUSE {culprit:.10}"));
}

#[test]
fn of_two_steps_on_successive_nights_the_one_that_is_reverted_ends() {
    let project = project("investigate: {}");
    (5..9).for_each(|night| drop(nightly(&project, night)));
    let first = change(&project, "cost", "12");
    nightly(&project, 9);
    change(&project, "cost", "15");
    (10..14).for_each(|night| drop(nightly(&project, night)));
    change(&project, "cost", "12");
    (14..20).for_each(|night| drop(nightly(&project, night)));
    assert_eq!(open(&project), [json!([first, 100.0, 120.0])]);
}

#[test]
fn a_commit_that_explains_a_part_leaves_the_finding_its_whole_size() {
    let project = project("investigate: {}");
    let first = change(&project, "cost", "16");
    change(&project, "cost", "20");
    nightly(&project, 5).says("it explains about 60% of the change");
    assert_eq!(open(&project), [json!([first, 100.0, 200.0])]);
    let symptoms = &changes(&project)["investigated"][0]["symptoms"];
    assert_eq!([0, 1].map(|at| (symptoms[at]["share"].as_f64().unwrap() * 10.0).round()), [6.0; 2]);
}

#[test]
fn a_failure_that_outlasts_its_culprits_revert_gets_another_cause() {
    let culprit_of = |project: &Project| changes(project)["failing"][0]["culprit"].clone();
    let project = project("investigate: {}");
    let first = change(&project, "first.bug", "x");
    nightly(&project, 5).exits(1);
    commit(&project, "unrelated");
    assert!(!nightly(&project, 6).stderr.contains("Investigating"));
    assert_eq!(culprit_of(&project), json!(first));

    project.git(&format!("revert --no-edit {first}"));
    let second = change(&project, "second.bug", "x");
    nightly(&project, 7).exits(1);
    assert_eq!(culprit_of(&project), json!(second));

    change(&project, "third.bug", "x");
    std::fs::remove_file(project.path("second.bug")).unwrap();
    let by_hand = commit(&project, "Take it out");
    nightly(&project, 8).exits(1).says(&format!("it still fails at {by_hand:.10}, which reverts"));
    assert_eq!(culprit_of(&project), Value::Null);
}

#[test]
fn a_culprit_that_is_already_reverted_is_never_named() {
    let project = project("investigate: {}");
    let first = change(&project, "first.bug", "x");
    change(&project, "harmless", "");
    project.git(&format!("revert --no-edit {first}"));
    let second = commit(project.write("second.bug", "x"), "Second");
    nightly(&project, 5).exits(1);
    assert_eq!(changes(&project)["failing"][0]["culprit"], json!(second));
}

#[test]
fn a_build_that_failed_on_the_first_night_is_tried_on_the_second() {
    let build = "{command: [sh, -c, '[ ! -f .git ] || [ ! -e $HOME/pid ]'], local: true}";
    let project = project(&format!("investigate: {{}}\n    setup: [{build}]"));
    let culprit = change(&project, "broken", "");
    nightly(project.write("pid", ""), 5).exits(1).says("gives no result");
    std::fs::remove_file(project.path("pid")).unwrap();
    nightly(&project, 6).exits(1).says(&format!("CAUSE {culprit:.10}"));
}
