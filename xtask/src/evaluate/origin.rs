//! Who started a run, and on which commit: what a record takes from its surroundings.

use std::path::Path;

use anyhow::Context;
use eval_core::pipeline::trigger::{WorkflowEvent, classify};
use eval_model::suite::Suite;
use eval_model::{Details, Record, Row, Trigger};
use planner::Config;
use serde_json::Value;

use crate::checkout::Checkout;
use crate::{clock, files};

/// What kind of run this is.
#[derive(Default, clap::Args)]
#[command(next_help_heading = "What kind of run it is")]
pub(crate) struct Kind {
    /// Only scheduled runs are compared against [default: from the workflow's event]
    #[arg(long, value_enum)]
    trigger: Option<TriggerName>,
    /// Make it a trial for this reason, as when the build under test is not the usual one
    #[arg(long, value_name = "REASON")]
    trial: Option<String>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum TriggerName {
    Scheduled,
    Manual,
}

pub(crate) struct Origin {
    trigger: Trigger,
    trial: Vec<String>,
    commit: Option<String>,
    dirty: bool,
    checkout: Option<Checkout>,
}

impl Origin {
    /// For a run that is bound for no history, or whose branch was checked where it ran.
    ///
    /// `local_history` says that the record is bound for a history on this machine.
    pub(crate) async fn discover(kind: &Kind, local_history: bool) -> Self {
        Self::tracking(kind, local_history, None).await
    }

    /// For a run of the checkout that may be published, which it must not be from another branch
    /// than the suite's.
    pub(crate) async fn of_suite(
        kind: &Kind,
        local_history: bool,
        config: Option<&Config>,
        suite: &Suite,
    ) -> Self {
        let tracks = suite.tracks.as_deref();
        let mut origin = Self::tracking(kind, local_history, tracks).await;
        let is_undecided = !origin.is_trial() && (tracks.is_some() || workflow_event().is_none());
        if let Some(checkout) = origin.checkout.as_ref().filter(|_| is_undecided) {
            let history_branch = config.map_or(planner::DEFAULT_BRANCH, |config| &config.branch);
            origin.trial.extend(checkout.other_branch(tracks, history_branch).await);
        }
        origin
    }

    async fn tracking(kind: &Kind, local_history: bool, tracks: Option<&str>) -> Self {
        let (trigger, trial) = classify(workflow_event().as_ref(), local_history, tracks);
        let stated = kind.trigger.map(|name| match name {
            TriggerName::Scheduled => Trigger::Scheduled,
            TriggerName::Manual => Trigger::Manual,
        });
        let checkout = Checkout::around(Path::new(".")).await;
        let (own, dirty) = match &checkout {
            Some(checkout) => (checkout.commit().await, checkout.is_dirty().await),
            None => (None, false),
        };
        // A schedule's commit is the default branch's, whatever the workflow checks out.
        let commit = variable("UPSTREAM_HEAD_SHA").or(own.clone().filter(|_| tracks.is_some()));
        let commit = commit.or_else(|| variable("GITHUB_SHA")).or(own);
        let stated_trial = kind.trial.clone().filter(|reason| !reason.trim().is_empty());
        let trial = trial.into_iter().chain(stated_trial).collect();
        Self { trigger: stated.unwrap_or(trigger), trial, commit, dirty, checkout }
    }

    pub(crate) fn add_trial(&mut self, reason: &str) {
        self.trial.push(reason.to_owned());
    }

    pub(crate) fn is_trial(&self) -> bool {
        !self.trial.is_empty()
    }

    /// Writes the record of a run in which no job ran, and whose one row says why.
    /// `is_part` says that it was not meant to be a whole run.
    pub(crate) fn refuse(
        &self,
        suite: &Suite,
        is_part: bool,
        why: Row,
        out: &Path,
    ) -> anyhow::Result<Record> {
        let reason = why.reasons.join("; ");
        let mut record = self.record(&suite.name, vec![why])?;
        record.advisory = suite.advisory;
        record.trial.extend(is_part.then(|| "it was filtered, sharded or overridden".to_owned()));
        files::write_record(out, &record)
            .with_context(|| format!("no record is left of this: {reason}"))?;
        Ok(record)
    }

    /// A record of these rows that ends now.
    pub(crate) fn record(&self, suite: &str, rows: Vec<Row>) -> anyhow::Result<Record> {
        let mut record = Record::new(suite, clock::now()?, rows);
        record.trigger = self.trigger;
        record.trial.clone_from(&self.trial);
        record.commit.clone_from(&self.commit);
        record.dirty = self.dirty;
        record.build = build_fields();

        let server =
            variable("GITHUB_SERVER_URL").unwrap_or_else(|| "https://github.com".to_owned());
        record.repo_url =
            variable("GITHUB_REPOSITORY").map(|repository| format!("{server}/{repository}"));
        record.workflow_run = workflow_run();
        if let Some(run) = &record.workflow_run {
            let attempt: u32 = variable("GITHUB_RUN_ATTEMPT")
                .and_then(|attempt| attempt.parse().ok())
                .unwrap_or(1);
            record.run_id = format!("{run}-{attempt}");
            record.run_url = record
                .repo_url
                .as_ref()
                .map(|repository| format!("{repository}/actions/runs/{run}"));
        }
        record.run_url = variable("RUN_URL").or(record.run_url);
        Ok(record)
    }
}

pub(crate) fn workflow_run() -> Option<String> {
    variable("GITHUB_RUN_ID").filter(|id| id.parse::<u64>().is_ok())
}

/// The workflow run whose end started this one.
pub(crate) fn upstream_workflow_run() -> Option<String> {
    Some(event_payload().pointer("/workflow_run/id")?.as_u64()?.to_string())
}

fn event_payload() -> Value {
    let payload = variable("GITHUB_EVENT_PATH").and_then(|path| std::fs::read(path).ok());
    payload.and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default()
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

/// aorta's `build`, in its order. The versions are filled in for a matrix that has recipes.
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
