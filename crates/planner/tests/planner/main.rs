//! The planner, from files to jobs.

mod baselines;
mod editing;
mod matrix;
mod selection;
mod suites;

use std::path::PathBuf;

use eval_model::History;
use eval_model::plan::{Job, Plan};
use eval_model::suite::Suite;
use owlet_planner::{Error, PlanOptions};
use proptest::test_runner::{Config, RngSeed};

struct Scratch(tempfile::TempDir);

impl Scratch {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// Writes a file in which `@/` stands for this folder.
    fn write(&self, name: &str, text: &str) -> PathBuf {
        let path = self.0.path().join(name);
        std::fs::write(&path, text.replace("@/", &format!("{}/", self.0.path().display())))
            .unwrap();
        path
    }

    fn suite(&self, matrix: &str) -> Suite {
        Suite { matrix_path: self.write("matrix.yaml", matrix), ..Suite::named("nightly") }
    }

    /// A message without this folder's path.
    fn plain(&self, message: impl ToString) -> String {
        message.to_string().replace(&format!("{}/", self.0.path().display()), "")
    }
}

fn options() -> PlanOptions {
    PlanOptions {
        work_dir: "/w".into(),
        now: "2026-01-01T06:00:00Z".parse().unwrap(),
        ..PlanOptions::default()
    }
}

fn try_plan(
    matrix: &str,
    adjust: impl FnOnce(&mut Suite, &mut PlanOptions),
) -> Result<Plan, String> {
    let scratch = Scratch::new();
    let (mut suite, mut options) = (scratch.suite(matrix), options());
    adjust(&mut suite, &mut options);
    owlet_planner::plan(&suite, &options, &History::default())
        .map_err(|error: Error| scratch.plain(error))
}

#[track_caller]
fn jobs(matrix: &str) -> Vec<Job> {
    try_plan(matrix, |_, _| ()).unwrap().jobs
}

fn ids(plan: &Plan) -> Vec<String> {
    plan.jobs.iter().map(Job::id).collect()
}

#[track_caller]
fn assert_holds(message: &str, expected: &str) {
    assert!(message.contains(expected), "no {expected:?} in:\n{message}");
}

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
}
