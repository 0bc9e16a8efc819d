//! The stored form of a row.

use std::borrow::Cow;
use std::mem::take;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::pairs::{Pairs, Text};
use crate::row::UnknownRowFields;
use crate::skimmed::{Head, Parsed};
use crate::{
    Better, Check, Details, Expectation, FailureKind, Labels, Metric, Metrics, Outcome, Policy,
    Row, STEP_TIME, Trials, Value, Verdict, WALL_CLOCK, is_default,
};

/// aorta's `step_time_source` beside a step time of 0.0 that was never measured.
const UNMEASURED: &str = "missing";

#[derive(Serialize, Deserialize)]
#[serde(expecting = "an object with entry and verdict")]
pub(super) struct StoredRow<'a> {
    entry: String,
    #[serde(borrow)]
    recipe: Option<Text<'a>>,
    cell: Option<String>,
    pub(super) verdict: Verdict,
    #[serde(default)]
    reasons: Vec<String>,
    // The large parts are boxed: copying them while parsing took a tenth of a long history's time.
    metrics: Option<Box<StoredMetrics<'a>>>,
    deltas: Option<Box<Deltas<'a>>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    passed_count: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    failed_count: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error_count: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    trials: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    matrix_path: Option<Text<'a>>,
    duration_sec: Option<f64>,
    error: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    owlet: Box<Additions<'a>>,
    #[serde(flatten)]
    unknown: Details,
}

#[serde_with::skip_serializing_none]
#[derive(Default, Serialize, Deserialize)]
struct StoredMetrics<'a> {
    mean_step_time_ms: Option<Value>,
    mean_wall_clock_sec: Option<Value>,
    #[serde(borrow)]
    step_time_source: Option<Text<'a>>,
    summary: Option<Pairs<'a, Value>>,
    #[serde(flatten)]
    unknown: Details,
}

#[derive(Default, Serialize, Deserialize)]
struct Deltas<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    mean_step_time_ms: Option<StepDelta>,
    #[serde(borrow, default, skip_serializing_if = "is_default")]
    metrics: Pairs<'a, MetricDelta<'a>>,
    #[serde(flatten)]
    unknown: Details,
}

#[derive(Serialize, Deserialize)]
struct StepDelta {
    observed: Option<Value>,
    max: Option<Value>,
}

#[derive(PartialEq, Serialize, Deserialize)]
struct MetricDelta<'a> {
    observed: Option<Value>,
    /// Free text, because aorta stores a policy that it rejected.
    #[serde(borrow)]
    policy: Option<Text<'a>>,
    value: Option<Value>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    tolerance: Option<f64>,
}

#[serde_with::apply(_ => #[serde(skip_serializing_if = "is_default")])]
#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Additions<'a> {
    params: Labels,
    formerly: Vec<String>,
    outcome: Option<Outcome>,
    expectation: Option<Box<Expectation>>,
    failure: Option<FailureKind>,
    warnings: Vec<String>,
    earlier_failures: Vec<String>,
    rotating: bool,
    reproduce: Option<String>,
    log: Option<String>,
    files: Vec<String>,
    #[serde(borrow)]
    metrics: Pairs<'a, MetricNotes<'a>>,
    details: Details,
    #[serde(flatten)]
    unknown: Details,
}

#[serde_with::apply(_ => #[serde(skip_serializing_if = "is_default")])]
#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct MetricNotes<'a> {
    #[serde(borrow)]
    unit: Option<Text<'a>>,
    better: Option<Better>,
    spread: Option<f64>,
    range: Option<Box<[Value; 2]>>,
    missing_trials: u64,
    samples: Vec<f64>,
    note: Option<Text<'a>>,
    #[serde(flatten)]
    unknown: Details,
}

impl<'a> MetricNotes<'a> {
    fn of(metric: &'a Metric) -> Self {
        Self {
            unit: Text::of(&metric.unit),
            better: metric.better,
            spread: metric.spread.filter(|spread| spread.is_finite()),
            range: metric.range.clone(),
            missing_trials: metric.missing_trials,
            samples: metric.samples.iter().copied().filter(|sample| sample.is_finite()).collect(),
            note: Text::of(&metric.note),
            unknown: metric.unknown.as_deref().cloned().unwrap_or_default(),
        }
    }

    fn apply(self, metric: &mut Metric) {
        metric.unit = Text::owned(self.unit);
        metric.better = self.better;
        metric.spread = self.spread;
        metric.range = self.range;
        metric.missing_trials = self.missing_trials;
        metric.samples = self.samples;
        metric.note = Text::owned(self.note);
        metric.unknown = (!self.unknown.is_empty()).then(|| Box::new(self.unknown));
    }
}

impl<'a> StoredMetrics<'a> {
    fn of(row: &'a Row, unknown: Details) -> Self {
        // aorta's own times stand beside the summary, where its dashboard looks for them.
        let is_hoisted = |name: &str, metric: &Metric| {
            [STEP_TIME, WALL_CLOCK].contains(&name) && metric.value.as_f64().is_some()
        };
        let hoisted =
            |name| Some(row.metrics.get(name).filter(|it| is_hoisted(name, it))?.value.clone());
        let others = row.metrics.iter().filter(|(name, metric)| !is_hoisted(name, metric));
        let summary: Pairs<'_, _> =
            others.map(|(name, metric)| (name, metric.value.clone())).collect();
        let unmeasured = row.step_time_source.as_deref() == Some(UNMEASURED);
        Self {
            mean_step_time_ms: hoisted(STEP_TIME).or(unmeasured.then_some(Value::Float(0.0))),
            mean_wall_clock_sec: hoisted(WALL_CLOCK),
            step_time_source: Text::of(&row.step_time_source),
            summary: (row.cell.is_some() || !summary.0.is_empty()).then_some(summary),
            unknown,
        }
    }

    /// The times come first. One that the summary has too takes its value from there.
    fn take_values(&mut self) -> impl Iterator<Item = (Cow<'a, str>, Value)> + use<'a> {
        let Pairs(mut summary) = self.summary.take().unwrap_or_default();
        let measured = self.step_time_source.as_ref().is_none_or(|source| source.0 != UNMEASURED);
        let times = [
            (STEP_TIME, self.mean_step_time_ms.take().filter(|_| measured)),
            (WALL_CLOCK, self.mean_wall_clock_sec.take()),
        ];
        let times = times.map(|(name, value)| {
            let value = value?;
            let again = summary.iter().position(|(own, _)| own == name);
            Some((name.into(), again.map_or(value, |at| summary.remove(at).1)))
        });
        times.into_iter().flatten().chain(summary)
    }

    fn take_metrics(&mut self) -> Metrics {
        self.take_values().map(|(name, value)| (name.into_owned(), Metric::new(value))).collect()
    }
}

impl<'a> Deltas<'a> {
    fn of(checks: &'a [Check], unknown: Details) -> Self {
        let mut deltas = Self { unknown, ..Self::default() };
        for check in checks {
            let (observed, value) = (check.observed.clone(), check.bound.clone());
            if check.metric == STEP_TIME && check.policy == Policy::Max {
                deltas.mean_step_time_ms = Some(StepDelta { observed, max: value });
            } else {
                let policy = Some(Text(check.policy.as_str().into()));
                let delta = MetricDelta { observed, policy, value, tolerance: check.tolerance };
                deltas.metrics.0.push((check.metric.as_str().into(), delta));
            }
        }
        deltas
    }

    fn take_checks(&mut self) -> Vec<Check> {
        let step = self
            .mean_step_time_ms
            .take()
            .map(|step| Check::new(STEP_TIME, Policy::Max, step.max, step.observed));
        let metrics = self.metrics.0.drain(..).filter_map(|(name, delta)| {
            let policy = Policy::ALL
                .into_iter()
                .find(|policy| delta.policy.as_ref().is_some_and(|own| own.0 == policy.as_str()))?;
            Some(Check {
                tolerance: delta.tolerance,
                ..Check::new(name, policy, delta.value, delta.observed)
            })
        });
        step.into_iter().chain(metrics).collect()
    }
}

impl Serialize for Row {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let unknown = self.unknown.as_deref().cloned().unwrap_or_default();
        let notes = self.metrics.iter().map(|(name, metric)| (name, MetricNotes::of(metric)));
        let owlet = Additions {
            params: self.params.clone(),
            formerly: self.formerly.clone(),
            outcome: self.outcome,
            expectation: self.expectation.clone(),
            failure: self.failure,
            warnings: self.warnings.clone(),
            earlier_failures: self.earlier_failures.clone(),
            rotating: self.rotating,
            reproduce: self.reproduce.clone(),
            log: self.log.clone(),
            files: self.files.clone(),
            metrics: notes.filter(|(_, notes)| !is_default(notes)).collect(),
            details: self.details.clone(),
            unknown: unknown.owlet,
        };
        let stored = StoredRow {
            entry: self.entry.clone(),
            recipe: Text::of(&self.recipe),
            cell: self.cell.clone(),
            verdict: self.verdict,
            reasons: self.reasons.clone(),
            metrics: Some(Box::new(StoredMetrics::of(self, unknown.metrics))),
            deltas: Some(Box::new(Deltas::of(&self.checks, unknown.deltas))),
            passed_count: self.trials.map(|trials| trials.passed),
            failed_count: self.trials.map(|trials| trials.failed),
            error_count: self.trials.map(|trials| trials.errored),
            trials: self.trials.map(|trials| trials.total),
            matrix_path: Text::of(&self.source),
            duration_sec: Some(self.duration_sec),
            error: self.error.clone(),
            owlet: Box::new(owlet),
            unknown: unknown.row,
        };
        stored.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Row {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        StoredRow::deserialize(deserializer).map(StoredRow::into_row)
    }
}

impl StoredRow<'_> {
    /// The kind of a failure that aorta stored, which names none.
    fn implied_failure(&self, checks: &[Check]) -> FailureKind {
        match (self.cell.is_some(), self.error.as_deref()) {
            (false, Some("zero_work")) => FailureKind::NothingRan,
            (false, Some("timeout")) => FailureKind::Timeout,
            (false, Some("corrupt_matrix" | "empty_matrix")) => FailureKind::Evidence,
            (false, Some(_)) => FailureKind::Crash,
            _ if checks.is_empty() => FailureKind::Workload,
            _ => FailureKind::Bound,
        }
    }

    fn trial_counts(&self) -> Option<Trials> {
        let counts = [self.trials, self.passed_count, self.failed_count, self.error_count];
        let [total, passed, failed, errored] = counts.map(Option::unwrap_or_default);
        counts.iter().any(Option::is_some).then_some(Trials { total, passed, failed, errored })
    }

    /// Whether a history needs little of it but its name and metrics.
    pub(super) fn is_plain(&self) -> bool {
        let owlet = &self.owlet;
        matches!(self.verdict, Verdict::Pass | Verdict::Record)
            && owlet.expectation.is_none()
            && owlet.earlier_failures.is_empty()
            && owlet.log.is_none()
            && owlet.files.is_empty()
    }

    /// The row without its metrics, and those.
    pub(super) fn skim(mut self) -> (Row, Vec<Parsed>) {
        let values = self.metrics.iter_mut().flat_map(|metrics| metrics.take_values());
        let mut metrics = crate::IndexMap::new();
        for (name, value) in values {
            let head = Head { name: name.to_string(), ..Head::default() };
            metrics.insert(name, (head, value, None));
        }
        for (name, notes) in self.owlet.metrics.0.drain(..) {
            let Some((head, _, spread)) = metrics.get_mut(&*name) else { continue };
            (head.unit, head.better) = (Text::owned(notes.unit), notes.better);
            (head.samples, *spread) = (notes.samples, notes.spread);
        }
        let metrics = metrics.into_values().collect();
        if !self.is_plain() {
            return (self.into_row(), metrics);
        }
        let owlet = &mut self.owlet;
        let mut row = Row::new(self.entry, self.cell, self.verdict);
        (row.params, row.formerly) = (take(&mut owlet.params), take(&mut owlet.formerly));
        (row.outcome, row.rotating) = (owlet.outcome, owlet.rotating);
        (row, metrics)
    }

    fn into_row(mut self) -> Row {
        let mut stored_metrics = self.metrics.take().unwrap_or_default();
        let mut deltas = self.deltas.take().unwrap_or_default();
        let mut metrics = stored_metrics.take_metrics();
        let checks = deltas.take_checks();
        let trials = self.trial_counts();
        let failure = (self.verdict == Verdict::Fail)
            .then(|| self.owlet.failure.unwrap_or_else(|| self.implied_failure(&checks)));
        let owlet = self.owlet;
        for (name, notes) in owlet.metrics.0 {
            if let Some(metric) = metrics.get_mut(&*name) {
                notes.apply(metric);
            }
        }
        let unknown = UnknownRowFields {
            row: self.unknown,
            metrics: stored_metrics.unknown,
            deltas: deltas.unknown,
            owlet: owlet.unknown,
        };
        let any_unknown = [&unknown.row, &unknown.metrics, &unknown.deltas, &unknown.owlet]
            .iter()
            .any(|fields| !fields.is_empty());
        Row {
            entry: self.entry,
            cell: self.cell,
            formerly: owlet.formerly,
            params: owlet.params,
            verdict: self.verdict,
            failure,
            reasons: self.reasons,
            warnings: owlet.warnings,
            outcome: owlet.outcome,
            expectation: owlet.expectation,
            metrics,
            checks,
            trials,
            earlier_failures: owlet.earlier_failures,
            rotating: owlet.rotating,
            reproduce: owlet.reproduce,
            log: owlet.log,
            files: owlet.files,
            details: owlet.details,
            duration_sec: self.duration_sec.unwrap_or_default(),
            recipe: Text::owned(self.recipe),
            source: Text::owned(self.matrix_path),
            step_time_source: Text::owned(stored_metrics.step_time_source),
            error: self.error,
            unknown: any_unknown.then(|| Box::new(unknown)),
        }
    }
}
