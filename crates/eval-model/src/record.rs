//! One run of a suite: what ran, where, and every verdict.

use std::ops::Deref;

use serde::{Deserialize, Serialize};

use crate::investigation::Investigation;
use crate::time::utc_date;
use crate::{Counts, Details, FailureKind, Labels, Row, Timestamp, is_default, names};

/// What started a run.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Trigger {
    /// The nightly itself. Only these runs are compared against.
    #[default]
    Scheduled,
    /// A person. A trigger that this version does not know reads as this.
    #[serde(other)]
    Manual,
}

/// Which part of a matrix a record covers.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Shard {
    /// From 1 to `count`.
    pub index: u32,
    /// How many shards make the run.
    pub count: u32,
    /// A digest of the whole plan, equal in shards that belong together.
    pub plan: String,
}

/// One accelerator.
#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Device {
    /// How a visibility variable selects it: an index or a UUID.
    pub id: String,
    /// The product or its architecture.
    pub name: Option<String>,
    /// Its memory.
    pub memory_bytes: Option<u64>,
    /// Whatever else the probe told, such as `vendor` and `driver`.
    #[serde(flatten)]
    pub details: Details,
}

/// Where a run took place.
#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Machine {
    /// The host or node.
    pub host: Option<String>,
    /// The part that was measured. Values are only compared within one.
    pub device: Option<String>,
    /// Its power mode. Values are only compared within one.
    pub power_mode: Option<String>,
    /// The GPUs that the run could use.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub gpus: Vec<Device>,
    /// Anything else, such as `os`.
    #[serde(flatten)]
    pub details: Details,
}

/// One timed part of a run, such as a `setup` stage.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Stage {
    /// Its name.
    pub name: String,
    /// How long it took.
    pub seconds: f64,
    /// Whether it did its work.
    pub ok: bool,
    /// The deadline in force.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timeout_sec: Option<u64>,
    /// Anything else.
    #[serde(flatten)]
    pub details: Details,
}

/// What one job used.
#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct JobReport {
    /// The matrix entry.
    pub entry: String,
    /// Its `for_each` parameters.
    #[serde(skip_serializing_if = "is_default")]
    pub params: Labels,
    /// How long its last attempt ran.
    pub seconds: f64,
    /// The deadline in force.
    pub timeout_sec: u64,
    /// How often it was started.
    pub attempts: u32,
    /// The ids of the devices that it was given.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub devices: Vec<String>,
    /// User and system time of the job and the children that it waited for.
    pub cpu_sec: Option<f64>,
    /// The peak resident memory of its largest process.
    pub peak_memory_bytes: Option<u64>,
    /// How long it waited in a cluster's queue.
    pub queue_wait_sec: Option<f64>,
    /// The cluster node.
    pub node: Option<String>,
    /// The digest of its container image.
    pub image_digest: Option<String>,
    /// What its results say about the job as a whole, such as `catalogue` or `rocjitsu`.
    #[serde(flatten)]
    pub details: Details,
}

/// A run in one word. Ordered from best to worst.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Status {
    /// Everything ran, nothing failed, and something met a baseline.
    Passing,
    /// Nothing failed, and nothing has a baseline yet.
    Recording,
    /// Nothing failed, but something was skipped.
    Partial,
    /// The machine or the run broke, or nothing ran. This is red, but no regression.
    Broken,
    /// The code under test failed.
    Failing,
}

impl Status {
    /// Whether someone needs to act.
    pub fn is_red(self) -> bool {
        self >= Self::Broken
    }
}

/// One run of a suite. It is stored as aorta's `schema_version: 1`, with additions under `owlet`.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Record {
    /// The suite.
    pub suite: String,
    /// `<workflow run>-<attempt>`, or else derived from the record's content.
    pub run_id: String,
    /// The workflow run. Its attempts are one night.
    pub workflow_run: Option<String>,
    /// When the run ended, by its machine's clock.
    pub generated_at: Timestamp,
    /// Its place in the history, where a wrong clock would have put it before a run that it
    /// follows.
    #[doc(hidden)]
    pub ordered_at: Option<Timestamp>,
    /// What started it.
    pub trigger: Trigger,
    /// Why it is only a trial, apart from being a shard.
    pub trial: Vec<String>,
    /// Set until the shards are merged.
    pub shard: Option<Shard>,
    /// Whether its suite leaves the overall status alone.
    pub advisory: bool,
    /// The commit under test.
    pub commit: Option<String>,
    /// Whether the checkout had uncommitted changes.
    pub dirty: bool,
    /// The repository's web address.
    pub repo_url: Option<String>,
    /// The workflow run's web address.
    pub run_url: Option<String>,
    /// Where it ran.
    pub machine: Machine,
    /// Versions whose change is marked.
    pub toolchain: Labels,
    /// Versions that are only recorded. Values are only compared within one `measurement`.
    pub provenance: Labels,
    /// aorta's `build` fields.
    pub build: Details,
    /// Its timed parts.
    pub stages: Vec<Stage>,
    /// The jobs that were started, in the matrix's order.
    pub jobs: Vec<JobReport>,
    /// The verdicts, in the matrix's order.
    pub rows: Vec<Row>,
    /// What paired runs found out after it ended.
    #[doc(hidden)]
    pub investigations: Vec<Investigation>,
    pub(crate) unknown: UnknownRecordFields,
}

/// Fields that this version does not know, kept so that a rewrite loses nothing.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct UnknownRecordFields {
    pub(crate) top: Details,
    pub(crate) summary: Details,
    pub(crate) owlet: Details,
}

impl Record {
    /// A scheduled run of these rows, with an id derived from them and the time.
    pub fn new(suite: impl Into<String>, generated_at: Timestamp, rows: Vec<Row>) -> Self {
        Self {
            suite: suite.into(),
            run_id: derived_id(generated_at, &rows),
            workflow_run: None,
            generated_at,
            ordered_at: None,
            trigger: Trigger::Scheduled,
            trial: Vec::new(),
            shard: None,
            advisory: false,
            commit: None,
            dirty: false,
            repo_url: None,
            run_url: None,
            machine: Machine::default(),
            toolchain: Labels::new(),
            provenance: Labels::new(),
            build: Details::new(),
            stages: Vec::new(),
            jobs: Vec::new(),
            rows,
            investigations: Vec::new(),
            unknown: UnknownRecordFields::default(),
        }
    }

    /// How many rows have each verdict.
    pub fn counts(&self) -> Counts {
        self.rows.iter().collect()
    }

    /// The run in one word. A run that proved nothing is never green.
    pub fn status(&self) -> Status {
        let counts = self.counts();
        if self.rows.iter().any(Row::is_regression) {
            Status::Failing
        } else if counts.fail > 0 || counts.pass + counts.record + counts.flaky_failures == 0 {
            Status::Broken
        } else if counts.true_skips() > 0 || counts.pass + counts.record == 0 {
            Status::Partial
        } else if counts.pass > 0 {
            Status::Passing
        } else {
            Status::Recording
        }
    }

    /// What went wrong with the run or its machine, as opposed to the code under test.
    pub fn problems(&self) -> Vec<(FailureKind, String)> {
        let broken = self.rows.iter().filter_map(|row| {
            let kind = row.failure.filter(|kind| !kind.is_regression())?;
            let place = if row.is_about_run() { String::new() } else { format!("{}: ", row.key()) };
            Some((kind, format!("{place}{}", row.reasons.join("; "))))
        });
        let mut problems: Vec<_> = broken.collect();
        if problems.is_empty() && self.status() == Status::Broken {
            // A dead aorta canary has no rows, only a top-level `error`.
            let stated = self.unknown.top.get("error").and_then(|error| error.as_str());
            problems.push((FailureKind::NothingRan, stated.unwrap_or("nothing ran").to_owned()));
        }
        problems
    }

    /// Every reason why this run is only reported, never published. Empty for a whole run.
    pub fn trial_reasons(&self) -> Vec<String> {
        let shard = self
            .shard
            .iter()
            .map(|shard| format!("it is shard {} of {}", shard.index, shard.count));
        self.trial.iter().cloned().chain(shard).collect()
    }

    /// The UTC date of the run, as `YYYY-MM-DD`.
    pub fn date(&self) -> String {
        utc_date(self.generated_at)
    }

    /// The folder of its kept files, relative to the branch's root or to the record's own folder.
    pub fn files_dir(&self) -> String {
        format!("files/{}/{}", self.suite, self.run_id)
    }
}

/// The same time and results always give the same id. Stored records rely on this recipe.
pub(crate) fn derived_id(time: Timestamp, rows: &[Row]) -> String {
    let rows = rows.iter().map(|row| Identity {
        names: (&row.entry, row.cell.as_deref()),
        verdict: row.verdict,
        values: row.metrics.values().map(|metric| &metric.value),
    });
    id_of(time, rows)
}

/// The part that a row has in its run's id.
pub(crate) struct Identity<'a, Values> {
    /// Its entry and its cell.
    pub(crate) names: (&'a str, Option<&'a str>),
    pub(crate) verdict: crate::Verdict,
    pub(crate) values: Values,
}

pub(crate) fn id_of<'a>(
    time: Timestamp,
    rows: impl Iterator<Item = Identity<'a, impl Iterator<Item = impl Deref<Target = crate::Value>>>>,
) -> String {
    let mut content = time.as_nanosecond().to_le_bytes().to_vec();
    for Identity { names: (entry, cell), verdict, values } in rows {
        for text in [entry, cell.unwrap_or_default(), verdict.as_str()] {
            content.extend(text.as_bytes());
            content.push(0);
        }
        let numbers = values.filter_map(|value| value.as_f64());
        content.extend(numbers.fold(0u64, |sum, it| sum.wrapping_add(it.to_bits())).to_le_bytes());
    }
    names::digest(&content)[..12].to_owned()
}
