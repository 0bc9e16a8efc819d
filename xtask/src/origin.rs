//! A run's origin, from its flags, its checkout and the CI system.

use std::path::Path;

use eval_model::Trigger;
use eval_model::suite::Suite;
use evaluator::Origin;
use planner::Config;

use crate::checkout::Checkout;
use crate::{ci, surroundings};

/// What kind of run this is.
#[derive(Default, clap::Args)]
#[command(next_help_heading = "What kind of run it is")]
pub(crate) struct Kind {
    /// Only scheduled runs are compared against [default: from the workflow's event]
    #[arg(long, value_enum)]
    trigger: Option<TriggerName>,
    /// Make it a trial run for this reason, as when the build under test is not the usual one
    #[arg(long, value_name = "REASON")]
    trial: Option<String>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum TriggerName {
    Scheduled,
    Manual,
}

impl Kind {
    /// For a run that is bound for no history, or whose branch was checked where it ran.
    ///
    /// `local_history` says that the record is bound for a history on this machine.
    pub(crate) async fn origin(&self, local_history: bool) -> anyhow::Result<Origin> {
        self.in_checkout(Checkout::around(Path::new(".")).await.as_ref(), local_history, None).await
    }

    /// For a run of the checkout that may be published, which it must not be from another branch
    /// than the suite's.
    pub(crate) async fn origin_of_suite(
        &self,
        local_history: bool,
        config: Option<&Config>,
        suite: &Suite,
    ) -> anyhow::Result<Origin> {
        let (checkout, tracks) = (Checkout::around(Path::new(".")).await, suite.tracks.as_deref());
        let mut origin = self.in_checkout(checkout.as_ref(), local_history, tracks).await?;
        let is_undecided = origin.trial.is_empty() && (tracks.is_some() || !ci::has_event());
        if let Some(checkout) = checkout.filter(|_| is_undecided) {
            let history_branch = config.map_or(planner::DEFAULT_BRANCH, |config| &config.branch);
            origin.trial.extend(checkout.other_branch(tracks, history_branch).await);
        }
        Ok(origin)
    }

    async fn in_checkout(
        &self,
        checkout: Option<&Checkout>,
        local_history: bool,
        tracks: Option<&str>,
    ) -> anyhow::Result<Origin> {
        let (trigger, trial) = ci::trigger(local_history, tracks);
        let (commit, dirty) = match checkout {
            Some(checkout) => (checkout.commit().await, checkout.is_dirty().await),
            None => (None, false),
        };
        let stated_trial = self.trial.clone().filter(|reason| !reason.trim().is_empty());
        Ok(Origin {
            clock: surroundings::clock()?,
            trigger: match self.trigger {
                Some(TriggerName::Scheduled) => Trigger::Scheduled,
                Some(TriggerName::Manual) => Trigger::Manual,
                None => trigger,
            },
            trial: trial.into_iter().chain(stated_trial).collect(),
            dirty,
            ..ci::origin(commit, tracks.is_some())
        })
    }
}
