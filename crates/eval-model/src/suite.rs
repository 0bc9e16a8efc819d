//! A suite's settings, as the planner hands them to the other stages.

use std::path::PathBuf;
use std::time::Duration;

use crate::plan::{Container, Probe, SlurmRequest};
use crate::{Acknowledgement, Baselines, IndexMap, Labels, RunRef, Thresholds, shell};

/// Stands in a suggested command for the reason that only its user knows.
pub const REASON_PLACEHOLDER: &str = "WHY";

/// Which stored runs of a suite stay on the branch.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Retention {
    /// The newest this many records stay; all of them for none.
    pub runs: Option<usize>,
    /// The newest this many runs keep their files.
    pub files: usize,
    /// Of the runs older than this, only the newest of each ISO week stays.
    pub weekly_after_days: Option<u32>,
}

impl Default for Retention {
    fn default() -> Self {
        Self { runs: None, files: 30, weekly_after_days: None }
    }
}

impl Retention {
    pub const EVERYTHING: Self = Self { runs: None, files: usize::MAX, weekly_after_days: None };

    pub fn prunes_runs(self) -> bool {
        self.runs.is_some() || self.weekly_after_days.is_some()
    }
}

/// One suite, with every file that it names already read, except its matrix.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Suite {
    pub name: String,
    /// The dashboard's card for this suite.
    pub area: Option<String>,
    /// "How these checks work", in Markdown.
    pub about: Option<String>,
    /// Links for that text: a label, and a URL or a path in the repository.
    pub sources: IndexMap<String, String>,
    pub advisory: bool,
    /// Whether it keeps a regression issue. An advisory suite must opt in.
    pub issue: bool,
    pub owners: Vec<String>,
    /// How often it should run; it is late after one and a half times this.
    pub every_hours: Option<f64>,
    /// The branch whose runs count; the remote's default branch for none.
    pub tracks: Option<String>,
    pub retention: Retention,
    /// How often a job is repeated when tonight's value looks like a step; 0 for never.
    pub confirm: u32,
    /// How long a nightly may look for the causes of what it sees.
    pub investigate: Option<Duration>,

    /// What `--config` and `--matrix` named, which a command for this suite must repeat.
    pub given_config: Option<String>,
    pub given_matrix: Option<String>,
    pub matrix_path: PathBuf,
    pub baselines_path: Option<PathBuf>,
    pub thresholds_path: Option<PathBuf>,
    pub acknowledged_path: PathBuf,
    /// With aliases applied, so keyed by today's names.
    pub baselines: Baselines,
    pub thresholds: Thresholds,
    pub acknowledged: Vec<Acknowledgement>,
    /// Old key to new key.
    pub aliases: Labels,
    /// With `set` applied.
    pub vars: Labels,
    /// What `--set` overrides: vars, and parameters of the matrix.
    pub set: Labels,

    pub setup: Vec<Probe>,
    pub preflight: Vec<Probe>,
    pub toolchain: Vec<Probe>,
    pub provenance: Vec<Probe>,
    /// Where its probes run, and the default for its jobs.
    pub container: Option<Container>,
    pub slurm: SlurmRequest,
}

impl Suite {
    /// A suite that is known only by name, as when a record is read without configuration.
    pub fn named(name: impl Into<String>) -> Self {
        Self { name: name.into(), issue: true, ..Self::default() }
    }

    /// The shell line that seeks the commit behind a cell's failure, or behind its metric's move.
    /// None unless the two runs tested different commits.
    pub fn bisect_command(
        &self,
        key: &str,
        metric: Option<&str>,
        good: &RunRef,
        bad: &RunRef,
    ) -> Option<String> {
        let (good, bad) = (good.commit.as_deref()?, bad.commit.as_deref()?);
        let flags = [("--metric", metric), ("--matrix", self.given_matrix.as_deref())];
        let flags = flags.into_iter().filter_map(|(flag, value)| Some([flag, value?])).flatten();
        let range = ["--good", good, "--bad", bad];
        (good != bad).then(|| self.command(["bisect", key].into_iter().chain(flags), range))
    }

    /// The shell line that accepts what these arguments choose.
    pub fn acknowledge_command(&self, what: &[&str]) -> String {
        self.command(["acknowledge"].iter().chain(what).copied(), ["--reason", REASON_PLACEHOLDER])
    }

    /// A shell line for this suite, with the flags that lead to it between `start` and `end`.
    pub fn command<'a>(
        &'a self,
        start: impl IntoIterator<Item = &'a str>,
        end: impl IntoIterator<Item = &'a str>,
    ) -> String {
        let config = self.given_config.iter().flat_map(|path| ["--config", path]);
        let suite = config.chain(["--suite", &self.name]);
        shell::join(["owlet"].into_iter().chain(start).chain(suite).chain(end))
    }
}
