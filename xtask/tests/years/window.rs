//! A night reads a window of recent runs, and loses nothing by it.

use std::fs;

use eval_model::{FailureKind, Trigger};

use super::*;

const SKIPPED: &str = r#"{"cell": "old", "skipped": true}"#;

/// 300 nights, whose time doubled 280 nights ago.
fn regressed(more: &str) -> Project {
    let project = project(more);
    store(&project, (-300..0).map(|night| record(night, if night < -280 { 10.0 } else { 20.0 })));
    reports(&project, 20.0, "");
    project
}

fn read_runs(project: &Project, night: i64) -> u64 {
    changes(project, night, "")["runs"].as_u64().unwrap()
}

/// After this, whoever asks the remote for one of these records fails.
fn lose_records(project: &Project, nights: std::ops::Range<i64>) {
    for pack in fs::read_dir(project.path("remote.git/objects/pack")).unwrap() {
        let pack = pack.unwrap().path();
        fs::rename(&pack, project.path("pack").with_extension(pack.extension().unwrap())).unwrap();
    }
    let unpack = "test ! -f pack.pack || git --git-dir remote.git unpack-objects -q < pack.pack";
    support::Finish::finish(project.program("sh").args(["-c", unpack])).exits(0);
    let paths =
        nights.map(|night| format!("ci-results:results/{}.json", record(night, 0.0).date()));
    for blob in
        on_branch(project, &format!("rev-parse {}", Vec::from_iter(paths).join(" "))).lines()
    {
        fs::remove_file(project.path(&format!("remote.git/objects/{}/{}", &blob[..2], &blob[2..])))
            .unwrap();
    }
}

#[test]
fn a_branch_of_records_alone_is_judged_whole_once_and_then_no_old_record_is_fetched() {
    let project = regressed("");
    assert_eq!(read_runs(&project, 0), 300);
    nightly(&project, 0).exits(0).says("OPEN");
    lose_records(&project, -300..-201);
    nightly(&project, 1).exits(0).says("OPEN");
    assert_eq!((read_runs(&project, 1), &*state(&project, 1)), (200, "regressed"));
    assert_eq!(changes(&project, 1, "")["findings"][0]["first_bad"]["id"], "n-280");
    project.owlet("export").exits(2).says("cannot read the history");
}

#[test]
fn publishing_reads_no_old_record_even_on_a_branch_that_has_no_index() {
    let project = regressed("");
    lose_records(&project, -300..-1);
    for night in 0..2 {
        project.write("night.json", record(night, 20.0).to_json());
        project
            .owlet_on(night, "publish --results night.json --keep 9999")
            .exits(0)
            .says("Published");
    }
}

#[test]
fn runs_that_were_only_published_are_read_until_someone_judges_them() {
    let project = project("");
    store(&project, (-20..0).map(|night| record(night, 10.0)));
    nightly(&project, 0).exits(0);
    store(&project, (1..260).map(|night| record(night, if night < 10 { 10.0 } else { 20.0 })));
    assert_eq!(state(&project, 259), "regressed");
    project.write("night.json", record(260, 20.0).to_json());
    project.owlet_on(260, "publish --results night.json").exits(0);
    assert_eq!((read_runs(&project, 260), &*state(&project, 260)), (200, "regressed"));
}

#[test]
fn a_folder_and_a_larger_site_still_have_every_run() {
    let project = regressed("");
    nightly(&project, 0).exits(0);
    project.git("clone -q remote.git copy");
    assert_eq!(changes(&project, 0, "--results-dir copy")["runs"], 301);
    for (flags, runs) in [("", 180), ("--max-builds 250", 250), ("--max-builds 0", 301)] {
        project.owlet_on(0, &format!("dashboard --out-dir site {flags}")).exits(0);
        assert_eq!(project.json("site/data.json").as_array().unwrap().len(), runs);
    }
    assert_eq!(project.owlet("export").exits(0).stdout.lines().count(), 1 + 301);
}

#[test]
fn a_failure_outlives_the_window_with_its_first_bad_run() {
    let project = project("");
    store(
        &project,
        (-300..0).map(|night| {
            let skipped_since = if night == -290 { Verdict::Fail } else { Verdict::Skip };
            let failing_since = if night < -280 { Verdict::Record } else { Verdict::Fail };
            with_cell(with_cell(record(night, 10.0), "old", skipped_since), "red", failing_since)
        }),
    );
    reports(&project, 10.0, &format!("{SKIPPED}\n{}", r#"{"cell": "red", "passed": false}"#));
    for night in 0..3 {
        nightly(&project, night).exits(1);
    }
    let found = changes(&project, 2, "");
    let (red, old) = (&found["failing"][0], &found["standing"][0]);
    assert_eq!((&found["runs"], &red["nights"]), (&200.into(), &283.into()));
    assert_eq!(
        [&red["last_good"]["id"], &red["first_bad"]["id"], &old["first_bad"]["id"]],
        ["n-281", "n-280", "n-290"]
    );
}

#[test]
fn manual_runs_do_not_push_a_dead_schedule_out_of_sight() {
    let project = project("");
    store(
        &project,
        (-260..0).map(|night| {
            let mut record = record(night, 10.0);
            record.trigger = if night < -250 { Trigger::Scheduled } else { Trigger::Manual };
            record
        }),
    );
    project.owlet_on(0, "nightly --gpus none --trigger manual").exits(0);
    assert_eq!((read_runs(&project, 0), &*state(&project, 0)), (210, "late"));
}

#[test]
fn baselines_are_missed_however_long_ago_the_last_sound_run_was() {
    let project = project("");
    store(
        &project,
        (-260..0).map(|night| {
            let mut record = record(night, 10.0);
            match night {
                -260 => record.rows[0].verdict = Verdict::Pass,
                _ => record.rows.push(Row::about_run(FailureKind::Machine, "it overheated")),
            }
            record
        }),
    );
    for night in 0..2 {
        nightly(&project, night).exits(2).says("baselines.yaml is gone");
    }
}

#[test]
fn a_run_with_a_slow_clock_is_read_by_its_place_and_not_by_its_name() {
    let project = regressed("");
    nightly(&project, 0).exits(0);
    reports(&project, 20.0, r#"{"cell": "red", "passed": false}"#);
    nightly(&project, -1000).exits(1);
    assert_eq!(state(&project, 1), "failing");
}

#[test]
fn what_is_deleted_or_damaged_beside_the_records_is_rebuilt_from_them() {
    let project = regressed("");
    nightly(&project, 0).exits(0);
    let summary = || on_branch(&project, "rev-parse ci-results:summary");
    let first = summary();
    let edits: [&dyn Fn(); 4] = [
        &|| fs::remove_dir_all(project.path("hand/summary")).unwrap(),
        &|| _ = project.write("hand/summary/nightly/2025.json", "{"),
        &|| _ = project.write("hand/index/nightly.json", "{"),
        &|| fs::remove_dir_all(project.path("hand/findings")).unwrap(),
    ];
    for (night, edit) in (1..).zip(edits) {
        by_hand(&project, edit);
        assert_eq!(state(&project, night - 1), "regressed");
        nightly(&project, night).exits(0).says("OPEN");
        assert_eq!((summary(), read_runs(&project, night)), (first.clone(), 200));
    }
}

#[test]
fn the_summary_that_grows_by_nights_is_the_one_that_a_rebuild_gives() {
    let project = regressed("");
    for night in [0, 1, 31, 32, 59] {
        reports(&project, 20.0 + night as f64 / 100.0, "");
        nightly(&project, night).exits(0);
    }
    project.write("late.json", record(-400, 7.0).to_json());
    project.owlet_on(59, "publish --results late.json").exits(0);
    nightly(&project, 60).exits(0);
    let grown = on_branch(&project, "rev-parse ci-results:summary");
    assert_eq!(
        on_branch(&project, "ls-tree --name-only ci-results:summary/nightly"),
        "2024.json\n2025.json\n2026.json"
    );
    by_hand(&project, || fs::remove_dir_all(project.path("hand/summary")).unwrap());
    nightly(&project, 61).exits(0);
    assert_eq!(on_branch(&project, "rev-parse ci-results:summary"), grown);
}

#[test]
fn the_long_view_shows_the_months_that_the_window_has_left() {
    let project = regressed("");
    nightly(&project, 0).exits(0);
    lose_records(&project, -300..-201);
    nightly(&project, 1).exits(0);
    let page = |name: &str| project.read(&format!(".owlet/site/suites/nightly/{name}.html"));
    let workload = page("w-e");
    let cell = workload.split("href=\"").find(|link| link.starts_with("c-e-")).unwrap();
    let cell = cell.split_once(".html").unwrap().0;
    assert!(page(cell).contains("time over 11 months") && page(cell).contains("Mar 2025, 25 runs"));
    // The site of the night is the one that a build from the branch gives.
    project.owlet_on(1, "dashboard --out-dir site").exits(0);
    for file in [
        "index.html",
        "suites/nightly/w-e.html",
        &format!("suites/nightly/{cell}.html"),
        "data.json",
    ] {
        assert_eq!(
            project.read(&format!("site/{file}")),
            project.read(&format!(".owlet/site/{file}"))
        );
    }
}

#[test]
fn an_old_tag_is_compared_by_fetching_its_one_record() {
    let project = project("");
    for step in ["init -q", "commit -q --allow-empty -m first", "tag -a v1.0 -m first"] {
        project.git(step);
    }
    let mut tagged = record(-300, 5.0);
    tagged.commit = Some(project.git("rev-parse HEAD"));
    store(&project, [tagged].into_iter().chain((-299..0).map(|night| record(night, 10.0))));
    project.git("commit -q --allow-empty -m second");
    nightly(&project, 0).exits(0);
    lose_records(&project, -299..-1);
    project.owlet("compare v1.0 .owlet/records/nightly.json").exits(0).says("+100.0%");
    project.owlet("compare n-300 2026-01-01").exits(0).says("+100.0%");
    project.owlet("compare v2.0 2026-01-01").exits(2).says("v2.0 is no file, and");
}

#[test]
fn a_remote_that_cannot_serve_a_partial_fetch_still_works() {
    let knows_no_filter = "";
    let refuses_single_files =
        "unset GIT_PROTOCOL; git --git-dir remote.git config uploadpack.allowFilter true";
    let refuses_the_filter = "for key in 'uploadpack.allowFilter true' 'uploadpackfilter.allow false'; do git --git-dir remote.git config $key; done";
    for server in [knows_no_filter, refuses_single_files, refuses_the_filter] {
        let project = project("");
        store(&project, (-20..0).map(|night| record(night, if night < -8 { 10.0 } else { 20.0 })));
        reports(&project, 20.0, "");
        // In place of ssh, it runs git's command here.
        let here = project.path("").display().to_string();
        project.script("bin/ssh", &format!("cd {here}; unset GIT_DIR GIT_CONFIG_COUNT\n{server}\nfor last; do :; done; exec sh -c \"$last\""));
        for night in 0..2 {
            let _ = fs::remove_dir_all(project.path(".owlet"));
            let command =
                "nightly --gpus none --trigger scheduled --remote server.invalid:remote.git";
            project.owlet_on(night, command).exits(0).says("OPEN").says("Published");
        }
        assert_eq!(project.json(".owlet/site/data.json").as_array().unwrap().len(), 22);
    }
}

#[test]
fn a_branch_of_the_last_release_opens_whole_and_keeps_every_file() {
    let project = Project::new();
    project.copy(&support::repository().join("fixtures/releases/0.1.0"), ".");
    for step in
        ["init -q -b ci-results", "add .", "commit -qm old", "clone -q --bare . ../remote.git"]
    {
        project.git(&format!("-C branch {step}"));
    }
    let remote = format!("--remote file://{}", project.path("remote.git").display());
    assert_eq!(
        changes(&project, 17, &remote),
        changes(&project, 17, "--results-dir branch --suite nightly")
    );
    project.owlet_on(17, &format!("nightly --gpus 0 --trigger scheduled {remote}")).exits(1);
    assert_eq!(
        on_branch(
            &project,
            "diff --diff-filter=DM --name-only ci-results~1 ci-results -- results ci-health"
        ),
        ""
    );
    assert_eq!(project.json(".owlet/site/data.json").as_array().unwrap().len(), 18);
}
