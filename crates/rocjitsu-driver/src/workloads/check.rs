//! What a workload must supply: a plan of checks.

use std::path::Path;
use std::time::Duration;

use eval_model::Details;
use gemm_sampler::Problem;

use crate::evidence::Evidence;
use crate::launch::Commands;
use crate::outcome::Finding;
use crate::tools::{Need, Tools};
use crate::{Options, Result};

#[derive(Debug)]
pub struct Workload {
    pub name: &'static str,
    pub(crate) plan: fn(&Options) -> Result<Plan>,
    /// Its prerequisites, beside the emulator and the client.
    pub(crate) needs: fn(&Tools) -> Vec<Need>,
}

pub(crate) struct Plan {
    pub(crate) checks: Vec<Box<dyn Check>>,
    /// What the emulator's configuration must say.
    pub(crate) gfx_target_version: u64,
    /// The version of the sampling profile, if problems are sampled.
    pub(crate) sampler: Option<String>,
}

/// One case.
pub(crate) trait Check: Send + Sync {
    /// Its folder within the reports.
    fn id(&self) -> String;

    fn cell_name(&self) -> String {
        self.id()
    }

    /// One line for a person.
    fn describe(&self) -> String;

    /// Its problem, if it was sampled.
    fn problem(&self) -> Option<&Problem> {
        None
    }

    /// The fields of its `input.yaml`, if the client reads one.
    fn bench_input(&self) -> Option<Details> {
        None
    }

    /// The flags that choose it alone.
    fn selection(&self) -> Vec<String>;

    /// The deadline of each of its commands, unless `--timeout` gives one.
    fn timeout(&self) -> Duration;

    /// The files that it starts from, by name. A dry run writes only these.
    fn inputs(&self) -> Vec<(&'static str, String)>;

    fn commands(&self, tools: &Tools, folder: &Path) -> Commands;

    /// The rest of the verdict, once the program has exited 0 and no race was reported.
    /// `output` is what it printed, and `race_log` is empty without file sinks.
    fn judge(&self, output: &Evidence, race_log: &Evidence) -> Result<(), Finding>;
}
