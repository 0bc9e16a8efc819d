//! What each release wrote, under fixtures/releases, opens whole.

use std::fs;
use std::path::PathBuf;

use eval_model::Record;
use serde_json::Value;

use crate::files_in;
use crate::support::{Project, repository};

fn releases() -> Vec<PathBuf> {
    let folders: Vec<_> = fs::read_dir(repository().join("fixtures/releases"))
        .unwrap()
        .map(|folder| folder.unwrap().path())
        .collect();
    assert!(!folders.is_empty());
    folders
}

/// Whether `later` still has everything that `earlier` has.
fn holds(later: &Value, earlier: &Value) -> bool {
    match (later, earlier) {
        (Value::Object(later), Value::Object(earlier)) => {
            earlier.iter().all(|(key, value)| later.get(key).is_some_and(|kept| holds(kept, value)))
        }
        (Value::Array(later), Value::Array(earlier)) => {
            later.len() == earlier.len() && later.iter().zip(earlier).all(|(a, b)| holds(a, b))
        }
        _ => later == earlier,
    }
}

#[test]
fn every_record_is_read_and_written_again_with_nothing_lost() {
    for file in releases().iter().flat_map(|release| files_in(&release.join("branch/results"))) {
        let text = fs::read_to_string(&file).unwrap();
        let rewritten = serde_json::to_value(Record::from_json(&text).unwrap()).unwrap();
        assert!(holds(&rewritten, &serde_json::from_str(&text).unwrap()), "{}", file.display());
    }
}

#[test]
fn every_ci_health_snapshot_is_read_whole_and_shown() {
    for release in releases() {
        let files = files_in(&release.join("branch/ci-health/snapshots"));
        let stored: Value =
            serde_json::from_str(&fs::read_to_string(files.last().unwrap()).unwrap()).unwrap();
        let project = Project::new();
        project.copy(&release, ".").owlet("dashboard --results-dir branch --out-dir site").exits(0);
        assert!(
            holds(&project.json("site/ci-health/status.json"), &stored),
            "{}",
            release.display()
        );
    }
}

#[test]
fn the_configuration_runs_and_gives_the_verdicts_that_it_gave() {
    for release in releases() {
        let project = Project::new();
        project.copy(&release, ".").owlet("validate").exits(0);
        project.owlet("run --gpus 0 --out tonight.json").exits(1);
        let newest = files_in(&project.path("branch/results"))
            .into_iter()
            .rfind(|file| file.parent().unwrap().ends_with("results"))
            .unwrap();
        let judged = |record: Record| {
            record
                .rows
                .into_iter()
                .map(|row| (row.key(), row.verdict, row.checks))
                .collect::<Vec<_>>()
        };
        assert_eq!(
            judged(project.record("tonight.json")),
            judged(project.record(newest.to_str().unwrap()))
        );
    }
}

#[test]
fn the_history_builds_a_site_and_its_acknowledgements_still_hold() {
    for release in releases() {
        let project = Project::new();
        project.copy(&release, ".");
        let built = project.owlet("dashboard --results-dir branch/results --out-dir site").exits(0);
        assert!(!built.stderr.contains("warning"), "{}", built.stderr);
        let nightly_records = fs::read_dir(project.path("branch/results"))
            .unwrap()
            .filter(|file| file.as_ref().unwrap().path().is_file());
        assert_eq!(
            project.json("site/data.json").as_array().unwrap().len(),
            nightly_records.count()
        );
        project
            .owlet("changes --results-dir branch/results --json")
            .exits(0)
            .says("\"acknowledged\"");
    }
}
