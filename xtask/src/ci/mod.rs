//! What the CI system says of this run. No other module of xtask reads its variables.

mod trigger;

use std::path::PathBuf;

use eval_model::{Details, Trigger};
use evaluator::Origin;
use serde_json::Value;

use self::trigger::WorkflowEvent;

pub(crate) fn is_active() -> bool {
    variable("GITHUB_ACTIONS").is_some()
}

/// Whether an event started this run, which then says what branch it is on.
pub(crate) fn has_event() -> bool {
    variable("GITHUB_EVENT_NAME").is_some()
}

/// Where a step's Markdown summary goes.
pub(crate) fn summary_file() -> Option<PathBuf> {
    variable("GITHUB_STEP_SUMMARY").map(PathBuf::from)
}

pub(crate) fn repo_url() -> Option<String> {
    let server = variable("GITHUB_SERVER_URL").unwrap_or_else(|| "https://github.com".to_owned());
    variable("GITHUB_REPOSITORY").map(|repository| format!("{server}/{repository}"))
}

pub(crate) fn workflow_run() -> Option<String> {
    variable("GITHUB_RUN_ID").filter(|id| id.parse::<u64>().is_ok())
}

/// The workflow run whose end started this one.
pub(crate) fn upstream_workflow_run() -> Option<String> {
    Some(event_payload().pointer("/workflow_run/id")?.as_u64()?.to_string())
}

/// The trigger, and why the run is a trial if it is one.
pub(crate) fn trigger(local_history: bool, tracks: Option<&str>) -> (Trigger, Option<String>) {
    trigger::classify(workflow_event().as_ref(), local_history, tracks)
}

/// The run's commit, its links and its build. `own` is the checkout's commit.
pub(crate) fn origin(own: Option<String>, tracks_a_branch: bool) -> Origin {
    // A schedule's commit is the default branch's, whatever the workflow checks out.
    let commit = variable("UPSTREAM_HEAD_SHA").or(own.clone().filter(|_| tracks_a_branch));
    let attempt = variable("GITHUB_RUN_ATTEMPT").and_then(|attempt| attempt.parse().ok());
    let run_url =
        repo_url().zip(workflow_run()).map(|(repo, run)| format!("{repo}/actions/runs/{run}"));
    Origin {
        commit: commit.or_else(|| variable("GITHUB_SHA")).or(own),
        repo_url: repo_url(),
        run_url: variable("RUN_URL").or(run_url),
        workflow_run: workflow_run().map(|run| (run, attempt.unwrap_or(1))),
        build: build_fields(),
        ..Origin::default()
    }
}

/// aorta's `build`, in its order.
fn build_fields() -> Details {
    let versions = ["amd_aorta_version", "torch", "hip", "rocm"].map(|field| (field, None));
    let stated = [
        ("upstream_run_id", variable("UPSTREAM_RUN_ID")),
        ("head_sha", variable("UPSTREAM_HEAD_SHA")),
        ("wheel_file", variable("WHEEL_FILE")),
        ("lane", variable("AORTA_CI_LANE").or_else(|| Some("gate".to_owned()))),
        ("base_image", variable("AORTA_CI_BASE_IMAGE")),
    ];
    versions
        .into_iter()
        .chain(stated)
        .map(|(field, value)| (field.to_owned(), value.into()))
        .collect()
}

fn workflow_event() -> Option<WorkflowEvent> {
    let (name, payload) = (variable("GITHUB_EVENT_NAME")?, event_payload());
    let field = |pointer| payload.pointer(pointer).and_then(Value::as_str).map(str::to_owned);
    let git_ref =
        variable("GITHUB_REF").map(|git_ref| git_ref.trim_start_matches("refs/heads/").to_owned());
    Some(WorkflowEvent {
        name,
        branch: git_ref.or_else(|| variable("GITHUB_REF_NAME")),
        default_branch: field("/repository/default_branch"),
        upstream_event: field("/workflow_run/event"),
        upstream_branch: field("/workflow_run/head_branch"),
    })
}

fn event_payload() -> Value {
    let payload = variable("GITHUB_EVENT_PATH").and_then(|path| std::fs::read(path).ok());
    payload.and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default()
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}
