//! Runs two checkouts in turn on the same devices, for as long as a referee wants.

mod builds;
mod installs;
mod rounds;
mod search_paths;
mod side;

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::time::Duration;

use eval_model::plan::Plan;
use eval_model::suite::Suite;
use paired::{Referee, Side};

use self::builds::Builds;
pub use self::builds::Unbuilt;
use self::rounds::Rounds;
use self::side::Ready;
use crate::evaluation::Evaluation;
use crate::options::{Environment, Placement, Selection};
use crate::origin::Origin;
use crate::{Listener, Rerun};

/// A folder with one version of the code under test.
#[derive(Debug, Clone)]
pub struct Checkout {
    /// A folder is built again when it is used under another name.
    pub name: String,
    pub folder: PathBuf,
    pub logs: PathBuf,
}

#[derive(Debug, Clone, Default)]
pub struct Turns {
    pub selection: Selection,
    /// With it, the selected jobs of this entry run and stop as one, and no others are repeated.
    pub entry: Option<String>,
    /// For the pairs after each job's first.
    pub budget: Option<Duration>,
}

type Adapt = fn(&mut Suite, &Plan, &Path);

/// It remembers what it has built. Call [`Pairing::restore`] when done.
pub struct Pairing<'a> {
    /// Its matrix and baselines serve both sides.
    suite: &'a Suite,
    /// The user's checkout.
    home: Checkout,
    placement: Placement,
    origin: &'a Origin,
    environment: Environment,
    rerun: Rerun,
    listener: Listener<'a>,
    adapt: Adapt,
    plan: Plan,
    builds: RefCell<Builds>,
    /// The Slurm node that gets every job.
    node: RefCell<Option<String>>,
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
        Ok(Self {
            plan: like.plan()?,
            home: Checkout { name, folder, logs: like.work_dir.join("checkout") },
            placement: like.placement.clone(),
            environment: like.environment.clone(),
            rerun: like.rerun.clone(),
            builds: RefCell::default(),
            node: RefCell::default(),
            suite,
            origin,
            listener,
            adapt,
        })
    }

    pub fn home(&self) -> &Checkout {
        &self.home
    }

    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    /// An error is an interrupt, or a fault of the machine or the configuration.
    pub async fn run(
        &self,
        checkouts: [&Checkout; 2],
        turns: &Turns,
        referee: &mut dyn Referee,
    ) -> anyhow::Result<()> {
        self.build(Side::Base, checkouts[0]).await?;
        let mut base = self.ready(checkouts[0], &turns.selection);
        if self.placement.on_slurm && self.node.borrow().is_none() {
            let record = base.evaluation().run().await?;
            self.node.replace(record.jobs.iter().find_map(|job| job.node.clone()));
            base = self.ready(checkouts[0], &turns.selection);
        }
        base.warm_up(async |base| {
            self.build(Side::Head, checkouts[1]).await?;
            let head = self.ready(checkouts[1], &turns.selection);
            head.warm_up(async |head| {
                Rounds { pairing: self, checkouts, turns }.take(base, head, referee).await
            })
            .await
        })
        .await
    }

    fn ready(&self, checkout: &'_ Checkout, selection: &Selection) -> Ready<'_> {
        let mut suite = self.suite.clone();
        // What only describes a night is not asked for.
        (suite.confirm, suite.toolchain, suite.provenance) = (0, Vec::new(), Vec::new());
        suite.slurm.nodelist = self.node.borrow().clone().or(suite.slurm.nodelist);
        (self.adapt)(&mut suite, &self.plan, &checkout.folder);
        let mut environment = self.environment.clone();
        if suite.container.is_none() && self.plan.jobs.iter().all(|job| job.container.is_none()) {
            let own = search_paths::of(&checkout.folder, &self.home.folder, &suite, &self.plan);
            environment.variables.extend(own);
        }
        Ready::new(self, checkout.clone(), suite, selection.clone(), environment)
    }

    fn ensure_not_stopped(&self) -> anyhow::Result<()> {
        let is_stopped = self.environment.interrupt.is_raised();
        anyhow::ensure!(!is_stopped, "the runs were stopped before their end");
        Ok(())
    }
}
