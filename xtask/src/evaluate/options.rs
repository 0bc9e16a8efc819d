//! The flags that every command that runs a matrix shares.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::Context;
use eval_model::History;
use eval_model::plan::Plan;
use eval_model::suite::Suite;
use gpu_runner::Executor;
use process::Interrupt;
use secrets::Secrets;

use crate::clock;

/// Where and how many jobs run.
#[derive(Default, clap::Args)]
#[command(next_help_heading = "Where jobs run")]
pub(crate) struct Placement {
    /// Use these GPUs without probing for any, such as 0,1 or none
    #[arg(long, value_name = "LIST")]
    pub(crate) gpus: Option<String>,
    /// Run at most N jobs at once [default: as many as the GPUs allow]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// What starts the jobs
    #[arg(long, value_enum, default_value_t)]
    executor: ExecutorKind,
}

#[derive(Default, Clone, Copy, PartialEq, clap::ValueEnum)]
enum ExecutorKind {
    #[default]
    Local,
    Slurm,
}

impl Placement {
    pub(crate) fn executor(
        &self,
        suite: &Suite,
        work_dir: &Path,
        secrets: &Secrets,
        interrupt: &Interrupt,
    ) -> anyhow::Result<Executor> {
        let options = gpu_runner::Options {
            gpus: self.gpus.as_deref().map(gpu_runner::parse_gpus).transpose()?,
            jobs: self.jobs,
            container: suite.container.clone(),
            slurm: self.is_slurm().then(|| suite.slurm.clone()),
            work_dir: work_dir.to_owned(),
            secrets: secrets.clone(),
        };
        Ok(Executor::new(options, interrupt.clone())?)
    }

    pub(crate) fn is_slurm(&self) -> bool {
        self.executor == ExecutorKind::Slurm
    }
}

/// Which jobs run. Either flag makes the run a trial.
#[derive(Default, clap::Args)]
#[command(next_help_heading = "Which jobs run (a part is a trial, and is never published)")]
pub(crate) struct Selection {
    /// Only the entries or jobs that match, such as 'gemm*' or 'kernels/seed=3' (repeatable)
    #[arg(long, value_name = "GLOB")]
    pub(crate) only: Vec<String>,
    /// Only part I of N; `merge` joins the parts into a whole run
    #[arg(long, value_name = "I/N")]
    pub(crate) shard: Option<planner::ShardChoice>,
}

impl Selection {
    pub(crate) fn is_part(&self) -> bool {
        !self.only.is_empty() || self.shard.is_some()
    }

    pub(crate) fn plan(
        &self,
        suite: &Suite,
        past: &History,
        work_dir: &Path,
    ) -> anyhow::Result<Plan> {
        anyhow::ensure!(
            self.shard.is_none()
                || suite.baselines.values().all(|baseline| baseline.sanitizer.is_none()),
            "a suite with sanitizer verdicts cannot be sharded, as no shard could tell that a case is absent; run it whole"
        );
        let (work_dir, now) = (absolute(work_dir)?, clock::now()?);
        Ok(planner::plan(
            suite,
            &planner::PlanOptions { work_dir, now, only: self.only.clone(), shard: self.shard },
            past,
        )?)
    }
}

pub(super) fn absolute(work_dir: &Path) -> anyhow::Result<PathBuf> {
    std::path::absolute(work_dir)
        .with_context(|| format!("cannot use {} as the work folder", work_dir.display()))
}
