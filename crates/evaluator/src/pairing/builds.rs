//! Builds a side when it must be: once, unless `setup` installs every side to one place.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::fmt;
use std::path::{Path, PathBuf};

use paired::Side;

use super::installs::Installs;
use super::setting::{Checkout, Setting};
use super::side::Ready;
use crate::event::Event;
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
    names: RefCell<HashMap<PathBuf, String>>,
    last: RefCell<PathBuf>,
    are_shared: Cell<bool>,
}

impl Builds {
    /// Whether each build replaces what the one before it installed.
    pub(super) fn are_shared(&self) -> bool {
        self.are_shared.get()
    }

    pub(super) async fn ensure(
        &self,
        setting: &Setting<'_>,
        side: Side,
        checkout: &Checkout,
    ) -> anyhow::Result<()> {
        let Checkout { name, folder, logs } = checkout;
        let was_built = self.names.borrow().get(folder) == Some(name);
        if was_built && (!self.are_shared() || *self.last.borrow() == *folder) {
            return Ok(());
        }
        self.names.borrow_mut().remove(folder);
        let unbuilt = |why| Err(Unbuilt { side, name: name.clone(), why }.into());
        setting.ensure_not_stopped()?;
        if !folder.is_dir() {
            return unbuilt(format!("it has no folder {}", folder.display()));
        }
        let mut ready = Ready::of(setting, checkout, &Selection::default());
        ready.suite.setup = std::mem::take(&mut ready.setup);
        if !ready.suite.setup.is_empty() {
            if !was_built {
                (setting.listener)(Event::Building(name));
            }
            let before = Installs::outside(folder, &setting.plan);
            let built = ready.evaluation().build().await?;
            crate::owned::hide_whole(logs);
            self.last.replace(folder.clone());
            before.changed().inspect(|place| self.share(setting, place));
            setting.ensure_not_stopped()?;
            if let Err(row) = built {
                return unbuilt(format!("{} (logs: {})", row.reasons.join("; "), logs.display()));
            }
        }
        self.names.borrow_mut().insert(folder.clone(), name.clone());
        Ok(())
    }

    fn share(&self, setting: &Setting<'_>, place: &Path) {
        if !self.are_shared.replace(true) {
            (setting.listener)(Event::Warning(format!(
                "`setup` wrote {}, which both sides use, so it runs again whenever they change places; to save that time, install within the folder that it starts in",
                place.display()
            )));
        }
    }
}
