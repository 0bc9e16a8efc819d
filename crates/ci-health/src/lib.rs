//! Collects workflow and merge figures for Owlet. This crate never renders them.
//!
//! [`collect`] reads GitHub and gives a [`Snapshot`]. A call that fails costs only the figures that
//! needed it.

mod api;
mod concerns;
mod figures;
mod outcome;
mod request;
mod time;
mod workflow;

use eval_model::ci_health::{MergeTime, SCHEMA, Settings, Snapshot};
use github_client::Client;

pub use crate::request::Request;
use crate::time::{WINDOW_DAYS, days_before};
use crate::workflow::Collector;

/// A workflow's token may make 1,000 calls an hour, for the whole repository. Reading jobs takes at
/// most about this many.
const JOB_CALLS: usize = 500;

pub async fn collect(client: &Client, request: &Request<'_>) -> Snapshot {
    let Settings { critical, workflows } = request.settings;
    let since = days_before(request.now, WINDOW_DAYS.into());
    let job_calls = JOB_CALLS / (critical.len() + workflows.len()).max(1);
    let collector = Collector { client, request, since, job_calls };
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
    let scheduled = snapshot.workflows.iter().map(|it| it.error.is_some() && it.runs.is_empty());
    let all_unread = gates.chain(scheduled).reduce(|all, next| all && next);
    all_unread.unwrap_or(snapshot.merge_time.error.is_some())
}
