//! Runs two checkouts in turn on the same devices, for as long as a referee wants.

mod builds;
mod installs;
mod rounds;
mod search_paths;
mod setting;
mod side;

use std::cell::RefCell;
use std::path::PathBuf;

use eval_model::plan::Plan;
use eval_model::suite::Suite;
use paired::{Referee, Side};
use process::Interrupt;

use self::builds::Builds;
use self::rounds::Rounds;
use self::setting::{Adapt, Setting};
pub use self::setting::{Checkout, Turns, Unbuilt};
use self::side::Ready;
use crate::evaluation::Evaluation;
use crate::event::Listener;
use crate::origin::Origin;

/// It remembers what it has built. Call [`Pairing::restore`] when done.
pub struct Pairing<'a> {
    setting: Setting<'a>,
    builds: Builds,
}

impl<'a> Pairing<'a> {
    /// Jobs run `like` this, whose root is the user's checkout, and absolute. Its suite, origin and
    /// listener are kept. `adapt` may change the suite for one side's folder.
    ///
    /// A faulty matrix shows here, before any build.
    pub fn new(
        like: &Evaluation<'_>,
        (suite, origin, listener): (&'a Suite, &'a Origin, Listener<'a>),
        adapt: Adapt,
    ) -> anyhow::Result<Self> {
        let (name, folder) = ("the checkout".to_owned(), like.root.to_owned());
        let setting = Setting {
            plan: like.plan()?,
            home: Checkout {
                name,
                folder,
                logs: like.work_dir.join("checkout"),
                changed: Vec::new(),
            },
            placement: like.placement.clone(),
            environment: like.environment.clone(),
            rerun: like.rerun.clone(),
            node: RefCell::default(),
            suite,
            origin,
            listener,
            adapt,
        };
        Ok(Self { setting, builds: Builds::default() })
    }

    pub fn home(&self) -> &Checkout {
        &self.setting.home
    }

    /// Says in which files the user's checkout differs, as [`Checkout::changed`] does.
    pub fn home_differs_in(&mut self, changed: Vec<PathBuf>) {
        self.setting.home.changed = changed;
    }

    pub fn plan(&self) -> &Plan {
        &self.setting.plan
    }

    /// An error is an interrupt, a side that is [`Unbuilt`], or a fault of the machine or the
    /// configuration.
    pub async fn run(
        &self,
        checkouts: [&Checkout; 2],
        turns: &Turns,
        referee: &mut dyn Referee,
    ) -> anyhow::Result<()> {
        let Self { setting, builds } = self;
        let ready = |side: Side| Ready::of(setting, checkouts[side as usize], &turns.selection);
        builds.ensure(setting, Side::Base, checkouts[0]).await?;
        if setting.placement.on_slurm && setting.node.borrow().is_none() {
            let record = ready(Side::Base).evaluation().run().await?;
            setting.node.replace(record.jobs.iter().find_map(|job| job.node.clone()));
        }
        let rounds = Rounds { setting, builds, checkouts, turns };
        let with_base = async |base: side::Running<'_>| {
            builds.ensure(setting, Side::Head, checkouts[1]).await?;
            ready(Side::Head).warm_up(async |head| rounds.take([base, head], referee).await).await
        };
        ready(Side::Base).warm_up(with_base).await
    }

    /// Installs the user's checkout again, if another side's build may have replaced it.
    pub async fn restore(&mut self, interrupt: Interrupt) -> anyhow::Result<()> {
        if !self.builds.are_shared(&self.setting) {
            return Ok(());
        }
        self.setting.environment.interrupt = interrupt;
        let built = self.builds.ensure(&self.setting, Side::Head, &self.setting.home).await;
        built.map_err(|error| {
            error.context("another commit may still be installed; run `setup` again")
        })
    }
}
