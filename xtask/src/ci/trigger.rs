//! Whether a run is scheduled, manual or a trial.

use eval_model::Trigger;

/// What started a run.
pub(super) struct Event {
    pub(super) is_scheduled: bool,
    /// The CI system's name for the unmerged change that it checks.
    pub(super) proposal: Option<&'static str>,
    /// Its own branch, and that of any run that it follows.
    pub(super) branches: Vec<String>,
    pub(super) default_branch: Option<String>,
}

/// The trigger, and why the run is a trial if it is one.
///
/// Where the suite `tracks` a branch, its checkout says which branch it is on: a schedule may name
/// the default one.
pub(super) fn classify(event: &Event, tracks: Option<&str>) -> (Trigger, Option<String>) {
    let is_default = |branch: &str| match &event.default_branch {
        Some(default) => branch == default,
        None => matches!(branch, "main" | "master"),
    };
    let other = event.branches.iter().find(|branch| !is_default(branch) && tracks != Some(branch));
    let trial = match event.proposal {
        Some(proposal) => Some(format!("it checks {proposal}")),
        None => other.map(|branch| {
            format!("it checks {branch}, which is not {}", tracks.unwrap_or("the default branch"))
        }),
    };
    let counts = event.is_scheduled && trial.is_none();
    (if counts { Trigger::Scheduled } else { Trigger::Manual }, trial)
}
