//! Which checkouts give a run that counts.

use crate::cells_project;
use crate::support::{Finish, Project};

const NIGHTLY: &str = "nightly --gpus none --trigger scheduled";

/// A checkout of `trunk`, which is the default branch of its `origin`.
fn pushed(more: &str) -> Project {
    let project = cells_project(more);
    project.git("init -q -b trunk");
    project.git("add .");
    project.git("commit -qm first");
    project.git("clone -q --bare . .git/team.git");
    project.git("remote add origin .git/team.git");
    project
}

#[test]
fn another_branch_is_a_trial_even_when_it_is_called_scheduled() {
    let project = pushed("");
    project.owlet(NIGHTLY).exits(0).says("Published");
    project.git("checkout -qb topic");
    project.owlet(NIGHTLY).exits(0).says("it is a trial: it checks topic, which is not trunk");
    project.owlet("run --gpus none --out topic.json").exits(0);
    project.owlet("publish --results topic.json --remote origin").exits(2).says("it checks topic");
    project.git("remote remove origin");
    project.owlet(NIGHTLY).exits(0).says("Published");
}

#[test]
fn a_detached_commit_counts_if_it_is_on_the_branch() {
    let project = pushed("");
    project.git("checkout -q --detach");
    project.git("branch -qD trunk");
    project.owlet(NIGHTLY).exits(0).says("Published");
    project.git("commit -q --allow-empty -m unfinished");
    project.owlet(NIGHTLY).exits(0).says("not known to be on trunk");
}

#[test]
fn a_suite_can_track_a_branch_of_its_own_in_a_workflow_too() {
    let project = pushed("tracks: release/7");
    let scheduled = || {
        let event = [
            ("GITHUB_EVENT_NAME", "schedule"),
            ("GITHUB_REF", "refs/heads/trunk"),
            ("GITHUB_SHA", "abc"),
        ];
        project.command("nightly --gpus none").envs(event).finish().exits(0)
    };
    project.owlet(NIGHTLY).exits(0).says("it checks trunk, which is not release/7");
    scheduled().says("it is a trial");
    project.git("checkout -qb release/7");
    project.owlet(NIGHTLY).exits(0).says("Published");
    scheduled().says("Published");
    assert_eq!(
        project.record(".owlet/records/nightly.json").commit,
        Some(project.git("rev-parse HEAD"))
    );
}

#[test]
fn a_changed_file_makes_the_run_dirty_and_an_untracked_one_does_not() {
    let project = pushed("");
    let is_dirty = |file| {
        project.write(file, crate::timed(11.0)).owlet("run --gpus none --out record.json").exits(0);
        project.record("record.json").dirty
    };
    assert_eq!([is_dirty("notes.txt"), is_dirty("cells.jsonl")], [false, true]);
}

#[test]
fn a_missing_record_on_another_branch_is_a_trial_too() {
    let project = pushed("");
    project.git("checkout -qb topic");
    project.owlet("nightly --from night --remote origin").exits(2).says("it checks topic");
    assert_eq!(project.git("--git-dir .git/team.git branch --list ci-results"), "");
}

#[test]
fn a_linked_work_tree_has_a_history_of_its_own_that_outlives_it() {
    let project = pushed("");
    for night in 0..2 {
        project.git("worktree add -q --detach linked");
        let mut nightly = project.command(NIGHTLY);
        nightly.current_dir(project.path("linked")).finish().exits(0);
        let mut changes = project.command("changes");
        let runs = format!("{} scheduled run", night + 1);
        changes.current_dir(project.path("linked")).finish().says(&runs);
        project.git("worktree remove linked");
    }
    assert!(!project.path(".git/owlet/history.git").exists());
}
