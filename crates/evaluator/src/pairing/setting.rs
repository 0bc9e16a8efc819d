//! What both sides of paired runs share.

use std::cell::RefCell;
use std::fmt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use eval_model::plan::Plan;
use eval_model::suite::Suite;
use paired::Side;

use crate::event::Listener;
use crate::options::{Environment, Placement, Selection};
use crate::origin::Origin;
use crate::rerun::Rerun;

/// A folder with one version of the code under test.
#[derive(Debug, Clone)]
pub struct Checkout {
    /// A folder is built again when it is used under another name.
    pub name: String,
    pub folder: PathBuf,
    pub logs: PathBuf,
    /// The files, from `folder`, in which it differs from one commit that is the same for all.
    pub changed: Vec<PathBuf>,
}

/// The error for a side that does not build.
#[derive(Debug)]
pub struct Unbuilt {
    pub side: Side,
    pub name: String,
    pub why: String,
}

impl fmt::Display for Unbuilt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let role = if self.side == Side::Base { "base" } else { "head" };
        write!(f, "the {role}, {}, does not build: {}", self.name, self.why)
    }
}

impl std::error::Error for Unbuilt {}

#[derive(Debug, Clone, Default)]
pub struct Turns {
    pub selection: Selection,
    /// With it, the selected jobs of this entry run and stop as one, and no others are repeated.
    pub entry: Option<String>,
    /// For the pairs after each job's first.
    pub budget: Option<Duration>,
}

pub(super) type Adapt = fn(&mut Suite, &Plan, &Path);

pub(super) struct Setting<'a> {
    /// Its matrix and baselines serve both sides.
    pub(super) suite: &'a Suite,
    /// The user's checkout.
    pub(super) home: Checkout,
    pub(super) placement: Placement,
    pub(super) origin: &'a Origin,
    pub(super) environment: Environment,
    pub(super) rerun: Rerun,
    pub(super) listener: Listener<'a>,
    pub(super) adapt: Adapt,
    pub(super) plan: Plan,
    /// The Slurm node that gets every job.
    pub(super) node: RefCell<Option<String>>,
}

impl Setting<'_> {
    pub(super) fn ensure_not_stopped(&self) -> anyhow::Result<()> {
        let is_stopped = self.environment.interrupt.is_raised();
        anyhow::ensure!(!is_stopped, "the runs were stopped before their end");
        Ok(())
    }
}
