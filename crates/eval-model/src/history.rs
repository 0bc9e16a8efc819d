//! A suite's past in compact form: a summary per run and a series per metric.

use serde::Serialize;

use crate::{
    Better, Counts, FieldChange, IndexMap, Labels, Metric, Record, Row, Status, Timestamp, Trigger, Value, Verdict,
    names, units,
};

/// Enough of a run to name it and link to it.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct RunRef {
    /// The run's id.
    pub id: String,
    /// When it ended.
    pub generated_at: Timestamp,
    /// The commit under test.
    pub commit: Option<String>,
    /// The workflow run's web address.
    pub url: Option<String>,
}

impl RunRef {
    /// The UTC date of the run, as `YYYY-MM-DD`.
    pub fn date(&self) -> String {
        crate::stored::utc_date(self.generated_at)
    }
}

/// What must stay the same for two values to be compared.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Conditions {
    /// The part that was measured.
    pub device: Option<String>,
    /// Its power mode.
    pub power_mode: Option<String>,
    /// The provenance field `measurement`, which names the method.
    pub measurement: Option<String>,
}

impl Conditions {
    /// How `later` differs. A field that either run does not know is no change.
    pub fn changes(&self, later: &Self) -> Vec<FieldChange> {
        [
            ("device", &self.device, &later.device),
            ("power mode", &self.power_mode, &later.power_mode),
            ("measurement", &self.measurement, &later.measurement),
        ]
        .into_iter()
        .filter_map(|(name, before, after)| change(name, before.as_ref(), after.as_ref()))
        .collect()
    }
}

fn change(name: &str, before: Option<&String>, after: Option<&String>) -> Option<FieldChange> {
    let (before, after) = (before?, after?);
    (before != after).then(|| FieldChange { name: name.to_owned(), before: before.clone(), after: after.clone() })
}

/// One run without its rows.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct RunSummary {
    /// Its name and links.
    pub run: RunRef,
    /// The workflow run. Its attempts are one night.
    pub workflow_run: Option<String>,
    /// Whether it is a whole, scheduled run. Only these are compared against.
    pub scheduled: bool,
    /// The run in one word.
    pub status: Status,
    /// How many rows have each verdict.
    pub counts: Counts,
    /// Whether any cell was judged.
    pub measured: bool,
    /// What went wrong with the run or its machine.
    pub problems: Vec<String>,
    /// Device, power mode and method.
    pub conditions: Conditions,
    /// The host or node.
    pub host: Option<String>,
    /// How many GPUs it could use.
    pub gpu_count: usize,
    /// Versions whose change is marked.
    pub toolchain: Labels,
    /// Versions that are only recorded.
    pub provenance: Labels,
    /// Whether Owlet made the run, rather than read it from another tool.
    #[serde(skip)]
    pub ran_by_owlet: bool,
}

impl RunSummary {
    /// The summary of a record.
    pub fn of(record: &Record) -> Self {
        Self {
            run: RunRef {
                id: record.run_id.clone(),
                generated_at: record.generated_at,
                commit: record.commit.clone(),
                url: record.run_url.clone(),
            },
            workflow_run: record.workflow_run.clone(),
            scheduled: record.trigger == Trigger::Scheduled && record.trial_reasons().is_empty(),
            status: record.status(),
            counts: record.counts(),
            measured: record.rows.iter().any(|row| row.cell.is_some() && row.verdict != Verdict::Skip),
            problems: record.problems().into_iter().map(|(_, message)| message).collect(),
            conditions: Conditions {
                device: record.machine.device.clone(),
                power_mode: record.machine.power_mode.clone(),
                measurement: record.provenance.get("measurement").cloned(),
            },
            host: record.machine.host.clone(),
            gpu_count: record.machine.gpus.len(),
            toolchain: record.toolchain.clone(),
            provenance: record.provenance.clone(),
            ran_by_owlet: !record.jobs.is_empty() || !record.stages.is_empty(),
        }
    }

    /// How the toolchain and conditions of `later` differ. A field that either lacks is no change.
    pub fn changes(&self, later: &Self) -> Vec<FieldChange> {
        let tools =
            later.toolchain.iter().filter_map(|(name, after)| change(name, self.toolchain.get(name), Some(after)));
        tools.chain(self.conditions.changes(&later.conditions)).collect()
    }

    /// Whether both are the same run, or attempts of the same workflow run.
    pub fn is_same_night(&self, other: &Self) -> bool {
        self.run.id == other.run.id || (self.workflow_run.is_some() && self.workflow_run == other.workflow_run)
    }
}

/// One metric of one cell over time. Runs are indices into [`History::runs`].
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Series {
    /// The newest unit. Earlier values are converted to it, or dropped if they cannot be.
    pub unit: Option<String>,
    /// The newest direction, declared or inferred.
    pub better: Option<Better>,
    /// NaN marks a gap. Like `spreads`, it ends at its last entry.
    values: Vec<f64>,
    spreads: Vec<f32>,
    /// For checksums and texts: the exact value at each run where it changed.
    exact: Vec<(usize, Value)>,
    unit_break: Option<Box<(usize, String)>>,
    /// The values of confirmation runs, at the few runs that have any.
    samples: Vec<(usize, Vec<f64>)>,
}

impl Series {
    /// The value as a finite number; none for a gap, a checksum or a text.
    pub fn number(&self, run: usize) -> Option<f64> {
        self.values.get(run).copied().filter(|value| value.is_finite() && !self.is_exact())
    }

    /// The value, exact for checksums and texts; none for a gap.
    pub fn value(&self, run: usize) -> Option<Value> {
        let number = self.values.get(run).copied().filter(|value| value.is_finite())?;
        if !self.is_exact() {
            return Some(Value::Float(number));
        }
        let changes = self.exact.partition_point(|(since, _)| *since <= run);
        Some(self.exact.get(changes.checked_sub(1)?)?.1.clone())
    }

    /// The spread within that run.
    pub fn spread(&self, run: usize) -> Option<f64> {
        self.spreads.get(run).map(|&spread| f64::from(spread)).filter(|spread| spread.is_finite())
    }

    /// The values of that run's confirmation runs.
    pub fn samples(&self, run: usize) -> &[f64] {
        self.samples.iter().rfind(|(at, _)| *at == run).map_or(&[], |(_, samples)| samples)
    }

    /// Whether any run has confirmation runs.
    pub fn has_samples(&self) -> bool {
        !self.samples.is_empty()
    }

    /// Whether it holds checksums or texts, which have no size and no trend.
    pub fn is_exact(&self) -> bool {
        !self.exact.is_empty()
    }

    /// The run at which its unit last changed to an unlike one, and the old unit. Earlier values are gaps.
    pub fn unit_break(&self) -> Option<(usize, &str)> {
        self.unit_break.as_deref().map(|(run, unit)| (*run, unit.as_str()))
    }

    fn push(&mut self, run: usize, name: &str, metric: &Metric) {
        if metric.value.is_non_finite() {
            return;
        }
        let unit_changed = metric.unit.is_some() && metric.unit != self.unit;
        if unit_changed {
            let factor = units::factor(self.unit.as_deref(), metric.unit.as_deref()).unwrap_or(f64::NAN);
            if factor.is_nan() {
                self.unit_break = self.unit.take().map(|unit| Box::new((run, unit)));
                self.samples.clear();
            }
            self.samples.iter_mut().flat_map(|(_, samples)| samples).for_each(|sample| *sample *= factor);
            self.values.iter_mut().for_each(|value| *value *= factor);
            self.spreads.iter_mut().for_each(|spread| *spread *= factor as f32);
            self.unit.clone_from(&metric.unit);
        }
        if unit_changed || metric.better.is_some() || self.values.is_empty() {
            self.better = metric.direction(name);
        }
        let number = metric.value.as_f64();
        if number.is_none() || self.better == Some(Better::Equal) {
            if !self.exact.last().is_some_and(|(_, last)| last.matches(&metric.value)) {
                self.exact.push((run, metric.value.clone()));
            }
        } else if let Some(&(since, _)) = self.exact.first() {
            // A night on which a number was a text, such as "n/a", is a gap and costs no earlier value.
            self.values.truncate(since);
            self.exact.clear();
        }
        set(&mut self.values, run, number.unwrap_or_default(), f64::NAN);
        if let Some(spread) = metric.spread {
            set(&mut self.spreads, run, spread as f32, f32::NAN);
        }
        if !metric.samples.is_empty() {
            self.samples.push((run, metric.samples.clone()));
        }
    }
}

fn set<T: Copy>(column: &mut Vec<T>, run: usize, value: T, gap: T) {
    column.resize(run, gap);
    column.push(value);
}

/// One row over time: a cell, or a whole job on the nights when it failed or was skipped as one.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct CellHistory {
    /// Whether it is a whole job rather than a cell.
    pub is_job: bool,
    /// Whether its inputs change each night. It then has no series.
    pub rotating: bool,
    /// Its metrics by name.
    pub series: IndexMap<String, Series>,
    verdicts: Vec<Option<Verdict>>,
}

impl CellHistory {
    /// Its verdict in that run; none if the run has no such row, or the machine failed under it.
    pub fn verdict(&self, run: usize) -> Option<Verdict> {
        self.verdicts.get(run).copied().flatten()
    }

    fn push(&mut self, run: usize, row: &Row) {
        self.is_job = row.cell.is_none();
        self.rotating = row.rotating;
        let verdict = self.verdict(run).max(Some(row.verdict));
        set(&mut self.verdicts, run, verdict, None);
        if row.rotating {
            return;
        }
        for (position, (name, metric)) in row.metrics.iter().enumerate() {
            // Metrics nearly always come in last night's order, which saves hashing their names.
            match self.series.get_index_mut(position) {
                Some((known, series)) if known == name => series.push(run, name, metric),
                _ => self.series.entry(name.clone()).or_default().push(run, name, metric),
            }
        }
    }
}

/// A stored file that could not be used.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct SetAside {
    /// Its path.
    pub file: String,
    /// Why.
    pub reason: String,
}

/// The runs of one suite, oldest first. Only the newest few are held in full.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct History {
    /// Files that could not be used.
    pub set_aside: Vec<SetAside>,
    runs: Vec<RunSummary>,
    cells: IndexMap<String, CellHistory>,
    aliases: Labels,
    latest: Option<Record>,
    /// The newest scheduled run that measured something, unless that is `latest`.
    earlier_measured: Option<Record>,
}

impl History {
    /// An empty history in which each old key of `aliases` is filed under its new key.
    pub fn with_aliases(aliases: Labels) -> Self {
        Self { aliases, ..Self::default() }
    }

    /// Appends a run. Add runs oldest first; one that is already here is ignored.
    pub fn push(&mut self, record: Record) {
        let summary = RunSummary::of(&record);
        let same_time = self.runs.iter().rev().take_while(|run| run.run.generated_at >= record.generated_at);
        if same_time.into_iter().any(|run| run.run.id == record.run_id) {
            return;
        }
        let run = self.runs.len();
        let judged = record.rows.iter().filter(|row| row.failure.is_none() || row.is_regression());
        let mut next = 0;
        for row in judged.filter(|row| !row.is_about_run()) {
            let position = self.position_of(row, next);
            self.cells[position].push(run, row);
            next = position + 1;
        }
        let previous = self.latest.replace(record);
        if summary.scheduled && summary.measured {
            self.earlier_measured = None;
        } else if self.runs.last().is_some_and(|last| last.scheduled && last.measured) {
            self.earlier_measured = previous;
        }
        self.runs.push(summary);
    }

    /// Where a row is filed. Rows nearly always come in last night's order, so `guess` saves building its key.
    fn position_of(&mut self, row: &Row, guess: usize) -> usize {
        let is_own = |key: &'_ String| {
            key.strip_prefix(&row.entry)?.strip_prefix("::").map(|cell| Some(cell) == row.cell.as_deref())
        };
        if self.aliases.is_empty() && self.cells.get_index(guess).and_then(|(key, _)| is_own(key)) == Some(true) {
            return guess;
        }
        let key = row.key();
        let entry = self.cells.entry(self.aliases.get(&key).cloned().unwrap_or(key));
        let position = entry.index();
        entry.or_default();
        position
    }

    /// Every run, oldest first.
    pub fn runs(&self) -> &[RunSummary] {
        &self.runs
    }

    /// Every row that was ever judged, by key, in order of first appearance.
    pub fn cells(&self) -> &IndexMap<String, CellHistory> {
        &self.cells
    }

    /// The newest run in full.
    pub fn latest(&self) -> Option<&Record> {
        self.latest.as_ref()
    }

    /// The newest scheduled run that judged any cell, in full.
    pub fn last_measured(&self) -> Option<&Record> {
        let latest_counts = self.runs.last().is_some_and(|last| last.scheduled && last.measured);
        if latest_counts { self.latest() } else { self.earlier_measured.as_ref() }
    }

    /// The key under which a row's key is filed.
    pub fn current_key<'a>(&'a self, key: &'a str) -> &'a str {
        self.aliases.get(key).map_or(key, String::as_str)
    }

    /// Whether that run has a row for the whole job that would give the cell `key`.
    /// The cell's absence is then explained, and does not mean that it is gone.
    pub fn job_verdict(&self, key: &str, run: usize) -> Option<Verdict> {
        let (entry, cell) = names::split_key(key);
        let cell = cell.unwrap_or_default();
        let prefixes = cell.match_indices('/').map(|(end, _)| format!("{entry}::{}*", &cell[..=end]));
        std::iter::once(entry.to_owned()).chain(prefixes).find_map(|job| self.cells.get(&job)?.verdict(run))
    }
}
