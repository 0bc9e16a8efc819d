//! Builds a side when it must be: once, unless `setup` installs every side to one place.

use std::collections::HashMap;
use std::fmt;
use std::path::PathBuf;

use paired::Side;
use process::Interrupt;

use super::installs::Installs;
use super::{Checkout, Pairing};
use crate::Event;
use crate::options::Selection;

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

#[derive(Default)]
pub(super) struct Builds {
    /// The name under which each folder was built.
    names: HashMap<PathBuf, String>,
    last: Option<PathBuf>,
    /// Whether each build replaces what the one before it installed.
    are_shared: bool,
}

impl Builds {
    fn is_in_place(&self, checkout: &Checkout) -> bool {
        self.names.get(&checkout.folder) == Some(&checkout.name)
            && (!self.are_shared || self.last.as_ref() == Some(&checkout.folder))
    }
}

impl Pairing<'_> {
    /// Installs the user's checkout again, if another side's build has replaced it.
    pub async fn restore(&mut self, interrupt: Interrupt) -> anyhow::Result<()> {
        if !self.builds.borrow().are_shared {
            return Ok(());
        }
        self.environment.interrupt = interrupt;
        let built = self.build(Side::Head, &self.home).await;
        built.map_err(|error| error.context("another commit is still installed; run `setup` again"))
    }

    pub(super) async fn build(&self, side: Side, checkout: &Checkout) -> anyhow::Result<()> {
        if self.builds.borrow().is_in_place(checkout) {
            return Ok(());
        }
        let Checkout { name, folder, logs } = checkout;
        let unbuilt = |why| Unbuilt { side, name: name.clone(), why }.into();
        self.ensure_not_stopped()?;
        if !folder.is_dir() {
            return Err(unbuilt(format!("it has no folder {}", folder.display())));
        }
        let mut ready = self.ready(checkout, &Selection::default());
        ready.suite.setup = std::mem::take(&mut ready.setup);
        let mut built = Ok(());
        if !ready.suite.setup.is_empty() {
            let is_again = self.builds.borrow_mut().names.remove(folder).as_ref() == Some(name);
            if !is_again {
                (self.listener)(Event::Building(name));
            }
            let before = Installs::outside(folder, &self.plan);
            built = ready.evaluation().build().await?;
            crate::owned::hide_whole(logs);
            self.note_build(checkout, before.changed());
        }
        self.ensure_not_stopped()?;
        built.map_err(|row| {
            unbuilt(format!("{} (logs: {})", row.reasons.join("; "), logs.display()))
        })?;
        self.builds.borrow_mut().names.insert(folder.clone(), name.clone());
        Ok(())
    }

    fn note_build(&self, checkout: &Checkout, installed: Option<PathBuf>) {
        let mut builds = self.builds.borrow_mut();
        builds.last = Some(checkout.folder.clone());
        if let Some(place) = installed.filter(|_| !builds.are_shared) {
            builds.are_shared = true;
            (self.listener)(Event::Warning(format!(
                "`setup` wrote {}, which both sides use, so it runs again whenever they change places; to save that time, install within the folder that it starts in",
                place.display()
            )));
        }
    }
}
