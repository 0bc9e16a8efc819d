//! A run's origin, from its flags, its checkout and the CI system.

use eval_model::suite::Suite;
use eval_model::{Record, RunSummary, Trigger};
use evaluator::Origin;
use planner::Config;

use crate::checkout::{self, Checkout, here};
use crate::{ci, surroundings};

/// What kind of run this is.
#[derive(Default, clap::Args)]
#[command(next_help_heading = "What kind of run it is")]
pub(crate) struct Kind {
    /// Only scheduled runs are compared against [default: from the workflow's event; without one, scheduled for a `nightly` that no terminal started or whose history is local]
    #[arg(long, value_enum)]
    trigger: Option<TriggerName>,
    /// Make it a trial run for this reason, as when the build under test is not the usual one
    #[arg(long, value_name = "REASON")]
    trial: Option<String>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum TriggerName {
    Scheduled,
    Manual,
}

impl Kind {
    /// For a run that is bound for no history, or whose branch was checked where it ran.
    pub(crate) async fn origin(&self) -> anyhow::Result<Origin> {
        self.in_checkout(here().await.as_ref(), Trigger::Manual, None).await
    }

    /// For a record that may be published later.
    pub(crate) async fn origin_of_suite(
        &self,
        config: Option<&Config>,
        suite: &Suite,
    ) -> anyhow::Result<Origin> {
        let mut origin = self.on_branch(Trigger::Manual, config, suite).await?;
        if checkout::has_remote().await {
            origin.trial.extend(self.own_work(&origin, config, suite, None).await);
        }
        Ok(origin)
    }

    /// A history on this machine has no other nights than those that its owner starts.
    pub(crate) async fn origin_of_night(
        &self,
        is_local: bool,
        config: Option<&Config>,
        suite: &Suite,
    ) -> anyhow::Result<Origin> {
        let is_by_hand = !is_local && surroundings::is_at_a_terminal();
        let trigger = if is_by_hand { Trigger::Manual } else { Trigger::Scheduled };
        self.on_branch(trigger, config, suite).await
    }

    /// Why a run must stay out of a shared history: it tests what only this checkout holds, or what
    /// that history's `last` run has left behind. A workflow, or a scheduler that says
    /// `--trigger scheduled`, answers for its own checkout.
    pub(crate) async fn own_work(
        &self,
        origin: &Origin,
        config: Option<&Config>,
        suite: &Suite,
        last: Option<&RunSummary>,
    ) -> Option<String> {
        let is_vouched_for = ci::has_event()
            || (self.trigger == Some(TriggerName::Scheduled) && !surroundings::is_at_a_terminal());
        if is_vouched_for || !origin.trial.is_empty() {
            return None;
        }
        let checkout = here().await?;
        // Builds leave new files all the time, but a forgotten `git add` is a common cause of red.
        let may_clear = last.is_some_and(|last| last.status.is_red());
        if let Some(file) = checkout.changed(may_clear && origin.trigger == Trigger::Manual).await {
            return Some(format!("it has uncommitted changes, as in {file}"));
        }
        // A run that names another commit tests a build from elsewhere.
        (origin.commit == checkout.commit().await).then_some(())?;
        let last = last.and_then(|last| last.run.commit.as_deref());
        checkout.other_commit(suite.tracks.as_deref(), history_branch(config), last).await
    }

    /// Gives a record that was made elsewhere what the flags say. Tells whether that changed it.
    pub(crate) fn restate(&self, record: &mut Record) -> bool {
        let trigger = self.stated_trigger().filter(|trigger| *trigger != record.trigger);
        let trial = self.stated_trial().filter(|reason| !record.trial.contains(reason));
        let differs = trigger.is_some() || trial.is_some();
        record.trigger = trigger.unwrap_or(record.trigger);
        record.trial.extend(trial);
        differs
    }

    fn stated_trigger(&self) -> Option<Trigger> {
        self.trigger.map(|name| match name {
            TriggerName::Scheduled => Trigger::Scheduled,
            TriggerName::Manual => Trigger::Manual,
        })
    }

    fn stated_trial(&self) -> Option<String> {
        self.trial.clone().filter(|reason| !reason.trim().is_empty())
    }

    /// A run of another branch than the suite's is a trial.
    async fn on_branch(
        &self,
        without_event: Trigger,
        config: Option<&Config>,
        suite: &Suite,
    ) -> anyhow::Result<Origin> {
        let (checkout, tracks) = (here().await, suite.tracks.as_deref());
        let mut origin = self.in_checkout(checkout.as_ref(), without_event, tracks).await?;
        let is_undecided = origin.trial.is_empty() && (tracks.is_some() || !ci::has_event());
        if let Some(checkout) = checkout.filter(|_| is_undecided) {
            origin.trial.extend(checkout.other_branch(tracks, history_branch(config)).await);
        }
        Ok(origin)
    }

    async fn in_checkout(
        &self,
        checkout: Option<&Checkout>,
        without_event: Trigger,
        tracks: Option<&str>,
    ) -> anyhow::Result<Origin> {
        let (trigger, trial) = ci::trigger(tracks).unwrap_or((without_event, None));
        let (commit, dirty) = match checkout {
            Some(checkout) => (checkout.commit().await, checkout.changed(false).await.is_some()),
            None => (None, false),
        };
        Ok(Origin {
            clock: surroundings::clock()?,
            trigger: self.stated_trigger().unwrap_or(trigger),
            trial: trial.into_iter().chain(self.stated_trial()).collect(),
            dirty,
            ..ci::origin(commit, tracks.is_some())
        })
    }
}

fn history_branch(config: Option<&Config>) -> &str {
    config.map_or(planner::DEFAULT_BRANCH, |config| &config.branch)
}
