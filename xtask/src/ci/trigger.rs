//! Whether a run is scheduled, manual or a trial.

use eval_model::Trigger;

/// The GitHub Actions event that started a run.
#[derive(Debug, Clone, Default)]
pub(super) struct WorkflowEvent {
    pub(super) name: String,
    pub(super) branch: Option<String>,
    pub(super) default_branch: Option<String>,
    /// For `workflow_run`: the event and the branch of the run that it follows.
    pub(super) upstream_event: Option<String>,
    pub(super) upstream_branch: Option<String>,
}

/// The trigger, and why the run is a trial if it is one.
///
/// Where the suite `tracks` a branch, its checkout says which branch it is on: a schedule always
/// names the default one.
pub(super) fn classify(
    event: Option<&WorkflowEvent>,
    local_history: bool,
    tracks: Option<&str>,
) -> (Trigger, Option<String>) {
    let Some(event) = event else {
        return (if local_history { Trigger::Scheduled } else { Trigger::Manual }, None);
    };
    let is_scheduled = matches!(event.name.as_str(), "schedule" | "workflow_run");
    let is_default = |branch: &str| match &event.default_branch {
        Some(default) => branch == default,
        // GitHub starts these two events on the default branch only.
        None if is_scheduled => event.branch.as_deref().is_none_or(|own| own == branch),
        None => matches!(branch, "main" | "master"),
    };
    let mut events = std::iter::once(&event.name).chain(&event.upstream_event);
    let trial = if events.any(|name| name.starts_with("pull_request") || name == "merge_group") {
        Some("it checks a pull request".to_owned())
    } else {
        let other = event
            .branch
            .iter()
            .chain(&event.upstream_branch)
            .find(|branch| !is_default(branch) && tracks != Some(branch));
        other.map(|branch| {
            format!("it checks {branch}, which is not {}", tracks.unwrap_or("the default branch"))
        })
    };
    (if is_scheduled && trial.is_none() { Trigger::Scheduled } else { Trigger::Manual }, trial)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn event(name: &str, branch: &str) -> WorkflowEvent {
        let (branch, default_branch) = (Some(branch.into()), Some("develop".into()));
        WorkflowEvent { name: name.into(), branch, default_branch, ..WorkflowEvent::default() }
    }

    #[test]
    fn only_whole_runs_of_the_default_branch_count() {
        let kind = |event: WorkflowEvent| {
            let (trigger, trial) = classify(Some(&event), true, None);
            (trigger, trial.is_some())
        };
        assert_eq!(kind(event("schedule", "develop")), (Trigger::Scheduled, false));
        assert_eq!(kind(event("workflow_dispatch", "develop")), (Trigger::Manual, false));
        assert_eq!(kind(event("workflow_dispatch", "main")), (Trigger::Manual, true));
        assert_eq!(kind(event("pull_request_target", "develop")), (Trigger::Manual, true));
        let after = |name: &str, branch: &str| WorkflowEvent {
            upstream_event: Some(name.into()),
            upstream_branch: Some(branch.into()),
            ..event("workflow_run", "develop")
        };
        assert_eq!(kind(after("schedule", "develop")), (Trigger::Scheduled, false));
        assert_eq!(kind(after("push", "topic")), (Trigger::Manual, true));
        assert_eq!(kind(after("pull_request", "develop")), (Trigger::Manual, true));
    }

    #[test]
    fn outside_a_workflow_only_a_run_into_a_local_history_is_scheduled() {
        assert_eq!(classify(None, true, None), (Trigger::Scheduled, None));
        assert_eq!(classify(None, false, None), (Trigger::Manual, None));
    }
}
