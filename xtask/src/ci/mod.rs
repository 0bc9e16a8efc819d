//! What the CI system says of this run. No other module of xtask reads its variables.

mod github;
mod gitlab;
pub(crate) mod pipeline;
mod trigger;
mod workflow;

use std::path::PathBuf;

use eval_model::{Details, Trigger};
use evaluator::Origin;
use publisher::Token;

use self::workflow::{Workflow, variable};

fn workflow() -> Workflow {
    if gitlab::is_active() { gitlab::workflow() } else { github::workflow() }
}

pub(crate) fn is_active() -> bool {
    github::is_active() || gitlab::is_active()
}

/// Whether the log turns `::error` lines into annotations.
pub(crate) fn takes_annotations() -> bool {
    github::is_active()
}

/// Whether an event started this run, which then says what branch it is on.
pub(crate) fn has_event() -> bool {
    workflow().event.is_some()
}

/// Where a step's Markdown summary goes.
pub(crate) fn summary_file() -> Option<PathBuf> {
    workflow().summary_file
}

/// What `/commit/`, `/compare/` and `/blob/` follow in the repository's links.
pub(crate) fn repo_url() -> Option<String> {
    workflow().repo_url
}

pub(crate) fn workflow_run() -> Option<String> {
    workflow().run
}

/// The workflow run whose end started this one.
pub(crate) fn upstream_workflow_run() -> Option<String> {
    workflow().upstream_run
}

/// The folder that the CI system checks out into.
pub(crate) fn workspace() -> Option<PathBuf> {
    workflow().workspace
}

/// What git may show to the CI system's own server.
pub(crate) fn git_token() -> Option<Token> {
    workflow().git_token
}

/// The event's trigger, and why the run is a trial if it is one.
pub(crate) fn trigger(tracks: Option<&str>) -> Option<(Trigger, Option<String>)> {
    Some(trigger::classify(&workflow().event?, tracks))
}

/// The run's commit, its links and its build. `own` is the checkout's commit.
pub(crate) fn origin(own: Option<String>, tracks_a_branch: bool) -> Origin {
    let Workflow { commit, repo_url, run, attempt, run_url, .. } = workflow();
    // A schedule's commit is the default branch's, whatever the workflow checks out.
    let stated = variable("UPSTREAM_HEAD_SHA").or(own.clone().filter(|_| tracks_a_branch));
    Origin {
        commit: stated.or(commit).or(own),
        repo_url,
        run_url: variable("RUN_URL").or(run_url),
        workflow_run: run.map(|run| (run, attempt.unwrap_or(1))),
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
