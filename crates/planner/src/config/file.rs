//! The keys of `config/owlet.yaml`.

use eval_model::ci_health;
use schemars::JsonSchema;
use serde::Deserialize;

use super::notify::NotifyFile;
use crate::field::{Field, List, Table};
use crate::machine::{ContainerFile, ProbeFile, SlurmFile};

/// Owlet's configuration. Paths are relative to the directory that Owlet is started in.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct ConfigFile {
    /// The suites by name. A name may hold letters, digits, `.`, `_` and `-`.
    pub(super) suites: Table<SuiteFile>,
    /// Always 1.
    pub(super) version: Field<u32>,
    /// The suite of a command without `--suite`.
    pub(super) default_suite: Field<String>,
    /// The dashboard's title.
    pub(super) title: Field<String>,
    /// The branch that holds the history. The default is `ci-results`.
    pub(super) branch: Field<String>,
    /// The repository that holds that branch, when `--remote` is not given.
    pub(super) remote: Field<String>,
    /// A folder that the dashboard serves under `/docs/`.
    pub(super) docs: Field<String>,
    /// The workflows that `owlet ci-health` watches.
    pub(super) ci_health: Field<ci_health::Settings>,
}

/// One matrix with its own baselines, thresholds, history, issue and dashboard section.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct SuiteFile {
    /// The file that lists its entries. Required.
    pub(super) matrix: Field<String>,
    /// The file of its baselines, or aorta's `verdict_baselines.json`. It need not exist until the
    /// first bless.
    pub(super) baselines: Field<String>,
    /// The file that says how far each metric must move to be listed, in JSON or YAML.
    pub(super) thresholds: Field<String>,
    /// The file of accepted levels. The default is `config/acknowledged/<suite>.yaml`.
    pub(super) acknowledged: Field<String>,
    /// Renamed cells: the old `<entry>::<cell>` and the new one. A `*` on both sides stands for any text.
    pub(super) aliases: Table<String>,
    /// Values for the templates of its matrix and probes.
    pub(super) vars: Table<String>,

    /// Timed stages that prepare the machine, in order. A failed one is a broken machine.
    pub(super) setup: List<ProbeFile>,
    /// Checks that the machine is fit. A failed one is a broken machine.
    pub(super) preflight: List<ProbeFile>,
    /// Commands that print a version whose change is marked.
    pub(super) toolchain: Table<List<String>>,
    /// Commands that print a version that is only recorded.
    pub(super) provenance: Table<List<String>>,
    /// Where its probes run, and the default for its jobs.
    pub(super) container: Field<ContainerFile>,
    /// What each job asks of Slurm.
    pub(super) slurm: Field<SlurmFile>,

    /// The dashboard's card for this suite. Suites of one area share it, and chart the same cell
    /// side by side.
    pub(super) area: Field<String>,
    /// Markdown for the dashboard's "How these checks work".
    pub(super) about: Field<String>,
    /// Links for that text: a label, and a URL or a path in the repository.
    pub(super) sources: Table<String>,
    /// Whether it leaves the overall status alone.
    pub(super) advisory: Field<bool>,
    /// Whether it keeps a regression issue. The default is true, unless it is advisory.
    pub(super) issue: Field<bool>,
    /// The GitHub logins that its issue is assigned to.
    pub(super) owners: List<String>,
    /// The webhooks that get a post whenever its issue would get a comment.
    pub(super) notify: List<NotifyFile>,
    /// How often it should run. It is late after one and a half times this.
    pub(super) every_hours: Field<f64>,
    /// The branch whose runs count. The default is the remote's default branch.
    pub(super) tracks: Field<String>,
    /// Which of its runs stay on the branch.
    pub(super) retention: Field<RetentionFile>,
    /// How often a job is repeated when tonight's value looks like a step. The default is 0.
    pub(super) confirm: Field<u32>,
    /// Lets `nightly` look for the commit behind a new failure or a far-off value.
    pub(super) investigate: Field<InvestigateFile>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct InvestigateFile {
    /// The most time that it takes each night, builds included. The default is 30; 0 turns it off.
    pub(super) minutes: Field<f64>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct RetentionFile {
    /// The newest this many records stay. By default all do.
    pub(super) runs: Field<usize>,
    /// The newest this many runs keep their files. The default is 30.
    pub(super) files: Field<usize>,
    /// Of the runs older than this, only the newest of each ISO week stays. It applies before
    /// `runs`, and is off by default.
    pub(super) weekly_after_days: Field<u32>,
}
