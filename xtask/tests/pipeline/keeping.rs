//! Nothing that was stored, and nothing that is open, is lost.

use std::fs;

use crate::support::{Finish, Project};
use crate::{cells_project, timed};

const NIGHTLY: &str = "nightly --gpus none";

/// Pushes copies of one night to `remote.git`, with a time that doubles on the thirteenth.
fn regressed(more: &str, nights: i64) -> Project {
    let project = cells_project(more);
    project.owlet("refresh-baselines --gpus none").exits(0);
    project.owlet_on(0, "run --gpus none --trigger scheduled --out night.json").exits(0);
    let first = project.record("night.json");
    for night in 0..nights {
        let mut record = first.clone();
        record.generated_at =
            eval_model::Timestamp::from_second(first.generated_at.as_second() + night * 86_400)
                .unwrap();
        record.run_id = format!("n{night}");
        record.rows[0].metrics["time"].value =
            (if night < 12 { 10.0 } else { 20.0 } + (night % 3) as f64 / 100.0).into();
        project.write(&format!("seed/results/{}.json", record.date()), record.to_json());
    }
    for step in
        ["init -q -b ci-results", "add .", "commit -qm earlier", "clone -q --bare . ../remote.git"]
    {
        project.git(&format!("-C seed {step}"));
    }
    project.write("cells.jsonl", timed(20.0));
    project
}

fn stored_runs(project: &Project) -> usize {
    project.git("--git-dir remote.git ls-tree -r --name-only ci-results results").lines().count()
}

fn state(project: &Project, night: i64, flags: &str) -> String {
    project
        .owlet_on(night, &format!("dashboard --remote remote.git --out-dir site {flags}"))
        .exits(0);
    project.json("site/status.json")["owlet"]["state"].as_str().unwrap().to_owned()
}

#[test]
fn by_default_nothing_is_pruned_and_a_smaller_site_has_the_same_state() {
    let project = regressed("", 190);
    project
        .owlet_on(190, &format!("{NIGHTLY} --remote remote.git --trigger scheduled"))
        .exits(0)
        .says("OPEN");
    assert_eq!(stored_runs(&project), 191);
    assert_eq!(state(&project, 190, "--max-builds 3"), "regressed");
    assert_eq!(project.json("site/data.json").as_array().unwrap().len(), 3);
}

#[test]
fn publish_stores_what_is_open_before_it_prunes() {
    let project = regressed("", 20);
    for night in 20..23 {
        project.owlet_on(night, "run --gpus none --trigger scheduled --out night.json").exits(0);
        project
            .owlet_on(night, "publish --results night.json --remote remote.git --keep 2")
            .exits(0);
    }
    assert_eq!((stored_runs(&project), &*state(&project, 22, "")), (2, "regressed"));
    project.owlet("changes --remote remote.git").exits(0).says("OPEN Finding 2026-01-13");
    project.owlet("acknowledge e::c --remote remote.git --reason known").exits(0);
    assert_eq!(state(&project, 22, ""), "passing");
}

#[test]
fn a_damaged_list_of_findings_is_named_and_stops_the_pruning() {
    let project = regressed("retention: {runs: 2}", 5);
    project.write("seed/findings/nightly.json", "{\"version\": 1, \"regr");
    for step in ["add .", "commit -qm damage", "push -q ../remote.git ci-results"] {
        project.git(&format!("-C seed {step}"));
    }
    project
        .owlet_on(5, &format!("{NIGHTLY} --remote remote.git"))
        .exits(0)
        .says("findings/nightly.json was set aside");
    assert_eq!((stored_runs(&project), &*state(&project, 5, "")), (6, "unreadable"));
}

#[test]
fn a_local_history_moves_out_of_the_reach_of_git_clean() {
    let project = cells_project("");
    project.owlet_on(0, NIGHTLY).exits(0);
    for step in ["init -q", "add config matrix.yaml cells.jsonl", "commit -qm first"] {
        project.git(step);
    }
    for night in 1..3 {
        project.owlet_on(night, NIGHTLY).exits(0);
        project.owlet_on(night, &format!("{NIGHTLY} --out-dir other/place")).exits(0);
        project.git("clean -qxdff");
    }
    project.owlet("changes").exits(0).says("3 scheduled runs");
    assert_eq!(project.git("--git-dir .owlet/history.git rev-list --count ci-results"), "3");
    project.owlet_on(3, &format!("{NIGHTLY} --out-dir other/place")).exits(0);
    assert_eq!(project.json("other/place/site/data.json").as_array().unwrap().len(), 3);

    fs::remove_dir_all(project.path(".git/owlet")).unwrap();
    project.owlet_on(4, NIGHTLY).exits(2).says("leads to a history that is gone");
}

#[test]
fn a_suite_that_loses_its_baselines_is_broken_until_they_are_given_up() {
    let project = regressed("", 2);
    let baselines = project.path("baselines.yaml");
    fs::remove_file(&baselines).unwrap();
    for night in 2..4 {
        project
            .owlet_on(night, &format!("{NIGHTLY} --remote remote.git"))
            .exits(2)
            .says("baselines.yaml is gone");
    }
    fs::write(baselines, "baselines: {}").unwrap();
    project.owlet_on(4, &format!("{NIGHTLY} --remote remote.git")).exits(0).says("RECORDED");
}

#[test]
fn baselines_are_missed_however_they_were_lost_and_whoever_judges() {
    let project = regressed("", 2);
    let config = project.read("config/owlet.yaml");
    let kept: Vec<_> = config.lines().filter(|line| !line.contains("baselines")).collect();
    project.write("config/owlet.yaml", format!("remote: remote.git\n{}", kept.join("\n")));
    project.owlet_on(2, "run --gpus none").exits(2).says("`baselines` file is gone");
    project.owlet_on(2, "check cells.jsonl --entry e").exits(2).says("`baselines` file is gone");

    project.write("config/owlet.yaml", kept.join("\n"));
    project.owlet_on(2, "nightly --gpus none --no-publish --out-dir night").exits(0);
    project.owlet_on(2, "nightly --from night --remote remote.git").exits(2).says("is gone");
}

#[test]
fn a_red_night_that_is_handed_over_is_the_newest_whatever_its_clock_said() {
    let project = regressed("", 3);
    project.write("cells.jsonl", r#"{"cell": "other", "passed": false}"#);
    let mut slow =
        project.command("nightly --gpus none --trigger scheduled --no-publish --out-dir n");
    let newest = project.record("night.json").generated_at.as_second() + 2 * 86_400;
    let earlier = eval_model::Timestamp::from_second(newest - 3600).unwrap();
    slow.env("OWLET_NOW", earlier.to_string()).finish().exits(1);
    project.owlet_on(2, "nightly --from n --remote remote.git").exits(1);
    assert_eq!(state(&project, 2, ""), "failing");
}

#[test]
fn lost_baselines_are_still_missed_once_every_graded_run_is_pruned() {
    let project = cells_project("retention: {runs: 1}");
    project.owlet("refresh-baselines --gpus none").exits(0);
    project.owlet_on(0, NIGHTLY).exits(0);
    let config = project.read("config/owlet.yaml");
    let kept: Vec<_> = config.lines().filter(|line| !line.contains("baselines")).collect();
    project.write("config/owlet.yaml", kept.join("\n"));
    for night in 1..4 {
        project.owlet_on(night, NIGHTLY).exits(2).says("is gone");
    }
}
