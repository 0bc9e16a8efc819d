//! The GitHub calls, and the few fields of their answers that we use.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use eval_model::Timestamp;
use github_client::{Client, Result};
use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::time::DAY_SECONDS;

/// A filtered list of runs ends after this many, however many match.
const MOST_RESULTS: u64 = 1000;
const SCHEDULED_RUNS: &str = "12";

#[derive(Debug, Clone, Default, Deserialize)]
pub(crate) struct Run {
    pub(crate) id: u64,
    pub(crate) html_url: Option<String>,
    pub(crate) name: Option<String>,
    pub(crate) display_title: Option<String>,
    pub(crate) event: String,
    pub(crate) status: Option<String>,
    pub(crate) conclusion: Option<String>,
    pub(crate) head_branch: Option<String>,
    pub(crate) head_sha: String,
    pub(crate) run_attempt: Option<u32>,
    pub(crate) created_at: Timestamp,
    /// A re-run resets it.
    pub(crate) run_started_at: Option<Timestamp>,
    pub(crate) updated_at: Timestamp,
}

#[derive(Debug, Clone, Default, Deserialize)]
pub(crate) struct Job {
    pub(crate) id: u64,
    pub(crate) name: String,
    pub(crate) html_url: Option<String>,
    pub(crate) status: String,
    pub(crate) conclusion: Option<String>,
    pub(crate) created_at: Option<Timestamp>,
    pub(crate) started_at: Option<Timestamp>,
    pub(crate) completed_at: Option<Timestamp>,
    pub(crate) runner_name: Option<String>,
    pub(crate) steps: Option<Vec<IgnoredAny>>,
}

#[derive(Debug, Clone, Default, Deserialize)]
pub(crate) struct PullRequest {
    pub(crate) number: u64,
    pub(crate) created_at: Timestamp,
    pub(crate) updated_at: Timestamp,
    pub(crate) merged_at: Option<Timestamp>,
    pub(crate) draft: Option<bool>,
}

/// Every run from the start of the UTC day of `since`, newest first.
pub(crate) async fn runs_since(
    client: &Client,
    file: &str,
    since: Timestamp,
    now: Timestamp,
) -> Result<Vec<Run>> {
    let written = |second: i64| Timestamp::from_second(second).unwrap_or(now).to_string();
    let first = since.as_second() - since.as_second().rem_euclid(DAY_SECONDS);
    // By id, because a run that arrives while we page shifts the others.
    let mut runs = BTreeMap::new();
    let mut searches = vec![(format!(">={}", since.strftime("%Y-%m-%d")), first, now.as_second())];
    while let Some((created, from, to)) = searches.pop() {
        let mut pages = client.pages::<Run>(&runs_path(file), &[("created", &created)]);
        while let Some(page) = pages.next().await? {
            // With a server that ignores the filter, halving would never end.
            let filter_works =
                page.items.iter().any(|run| (from..=to).contains(&run.created_at.as_second()));
            if page.total_count >= Some(MOST_RESULTS) && from < to && filter_works {
                let middle = from.midpoint(to);
                let halves = [(from, middle), (middle + 1, to)];
                for (from, to) in halves {
                    searches.push((format!("{}..{}", written(from), written(to)), from, to));
                }
                break;
            }
            runs.extend(page.into_iter().map(|run| (run.id, run)));
        }
    }
    Ok(newest_first(runs.into_values().collect()))
}

/// The latest runs that no person started, newest first.
pub(crate) async fn scheduled_runs(client: &Client, file: &str, branch: &str) -> Result<Vec<Run>> {
    // A nightly may follow a scheduled build, rather than have a schedule of its own.
    for event in ["schedule", "workflow_run"] {
        let query = [("branch", branch), ("event", event), ("per_page", SCHEDULED_RUNS)];
        let page = client.pages(&runs_path(file), &query).next().await?.unwrap_or_default();
        if !page.items.is_empty() {
            return Ok(newest_first(page.items));
        }
    }
    Ok(Vec::new())
}

/// Those of the run's latest attempt.
pub(crate) async fn jobs(client: &Client, run: u64) -> Result<Vec<Job>> {
    client.pages(&format!("actions/runs/{run}/jobs"), &[]).all().await
}

/// The messages of a job's annotations, as one text.
pub(crate) async fn annotations(client: &Client, job: u64) -> Result<String> {
    #[derive(Deserialize)]
    struct Annotation {
        message: Option<String>,
    }
    let all =
        client.pages::<Annotation>(&format!("check-runs/{job}/annotations"), &[]).all().await?;
    Ok(all.into_iter().filter_map(|annotation| annotation.message).collect::<Vec<_>>().join("\n"))
}

/// The closed pull requests that changed since `since`, and all open ones.
pub(crate) async fn pull_requests(
    client: &Client,
    since: Timestamp,
) -> Result<(Vec<PullRequest>, Vec<PullRequest>)> {
    let query = [("state", "closed"), ("sort", "updated"), ("direction", "desc")];
    let (mut pages, mut closed) = (client.pages::<PullRequest>("pulls", &query), BTreeMap::new());
    while let Some(page) = pages.next().await? {
        let is_past_window = page.items.last().is_none_or(|oldest| oldest.updated_at < since);
        closed.extend(page.into_iter().map(|pull| (pull.number, pull)));
        if is_past_window {
            break;
        }
    }
    let open = client.pages("pulls", &[("state", "open")]).all().await?;
    Ok((closed.into_values().collect(), open))
}

fn runs_path(file: &str) -> String {
    format!("actions/workflows/{file}/runs")
}

fn newest_first(mut runs: Vec<Run>) -> Vec<Run> {
    runs.sort_by_key(|run| Reverse((run.created_at, run.id)));
    runs
}
