//! Builds a side when it must be: once for each commit, and its stages that may install
//! every side to one place again whenever the sides change places.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use eval_model::plan::Probe;
use paired::Side;

use super::installs::{self, Installs};
use super::setting::{Checkout, Setting, Unbuilt};
use super::side::Ready;
use crate::event::Event;
use crate::options::Selection;

#[derive(Default)]
pub(super) struct Builds {
    /// The name under which each folder was built.
    names: RefCell<HashMap<PathBuf, String>>,
    /// The side that a shared place may hold.
    last: RefCell<Option<Checkout>>,
    /// Whether a build was seen to leave its folder, whatever its stages say.
    was_seen_outside: Cell<bool>,
    change_takes: Cell<Duration>,
    has_told: Cell<bool>,
}

impl Builds {
    /// Whether a build may have replaced what the user's checkout had installed.
    pub(super) fn are_shared(&self, setting: &Setting<'_>) -> bool {
        let may_share = setting.suite.setup.iter().any(|stage| !stage.is_local);
        self.last.borrow().is_some() && (may_share || self.was_seen_outside.get())
    }

    /// How long it last took to change from one built side to the other.
    pub(super) fn change_takes(&self) -> Duration {
        self.change_takes.get()
    }

    pub(super) async fn ensure(
        &self,
        setting: &Setting<'_>,
        side: Side,
        checkout: &Checkout,
    ) -> anyhow::Result<()> {
        let Checkout { name, folder, .. } = checkout;
        let was_built = self.names.borrow().get(folder) == Some(name);
        let last = self.last.borrow().clone();
        let is_last = last.as_ref().is_some_and(|last| last.folder == *folder);
        if was_built && (is_last || !self.are_shared(setting)) {
            return Ok(());
        }
        setting.ensure_not_stopped()?;
        if !folder.is_dir() {
            let why = format!("it has no folder {}", folder.display());
            return Err(Unbuilt { side, name: name.clone(), why }.into());
        }
        if let Some(last) = &last {
            // Only a side that has been built and run shows where cargo builds.
            let is_built = self.names.borrow().contains_key(&last.folder);
            if is_built && installs::cargo_builds_outside(&last.folder, setting) {
                self.saw(setting, "cargo builds in a folder outside the checkout");
            }
            if self.are_shared(setting) {
                installs::touch(folder, checkout.changed.iter().chain(&last.changed))?;
            }
        }
        self.names.borrow_mut().remove(folder);
        self.last.replace(Some(checkout.clone()));

        let (started, mut ready) =
            (Instant::now(), Ready::of(setting, checkout, &Selection::default()));
        let mut local = std::mem::take(&mut ready.setup);
        // A later stage may depend on an earlier one, as a build does on a cleaning.
        let is_trusted = |stage: &&Probe| stage.is_local && !self.was_seen_outside.get();
        let rest = local.split_off(local.iter().take_while(is_trusted).count());
        if was_built {
            rest.first().inspect(|stage| self.tell_of(setting, stage));
        } else if local.len() + rest.len() > 0 {
            (setting.listener)(Event::Building(name));
        }
        if !was_built && !local.is_empty() {
            let before = Installs::outside(folder, &setting.plan);
            let built = ready.build(local, side).await;
            before
                .changed()
                .inspect(|it| self.saw(setting, &format!("`setup` wrote {}", it.display())));
            built?;
        }
        if !rest.is_empty() {
            ready.build(rest, side).await?;
        }
        if was_built {
            self.change_takes.set(started.elapsed());
        }
        self.names.borrow_mut().insert(folder.clone(), name.clone());
        Ok(())
    }

    fn saw(&self, setting: &Setting<'_>, what: &str) {
        if !self.was_seen_outside.replace(true) {
            self.has_told.set(true);
            (setting.listener)(Event::Warning(format!(
                "{what}, which both sides use, so they are built again whenever they change places; to save that time, build within the folder that Owlet starts in"
            )));
        }
    }

    fn tell_of(&self, setting: &Setting<'_>, stage: &Probe) {
        if !self.has_told.replace(true) {
            (setting.listener)(Event::Warning(format!(
                "`setup` runs again from '{}' on whenever the sides change places, as it may install both to one place; to save that time, give `local: true` to each stage that builds only within its folder",
                stage.name
            )));
        }
    }
}
