//! The stored form of a record's header.

use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{FORMAT, SCHEMA_VERSION, check_versions};
use crate::investigation::Investigation;
use crate::record::{UnknownRecordFields, derived_id};
use crate::time::time_text;
use crate::{
    Counts, Details, JobReport, Labels, Machine, Record, Row, Shard, Stage, Timestamp, Trigger,
    is_default, names,
};

#[derive(Serialize, Deserialize)]
#[serde(expecting = "an object with schema_version, generated_at and entries")]
pub(super) struct StoredRecord<Entries> {
    schema_version: u64,
    generated_at: String,
    #[serde(default)]
    build: Option<Details>,
    #[serde(default)]
    summary: Option<Summary>,
    #[serde(default)]
    owlet: Option<Additions>,
    entries: Entries,
    #[serde(flatten)]
    unknown: Details,
}

#[derive(Default, Serialize, Deserialize)]
struct Summary {
    #[serde(flatten)]
    counts: Counts,
    #[serde(flatten)]
    unknown: Details,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Additions {
    format: u64,
    /// Before `suite`, at which a reader that only sorts the files stops.
    #[serde(skip_serializing_if = "Option::is_none")]
    ordered_at: Option<Timestamp>,
    suite: Option<String>,
    run_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    workflow_run: Option<String>,
    trigger: Trigger,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    trial: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    shard: Option<Shard>,
    #[serde(skip_serializing_if = "is_default")]
    advisory: bool,
    commit: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    dirty: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    repo_url: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    run_url: Option<String>,
    machine: Machine,
    toolchain: Option<Labels>,
    provenance: Labels,
    stages: Vec<Stage>,
    jobs: Vec<JobReport>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    investigations: Vec<Investigation>,
    #[serde(flatten)]
    unknown: Details,
}

impl Additions {
    /// aorta's canary lane runs on unreleased stacks, and must never speak for the nightly.
    fn implied_by(build: Option<&Details>) -> Self {
        let is_canary =
            build.and_then(|build| build.get("lane")).is_some_and(|lane| lane == "canary");
        Self {
            suite: is_canary.then(|| "canary".to_owned()),
            advisory: is_canary,
            ..Self::default()
        }
    }
}

impl Serialize for Record {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let owlet = Additions {
            format: FORMAT,
            ordered_at: self.ordered_at,
            suite: Some(self.suite.clone()),
            run_id: Some(self.run_id.clone()),
            workflow_run: self.workflow_run.clone(),
            trigger: self.trigger,
            trial: self.trial.clone(),
            shard: self.shard.clone(),
            advisory: self.advisory,
            commit: self.commit.clone(),
            dirty: self.dirty,
            repo_url: self.repo_url.clone(),
            run_url: self.run_url.clone(),
            machine: self.machine.clone(),
            toolchain: Some(self.toolchain.clone()),
            provenance: self.provenance.clone(),
            stages: self.stages.clone(),
            jobs: self.jobs.clone(),
            investigations: self.investigations.clone(),
            unknown: self.unknown.owlet.clone(),
        };
        let stored = StoredRecord {
            schema_version: SCHEMA_VERSION,
            generated_at: time_text(self.generated_at),
            build: Some(self.build.clone()),
            summary: Some(Summary { counts: self.counts(), unknown: self.unknown.summary.clone() }),
            owlet: Some(owlet),
            entries: &self.rows,
            unknown: self.unknown.top.clone(),
        };
        stored.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Record {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (stored, rows) = StoredRecord::deserialize(deserializer)?.without_entries();
        stored.into_record(rows, derived_id).map_err(D::Error::custom)
    }
}

impl<Entries> StoredRecord<Entries> {
    pub(super) fn without_entries(self) -> (StoredRecord<()>, Entries) {
        let Self { schema_version, generated_at, build, summary, owlet, entries, unknown } = self;
        let rest = StoredRecord {
            schema_version,
            generated_at,
            build,
            summary,
            owlet,
            entries: (),
            unknown,
        };
        (rest, entries)
    }
}

impl StoredRecord<()> {
    /// `id` is asked only for a record that has none.
    pub(super) fn into_record(
        self,
        rows: Vec<Row>,
        id: impl FnOnce(Timestamp, &[Row]) -> String,
    ) -> Result<Record, String> {
        let owlet = self.owlet.unwrap_or_else(|| Additions::implied_by(self.build.as_ref()));
        check_versions(self.schema_version, owlet.format).map_err(|error| error.to_string())?;
        let time = self.generated_at.parse().map_err(|_| {
            format!(
                "generated_at is {:?}, not a time like 2026-01-31T06:00:00+00:00",
                self.generated_at
            )
        })?;
        let suite = owlet.suite.unwrap_or_else(|| names::DEFAULT_SUITE.to_owned());
        let run_id = owlet.run_id.unwrap_or_else(|| id(time, &rows));
        let record = Record { run_id, rows, ..Record::new(suite, time, Vec::new()) };
        for (field, name) in [("owlet.suite", &record.suite), ("owlet.run_id", &record.run_id)] {
            if !names::is_safe(name) {
                return Err(format!(
                    "{field} is {name:?}; it may hold only letters, digits, '.', '_' and '-'"
                ));
            }
        }
        let summary = self.summary.unwrap_or_default();
        if summary.counts.fail > 0 && record.counts().fail == 0 {
            return Err(format!(
                "its summary counts {} failed, but none of its entries failed",
                summary.counts.fail
            ));
        }

        let build = self.build.unwrap_or_default();
        let text = |field: &str| Some(build.get(field)?.as_str()?.to_owned());
        let aorta_toolchain = || {
            names::AORTA_TOOLCHAIN.iter().filter_map(|&f| Some((f.to_owned(), text(f)?))).collect()
        };
        Ok(Record {
            ordered_at: owlet.ordered_at,
            workflow_run: owlet.workflow_run,
            trigger: owlet.trigger,
            trial: owlet.trial,
            shard: owlet.shard,
            advisory: owlet.advisory,
            commit: owlet.commit.or_else(|| text("head_sha")),
            dirty: owlet.dirty,
            repo_url: owlet.repo_url,
            run_url: owlet.run_url,
            machine: owlet.machine,
            toolchain: owlet.toolchain.unwrap_or_else(aorta_toolchain),
            provenance: owlet.provenance,
            build,
            stages: owlet.stages,
            jobs: owlet.jobs,
            investigations: owlet.investigations,
            unknown: UnknownRecordFields {
                top: self.unknown,
                summary: summary.unknown,
                owlet: owlet.unknown,
            },
            ..record
        })
    }
}
