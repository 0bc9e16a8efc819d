//! One side of paired runs: its first run, and the rows of each.

use std::collections::HashSet;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::bail;
use eval_model::aliases::Aliases;
use eval_model::plan::Probe;
use eval_model::suite::Suite;
use eval_model::{FailureKind, History, IndexMap, Row, names};
use paired::Side;

use super::search_paths;
use super::setting::{Checkout, Setting, Unbuilt};
use crate::evaluation::Evaluation;
use crate::options::{Environment, Placement, Selection};
use crate::repeater::Repeater;

/// All that an evaluation of one checkout borrows.
pub(super) struct Ready<'a> {
    setting: &'a Setting<'a>,
    checkout: Checkout,
    /// Without its `setup`.
    suite: Suite,
    pub(super) setup: Vec<Probe>,
    selection: Selection,
    environment: Environment,
    past: History,
    work_dir: PathBuf,
    out: PathBuf,
}

/// A side whose jobs have all run once.
pub(super) struct Running<'a> {
    name: &'a str,
    repeater: Repeater<'a>,
    aliases: Aliases,
}

impl<'a> Ready<'a> {
    pub(super) fn of(setting: &'a Setting<'a>, checkout: &Checkout, selection: &Selection) -> Self {
        let (mut suite, mut environment) = (setting.suite.clone(), setting.environment.clone());
        // What only describes a night is not asked for.
        (suite.confirm, suite.toolchain, suite.provenance) = (0, Vec::new(), Vec::new());
        suite.slurm.nodelist = setting.node.borrow().clone().or(suite.slurm.nodelist);
        (setting.adapt)(&mut suite, &setting.plan, &checkout.folder);
        if suite.container.is_none() && setting.plan.jobs.iter().all(|job| job.container.is_none())
        {
            let own =
                search_paths::of(&checkout.folder, &setting.home.folder, &suite, &setting.plan);
            environment.variables.extend(own);
        }
        let (checkout, selection) = (checkout.clone(), selection.clone());
        let (work_dir, out) = (checkout.logs.join("work"), checkout.logs.join("record.json"));
        let (setup, past) = (std::mem::take(&mut suite.setup), History::default());
        Self { setting, checkout, suite, setup, selection, environment, past, work_dir, out }
    }

    pub(super) fn evaluation(&self) -> Evaluation<'_> {
        let Setting { placement, origin, rerun, listener, .. } = self.setting;
        Evaluation {
            root: &self.checkout.folder,
            suite: &self.suite,
            selection: self.selection.clone(),
            // With one job at a time, both sides get the same GPUs.
            placement: Placement { jobs: Some(NonZeroUsize::MIN), ..placement.clone() },
            origin,
            environment: self.environment.clone(),
            rerun: rerun.clone(),
            past: Some(&self.past),
            work_dir: &self.work_dir,
            out: &self.out,
            listener: *listener,
        }
    }

    /// An error is [`Unbuilt`] if a stage failed.
    pub(super) async fn build(&mut self, stages: Vec<Probe>, side: Side) -> anyhow::Result<()> {
        self.suite.setup = stages;
        let built = self.evaluation().build().await?;
        let Checkout { name, logs, .. } = &self.checkout;
        crate::owned::hide_whole(logs);
        self.setting.ensure_not_stopped()?;
        built.map_err(|row| {
            let why = format!("{} (logs: {})", row.reasons.join("; "), logs.display());
            Unbuilt { side, name: name.clone(), why }.into()
        })
    }

    pub(super) async fn warm_up(
        &self,
        then: impl AsyncFnOnce(Running<'_>) -> anyhow::Result<()>,
    ) -> anyhow::Result<()> {
        let name = &self.checkout.name;
        let evaluation = self.evaluation();
        let run = evaluation.run_then(true, async |record, repeater| {
            crate::owned::hide_whole(&self.checkout.logs);
            self.setting.ensure_not_stopped()?;
            ensure_sound(name, &record.rows)?;
            let Some(repeater) = repeater else { bail!("cannot measure {name}: nothing ran") };
            then(Running { name, repeater, aliases: self.suite.aliases.clone().into() }).await
        });
        run.await
    }
}

impl Running<'_> {
    /// What runs and stops as one, with its jobs' positions: a job, or an entry whose jobs are
    /// summed up. With `only`, that entry alone.
    pub(super) fn units(&self, only: Option<&str>) -> IndexMap<String, Vec<usize>> {
        let mut units = IndexMap::<_, Vec<_>>::new();
        let jobs = self.repeater.plan.jobs.iter().enumerate();
        for (position, job) in jobs.filter(|(_, job)| only.is_none_or(|entry| job.entry == entry)) {
            let is_alone = only.is_none() && job.forms.across.is_empty();
            let unit = if is_alone { job.id() } else { job.entry.clone() };
            units.entry(unit).or_default().push(position);
        }
        units
    }

    /// A job that was skipped stays so, as what it needs is not run again.
    pub(super) async fn run(&mut self, positions: &[usize]) {
        let positions: Vec<_> =
            positions.iter().copied().filter(|&job| self.repeater.has_run(job)).collect();
        let jobs: Vec<_> =
            positions.iter().map(|&job| self.repeater.plan.jobs[job].clone()).collect();
        self.repeater.run(&positions, &jobs).await;
    }

    /// Under today's names, which an older commit may not give.
    pub(super) fn rows(&self, positions: &[usize]) -> anyhow::Result<Vec<Row>> {
        let mut rows = self.repeater.rows(positions);
        ensure_sound(self.name, &rows)?;
        if self.aliases.is_empty() {
            return Ok(rows);
        }
        for row in rows.iter_mut().filter(|row| row.cell.is_some()) {
            if let Some(key) = self.aliases.current(&row.key()) {
                row.cell = names::split_key(&key).1.map(str::to_owned);
            }
        }
        let present: HashSet<_> =
            rows.iter().filter(|row| !row.is_vanished()).map(Row::key).collect();
        rows.retain(|row| !(row.is_vanished() && present.contains(&row.key())));
        Ok(rows)
    }
}

fn ensure_sound(name: &str, rows: &[Row]) -> anyhow::Result<()> {
    let is_problem = |row: &&Row| {
        row.failure.is_some_and(|kind| !kind.is_regression() && kind != FailureKind::NothingRan)
    };
    let Some(row) = rows.iter().find(is_problem) else { return Ok(()) };
    let place = if row.is_about_run() { String::new() } else { format!("{}: ", row.key()) };
    bail!("cannot measure {name}: {place}{}", row.reasons.join("; "))
}
