//! The variables of GitHub Actions. The repository and the token may also be set by hand.

use std::path::PathBuf;

use publisher::Token;
use serde_json::Value;

use super::trigger::Event;
use super::workflow::{Workflow, number, variable};

pub(super) fn is_active() -> bool {
    variable("GITHUB_ACTIONS").is_some()
}

pub(super) fn workflow() -> Workflow {
    let server = variable("GITHUB_SERVER_URL").unwrap_or_else(|| "https://github.com".to_owned());
    let repo_url = variable("GITHUB_REPOSITORY").map(|name| format!("{server}/{name}"));
    let (run, payload) = (number("GITHUB_RUN_ID"), payload());
    let upstream_run = payload.pointer("/workflow_run/id").and_then(Value::as_u64);
    Workflow {
        event: variable("GITHUB_EVENT_NAME").map(|name| event(&name, &payload)),
        commit: variable("GITHUB_SHA"),
        run_url: repo_url.as_ref().zip(run).map(|(repo, run)| format!("{repo}/actions/runs/{run}")),
        repo_url,
        run: run.map(|run| run.to_string()),
        attempt: number("GITHUB_RUN_ATTEMPT"),
        upstream_run: upstream_run.map(|run| run.to_string()),
        workspace: variable("GITHUB_WORKSPACE").map(PathBuf::from),
        summary_file: variable("GITHUB_STEP_SUMMARY").map(PathBuf::from),
        git_token: variable("GITHUB_TOKEN")
            .and_then(|token| Token::new(&server, "x-access-token", token)),
    }
}

fn payload() -> Value {
    let payload = variable("GITHUB_EVENT_PATH").and_then(|path| std::fs::read(path).ok());
    payload.and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default()
}

fn event(name: &str, payload: &Value) -> Event {
    let git_ref =
        variable("GITHUB_REF").map(|git_ref| git_ref.trim_start_matches("refs/heads/").to_owned());
    event_on(git_ref.or_else(|| variable("GITHUB_REF_NAME")), name, payload)
}

fn event_on(branch: Option<String>, name: &str, payload: &Value) -> Event {
    let field = |pointer| payload.pointer(pointer).and_then(Value::as_str);
    let is_scheduled = matches!(name, "schedule" | "workflow_run");
    let mut names = std::iter::once(name).chain(field("/workflow_run/event"));
    let proposes = names.any(|name| name.starts_with("pull_request") || name == "merge_group");
    let default_branch = field("/repository/default_branch").map(str::to_owned);
    let upstream_branch = field("/workflow_run/head_branch").map(str::to_owned);
    let branches: Vec<_> = branch.into_iter().chain(upstream_branch).collect();
    Event {
        is_scheduled,
        proposal: proposes.then_some("a pull request"),
        // GitHub starts those two events on the default branch only.
        default_branch: default_branch.or(branches.first().filter(|_| is_scheduled).cloned()),
        branches,
    }
}

#[cfg(test)]
mod tests {
    use eval_model::Trigger;
    use serde_json::json;

    use super::super::trigger::classify;
    use super::*;

    fn kind(name: &str, branch: &str, upstream: Value) -> (Trigger, bool) {
        let payload =
            json!({"repository": {"default_branch": "develop"}, "workflow_run": upstream});
        let (trigger, trial) = classify(&event_on(Some(branch.into()), name, &payload), None);
        (trigger, trial.is_some())
    }

    #[test]
    fn only_whole_runs_of_the_default_branch_count() {
        let on = |name, branch| kind(name, branch, Value::Null);
        assert_eq!(on("schedule", "develop"), (Trigger::Scheduled, false));
        assert_eq!(on("workflow_dispatch", "develop"), (Trigger::Manual, false));
        assert_eq!(on("workflow_dispatch", "main"), (Trigger::Manual, true));
        assert_eq!(on("pull_request_target", "develop"), (Trigger::Manual, true));
        let after = |name: &str, branch: &str| {
            kind("workflow_run", "develop", json!({"event": name, "head_branch": branch}))
        };
        assert_eq!(after("schedule", "develop"), (Trigger::Scheduled, false));
        assert_eq!(after("push", "topic"), (Trigger::Manual, true));
        assert_eq!(after("pull_request", "develop"), (Trigger::Manual, true));
    }
}
