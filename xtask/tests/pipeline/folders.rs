//! A run's folders are its own, and nothing else is.

use std::process::{Child, Stdio};

use eval_model::{Status, limits};

use crate::support::{Finish, Finished, Project, eventually, is_running};
use crate::{cells_project, verdicts};

fn start(project: &Project, arguments: &str, role: &str) -> Child {
    project
        .command(arguments)
        .env("ROLE", role)
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap()
}

fn ended(owlet: Child) -> Finished {
    owlet.wait_with_output().unwrap().into()
}

/// Its job runs `script`, which has `report true`, `report false` and `await FILE`.
fn scripted(results: &str, script: &str) -> Project {
    let project = cells_project("");
    let results = results.replace("@", project.path("").to_str().unwrap());
    let helpers = format!(
        r#"report() {{ (cd "$OWLET_OUT" && echo '{{"cell": "c", "passed": '$1'}}' > {results}); }}
await() {{ for _ in $(seq 1500); do [ -e "$1" ] && break; sleep 0.02; done; }}"#
    );
    project.script("job", &format!("{helpers}\n{script}"));
    project.write(
        "matrix.yaml",
        format!("entries: [{{name: e, command: [./job], results: [{{path: {results}}}]}}]"),
    );
    project
}

#[test]
fn two_runs_at_once_each_read_their_own_results() {
    let project = scripted("cells.jsonl", "report $ROLE; touch $ROLE; await true");
    let failing = start(&project, "run --gpus none --out a.json", "false");
    eventually("the first job has reported", || project.path("false").exists());
    ended(start(&project, "run --gpus none --out b.json", "true"))
        .exits(0)
        .says("another run is using");
    ended(failing).exits(1);
    assert!(project.read(".nightly-eval/e/cells.jsonl").contains("false"));
}

#[test]
fn runs_whose_results_lie_outside_their_folders_take_turns() {
    let project = scripted("@shared.jsonl", "report $ROLE; touch $ROLE; await go");
    let failing = start(&project, "run --gpus none --out a.json", "false");
    eventually("the first job has reported", || project.path("false").exists());
    let mut second = project.command("nightly --gpus none --no-publish");
    let second = second
        .env("ROLE", "true")
        .stdout(Stdio::piped())
        .stderr(std::fs::File::create(project.path("said")).unwrap());
    let second = second.spawn().unwrap();
    eventually("the second run waits", || project.read("said").contains("Waiting for another run"));
    project.write("go", "");
    ended(failing).exits(1);
    ended(second).exits(0);
}

#[test]
#[cfg(target_os = "linux")]
fn a_killed_runs_jobs_die_and_one_that_escapes_is_never_believed() {
    let project = scripted(
        "cells.jsonl",
        r#"case $ROLE in
old) trap '' TERM
  setsid sleep 300 & echo $! > marked
  env -i setsid sleep 300 & echo $! > descendant
  ROLE=escaped setsid -f env -u OWLET_LINEAGE ./job >/dev/null 2>&1
  await escaped; echo $$ > new.pid; mv new.pid leader; wait ;;
escaped) touch escaped; await reported; report true; touch overwritten ;;
new) report false; touch reported; await overwritten ;;
esac"#,
    );
    let mut old = start(&project, "run --gpus none", "old");
    eventually("the job runs", || project.path("leader").exists());
    old.kill().unwrap();
    old.wait().unwrap();
    ended(start(&project, "run --gpus none", "new")).exits(1).says("killed run");
    assert!(
        project.path("overwritten").exists()
            && project.read(".nightly-eval/e/cells.jsonl").contains("false")
    );
    for process in ["leader", "marked", "descendant"] {
        eventually(process, || !is_running(&project.read(process)));
    }
}

#[test]
fn two_blessings_at_once_keep_each_others_cells() {
    let project = Project::new();
    project.script("job", "touch started-$ROLE; until [ -e go ]; do sleep 0.02; done");
    project.write("m.yaml", "entries: [{name: a, command: [./job]}, {name: b, command: [./job]}]");
    let blessings = ["a", "b"].map(|entry| {
        start(
            &project,
            &format!("refresh-baselines --gpus none --matrix m.yaml --out b.yaml --only {entry}"),
            entry,
        )
    });
    eventually("both run", || {
        project.path("started-a").exists() && project.path("started-b").exists()
    });
    project.write("go", "");
    blessings.into_iter().for_each(|blessing| drop(ended(blessing).exits(0)));
    assert!(
        project.read("b.yaml").contains("a::exit") && project.read("b.yaml").contains("b::exit")
    );
}

#[test]
fn the_users_own_folders_outlast_a_night_in_the_top_folder() {
    let project = cells_project("");
    let mine =
        ["work/nightly/e/mine", "records/files/nightly/2026-01/mine", "history/mine", "site/mine"];
    mine.iter().for_each(|file| _ = project.write(file, "mine"));
    project.owlet("nightly --gpus none --out-dir .").exits(2).says("was not made by Owlet");
    assert!(mine.iter().all(|file| project.read(file) == "mine"));

    project
        .write("records/nightly.json", "[1]")
        .owlet("nightly --gpus none --out-dir .")
        .exits(2)
        .says("no record of");
    assert_eq!(project.read("records/nightly.json"), "[1]");
}

#[test]
fn a_night_removes_the_kept_files_of_the_one_before() {
    let project = cells_project("");
    project.write("cells.jsonl", r#"{"cell": "c", "passed": false}"#);
    let kept = [0, 1].map(|night| {
        project.owlet_on(night, "nightly --gpus none --no-publish").exits(1);
        project
            .path(".owlet/records")
            .join(project.record(".owlet/records/nightly.json").files_dir())
    });
    assert_eq!(kept.map(|folder| folder.exists()), [false, true]);
}

#[test]
fn only_the_file_that_was_asked_for_is_new_to_git() {
    let project = cells_project("");
    project
        .write("files/nightly/mine", "")
        .write("bad.jsonl", r#"{"cell": "c", "passed": false, "files": ["bad.jsonl"]}"#);
    project.write(
        "bad.yaml",
        "entries: [{name: bad, command: [sh, -c, 'touch $OWLET_OUT/x; false']}]",
    );
    for arguments in ["init -q", "add .", "commit -qm all", "init -q --bare .git/remote"] {
        project.git(arguments);
    }
    project.owlet("run --gpus none --matrix bad.yaml --out r.json --remote .git/remote").exits(1);
    project.owlet("run --gpus none --matrix bad.yaml --out r.json --work-dir .").exits(1);
    project.owlet("check bad.jsonl --entry e --out r.json").exits(1);
    project.owlet("refresh-baselines --gpus none").exits(0);
    project.owlet("refresh-baselines --gpus none --work-dir scratch").exits(0);
    project.write("files/nightly/also-mine", "");
    assert_eq!(
        project.git("status --porcelain -uall"),
        "?? baselines.yaml\n?? files/nightly/also-mine\n?? r.json"
    );
}

#[test]
fn kept_files_never_replace_each_other() {
    let project = Project::new();
    let names = ["cpu/dump.txt", "gpu/dump.txt", "dump-1.txt"];
    project.write(
        "cells.jsonl",
        serde_json::json!({"cell": "c", "passed": false, "files": names}).to_string(),
    );
    for run in ["a", "b"] {
        names.iter().for_each(|name| _ = project.write(name, format!("{run} {name}")));
        project
            .command(&format!("check cells.jsonl --entry e --out {run}.json"))
            .env("GITHUB_RUN_ID", "7")
            .finish()
            .exits(1);
    }
    for run in ["a", "b"] {
        let kept = project.record(&format!("{run}.json")).rows.remove(0).files;
        let contents: Vec<_> =
            kept.iter().map(|name| project.read(&format!("files/nightly/7-1/{name}"))).collect();
        assert_eq!(contents, names.map(|name| format!("{run} {name}")));
    }
}

#[test]
fn a_held_record_is_trimmed_or_set_aside_and_the_night_stays_green() {
    let project = cells_project("");
    project.write("red.jsonl", r#"{"cell": "c", "passed": false, "details": {"diff": "@"}}"#);
    project.owlet_on(0, "check red.jsonl --entry e --trigger scheduled --out red.json").exits(1);
    let large =
        project.read("red.json").replace('@', &"x".repeat(limits::PUBLISHED_FILE_BYTES as usize));
    project
        .write(".owlet/records/nightly@large.unpublished", large)
        .write(".owlet/records/nightly@cut.unpublished", "{");
    project.owlet_on(1, "nightly --gpus none").exits(0).says("nightly@cut.damaged");
    let stored = project.record(".owlet/history/results/2026-01-01.json");
    assert_eq!(
        (stored.status(), verdicts(&stored)),
        (Status::Failing, vec!["e::c fail".to_owned()])
    );
}

#[test]
fn details_of_any_depth_give_a_record_that_can_be_read() {
    let project = Project::new();
    let deep = "[".repeat(124) + &"]".repeat(124);
    project.write(
        "cells.jsonl",
        format!(r#"{{"cell": "c", "passed": true, "details": {{"deep": {deep}}}}}"#),
    );
    project.owlet("check cells.jsonl --entry e --out r.json").exits(0);
    assert!(project.record("r.json").rows[0].details.contains_key("deep"));
}

#[test]
fn jobs_that_write_one_result_file_take_turns() {
    let project = Project::new();
    let script = r#"echo '{"cell": "c", "passed": true, "metrics": {"n": {{ n }} }}' > shared.jsonl; sleep 0.2"#;
    let results = serde_json::json!([{"path": project.path("shared.jsonl")}]);
    let entry = serde_json::json!({
        "name": "e", "command": ["sh", "-c", script], "for_each": {"n": [1, 2, 3]}, "min_gpus": 1, "results": results,
    });
    project.write("matrix.yaml", serde_json::json!({"entries": [entry]}).to_string());
    project.owlet("run --matrix matrix.yaml --gpus 0,1,2 --out record.json").exits(0);
    let measured: Vec<_> = project
        .record("record.json")
        .rows
        .iter()
        .map(|row| row.metrics["n"].value.to_string())
        .collect();
    assert_eq!(measured, ["1", "2", "3"]);
}
