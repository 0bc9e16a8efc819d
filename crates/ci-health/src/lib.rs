//! Collects workflow and merge figures for Owlet. This crate never renders them.
//!
//! [`collect`] reads GitHub and gives a [`Snapshot`]. A call that fails costs only the figures that
//! needed it.

mod api;
mod concerns;
mod figures;
mod outcome;
mod workflow;

use eval_model::Timestamp;
use eval_model::ci_health::{MergeTime, SCHEMA, Settings, Snapshot};
use github_client::Client;

use crate::workflow::Collector;

const WINDOW_DAYS: u32 = 14;
const DAY_SECONDS: i64 = 86_400;
/// A workflow's token may make 1,000 calls an hour, for the whole repository. Reading jobs takes at
/// most about this many.
const JOB_CALLS: usize = 500;

pub struct Request<'a> {
    pub settings: &'a Settings,
    pub default_branch: &'a str,
    /// Its finished runs are not read again.
    pub previous: Option<&'a Snapshot>,
    pub now: Timestamp,
}

pub async fn collect(client: &Client, request: &Request<'_>) -> Snapshot {
    let Settings { critical, workflows } = request.settings;
    let since = days_before(request.now, WINDOW_DAYS.into());
    let collector = Collector {
        client,
        request,
        since,
        job_calls: JOB_CALLS / (critical.len() + workflows.len()).max(1),
    };
    let merge_time = match api::pull_requests(client, since).await {
        Ok((closed, open)) => figures::merge_time(&closed, &open, since, request.now),
        Err(error) => MergeTime { error: Some(error.to_string()), ..MergeTime::default() },
    };
    let mut snapshot = Snapshot {
        schema: SCHEMA,
        generated_at: request.now,
        repo: client.repository().to_owned(),
        window_days: WINDOW_DAYS,
        critical: Vec::new(),
        merge_time,
        workflows: Vec::new(),
    };
    for workflow in critical {
        snapshot.critical.push(collector.gate(workflow).await);
    }
    for workflow in workflows {
        snapshot.workflows.push(collector.scheduled(workflow).await);
    }
    snapshot
}

/// Whether errors left nothing to show: no workflow could be listed or, with none configured, no
/// pull request.
pub fn is_blank(snapshot: &Snapshot) -> bool {
    let gates = snapshot.critical.iter().map(|gate| gate.error.is_some() && gate.runs == 0);
    let scheduled = snapshot
        .workflows
        .iter()
        .map(|workflow| workflow.error.is_some() && workflow.runs.is_empty());
    gates
        .chain(scheduled)
        .reduce(|all, next| all && next)
        .unwrap_or(snapshot.merge_time.error.is_some())
}

fn days_before(time: Timestamp, days: i64) -> Timestamp {
    Timestamp::from_second(time.as_second() - days * DAY_SECONDS).unwrap_or(Timestamp::MIN)
}

/// Never negative: a job that a re-run carried over started before it was created.
fn seconds_between(from: Timestamp, to: Timestamp) -> f64 {
    (to.as_second() - from.as_second()).max(0) as f64
}
