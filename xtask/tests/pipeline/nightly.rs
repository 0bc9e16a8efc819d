//! The whole pipeline, night after night.

use eval_model::{Status, Trigger};

use crate::support::{Finish, Project};
use crate::{cells_project, timed};

const RECORD: &str = ".owlet/records/nightly.json";

fn stored(project: &Project, repository: &str) -> Vec<String> {
    let listing =
        project.git(&format!("--git-dir {repository} ls-tree -r --name-only ci-results results"));
    listing.lines().map(str::to_owned).collect()
}

#[test]
fn two_runs_on_one_day_are_both_kept_and_the_second_shows_what_changed() {
    let project = cells_project("");
    project.owlet_on(0, "nightly --gpus none").exits(0).says("To bless this run");
    project.write("cells.jsonl", timed(12.0));
    let mut later = project.command("nightly --gpus none");
    later
        .env("OWLET_NOW", "2026-01-01T09:00:00Z")
        .finish()
        .exits(0)
        .says("e::c time: 10 ms -> 12 ms (+20.0%)");

    let second = format!("results/2026-01-01-{}.json", project.record(RECORD).run_id);
    assert_eq!(
        stored(&project, ".owlet/history.git"),
        [second.as_str(), "results/2026-01-01.json"]
    );
    assert_eq!(project.json(".owlet/site/data.json").as_array().unwrap().len(), 2);
    assert!(project.read(".owlet/site/data.json").contains(&u64::MAX.to_string()));
}

#[test]
fn a_trial_is_reported_and_not_stored() {
    let project = cells_project("");
    project.owlet_on(0, "nightly --gpus none").exits(0);
    project
        .owlet_on(1, "nightly --gpus none --only e")
        .exits(0)
        .says("Not published, because it is a trial");
    let mut pull_request = project.command("nightly --gpus none");
    pull_request
        .env("GITHUB_EVENT_NAME", "pull_request")
        .finish()
        .exits(0)
        .says("it checks a pull request");
    assert_eq!(stored(&project, ".owlet/history.git").len(), 1);
}

#[test]
fn bad_configuration_is_published_as_a_broken_run_and_an_unknown_suite_is_not() {
    let project = cells_project("");
    project.write("baselines.yaml", "baselines: {e::c: {pased: true}}");
    project.owlet_on(0, "nightly --gpus none").exits(2).says("baselines.yaml:1");
    project.owlet_on(1, "nightly --gpus none --suite nigthly").exits(2).says("nightly");
    assert_eq!(stored(&project, ".owlet/history.git"), ["results/2026-01-01.json"]);
}

#[test]
fn the_run_and_its_publishing_can_be_two_jobs() {
    let project = cells_project("");
    project.git("init -q --bare remote.git");
    let in_workflow = |arguments: &str| {
        let mut command = project.command(arguments);
        command.envs([
            ("GITHUB_EVENT_NAME", "schedule"),
            ("GITHUB_RUN_ID", "77"),
            ("GITHUB_RUN_ATTEMPT", "2"),
            ("GITHUB_SHA", "abc"),
        ]);
        command.finish()
    };
    in_workflow("nightly --gpus none --no-publish --out-dir night --remote remote.git").exits(0);
    assert_eq!(project.git("--git-dir remote.git branch"), "");

    in_workflow("nightly --from night --remote remote.git").exits(0);
    let record = project.record("night/records/nightly.json");
    assert_eq!(
        (record.run_id.as_str(), record.trigger, record.commit.as_deref()),
        ("77-2", Trigger::Scheduled, Some("abc"))
    );
    assert_eq!(stored(&project, "remote.git").len(), 1);
    assert!(project.path("night/site/index.html").exists());
}

#[test]
fn a_gpu_job_that_died_gets_a_record_that_says_so() {
    let project = cells_project("");
    project.owlet("nightly --from absent").exits(2).says("the run left no record");
    assert_eq!(project.record("absent/records/nightly.json").status(), Status::Broken);
    assert_eq!(stored(&project, "absent/history.git").len(), 1);
}

#[test]
fn a_record_that_could_not_be_published_goes_out_with_the_next() {
    let project = cells_project("");
    project.owlet_on(0, "nightly --gpus none --remote remote.git").exits(2).says("stays on disk");
    project.git("init -q --bare remote.git");
    project.owlet_on(1, "nightly --gpus none --remote remote.git").exits(0);
    assert_eq!(
        stored(&project, "remote.git"),
        ["results/2026-01-01.json", "results/2026-01-02.json"]
    );
    assert_eq!(std::fs::read_dir(project.path(".owlet/records")).unwrap().count(), 1);
}

#[test]
fn a_gpu_that_disappears_is_a_broken_machine_until_the_new_count_is_accepted() {
    let project = cells_project("");
    project.script("bin/nvidia-smi", "cat gpus");
    let card = |index| format!("{index}, GPU-{index}, H100, 81559, 550.54, 9.0\n");
    project.write("gpus", card(0) + &card(1)).owlet_on(0, "nightly").exits(0);
    project.write("gpus", card(0));
    for night in [1, 2] {
        project
            .owlet_on(night, "nightly")
            .exits(2)
            .says("the GPU count dropped from 2 on 2026-01-01 to 1");
    }
    project.owlet_on(3, "nightly --gpus 0").exits(0);
    project.owlet_on(4, "nightly").exits(0);
}

#[test]
fn a_value_that_looks_like_a_step_is_measured_again() {
    let project = cells_project("confirm: 3");
    for night in 0..8 {
        project
            .write("cells.jsonl", timed(10.0 + f64::from(night % 3) / 100.0))
            .owlet_on(night.into(), "nightly --gpus none")
            .exits(0);
    }
    assert!(project.record(RECORD).rows[0].metrics["time"].samples.is_empty());
    project
        .write("cells.jsonl", timed(13.0))
        .owlet_on(8, "nightly --gpus none")
        .exits(0)
        .says("round 3 of 3")
        .says("OPEN 1 lasting regression");
    assert_eq!(project.record(RECORD).rows[0].metrics["time"].samples, [13.0; 3]);
}

#[test]
fn a_second_run_of_a_suite_in_the_same_folder_is_refused() {
    let project =
        cells_project("setup: [{command: [sh, -c, '! \"$0\" nightly 2> second', '{{ owlet }}']}]");
    project.owlet("nightly --gpus none").exits(0);
    assert!(project.read("second").contains("another Owlet is running nightly"));
}

#[test]
fn another_matrix_is_never_published_as_the_configured_suite() {
    let project = cells_project("");
    project.write("tiny.yaml", "entries: [{name: a, command: ['true']}]");
    project.owlet("nightly --gpus none --matrix tiny.yaml").exits(0).says("it is a trial");
    project.owlet("nightly --gpus none --matrix ./matrix.yaml").exits(0).says("Published");
}

#[test]
fn last_nights_record_does_not_stand_in_for_a_dead_gpu_job() {
    let project = cells_project("");
    let in_run = |run, arguments| project.command(arguments).env("GITHUB_RUN_ID", run).finish();
    in_run("1", "nightly --gpus none --no-publish").exits(0);
    in_run("1", "nightly --from .owlet").exits(0);
    in_run("1", "nightly --from .owlet").exits(0).says("Already published");
    in_run("2", "nightly --from .owlet").exits(2).says("the run left no record");
}

#[test]
fn outside_a_workflow_another_nights_record_is_told_by_its_age() {
    let project = cells_project("");
    project.owlet_on(0, "nightly --gpus none --no-publish").exits(0);
    project.owlet_on(0, "nightly --from .owlet").exits(0);
    project.owlet_on(0, "nightly --from .owlet").exits(0).says("Already published");
    project.owlet_on(1, "nightly --from .owlet").exits(2).says("another night");

    project.owlet_on(2, "nightly --gpus none --no-publish").exits(0);
    project.owlet_on(3, "nightly --from .owlet").exits(2).says("another night");
    assert_eq!(
        stored(&project, ".owlet/history.git").len(),
        4,
        "the record that was never published is not lost"
    );
    assert_eq!(project.json(".owlet/site/status.json")["owlet"]["state"], "broken");
}

#[test]
fn an_unpublished_record_of_another_workflow_run_counts_only_if_that_run_started_this_one() {
    let project = cells_project("");
    project.write("event.json", r#"{"workflow_run": {"id": 3}}"#);
    let in_run = |run, arguments| {
        project
            .command(arguments)
            .envs([("GITHUB_RUN_ID", run), ("GITHUB_EVENT_PATH", "event.json")])
            .finish()
    };
    for (gpu_job, publisher, status) in [("1", "2", 2), ("3", "4", 0)] {
        in_run(gpu_job, "nightly --gpus none --no-publish").exits(0);
        in_run(publisher, "nightly --from .owlet").exits(status);
    }
}

#[test]
fn the_run_that_just_ran_is_the_newest_whatever_the_clock_says() {
    let project = cells_project("");
    let state = || project.json(".owlet/site/status.json")["owlet"]["state"].clone();
    let failing = r#"{"cell": "c", "passed": false}"#;
    // Fast, right, slow, and stopped.
    for night in [9000, 1, -9000, 2, 2] {
        project.write("cells.jsonl", timed(10.0)).owlet_on(night, "nightly --gpus none").exits(0);
        assert_eq!(state(), "recording");
        project
            .write("cells.jsonl", failing)
            .owlet_on(night.min(2), "nightly --gpus none")
            .exits(1);
        assert_eq!(state(), "failing");
    }
    assert_eq!(project.record(RECORD).date(), "2026-01-03", "its own date is kept");
}
