//! Reading baselines. Whatever would leave a gate without effect is a fault.

use decode::yaml::{Document, suggestion};
use eval_model::{Baseline, Gate, Policy, SanitizerBaseline, names};
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::bound::Bound;
use crate::field::{Field, Table};

/// What each cell is expected to do.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct BaselinesFile {
    /// Always 1.
    #[serde(default)]
    version: Field<u32>,
    /// By `<entry>::<cell>`.
    #[schemars(with = "Option<Table<Option<BaselineFile>>>")]
    baselines: Table<Box<BaselineFile>>,
}

/// What one cell is expected to do.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct BaselineFile {
    /// False for an expected failure. The default is true.
    passed: Field<bool>,
    /// The ceiling on `mean_step_time_ms`.
    #[schemars(with = "Option<StepTime>")]
    step_time_ms: Field<StepTime>,
    /// Bounds by metric, checked in this order.
    #[schemars(with = "Option<Table<Option<GateFile>>>")]
    metrics: Table<GateFile>,
    /// For a rolled-up cell, the fewest inputs that must run.
    inputs: Field<u64>,
    /// What a sanitizer report must say.
    sanitizer: Field<SanitizerBaseline>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct StepTime {
    /// In milliseconds.
    #[schemars(with = "Option<f64>")]
    max: Option<Bound>,
}

/// The bound on one metric.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct GateFile {
    /// `min`, `max` or `equal`. The metric names that aorta knows have a default.
    #[schemars(extend("enum" = ["min", "max", "equal", "", null]), with = "Option<String>")]
    #[schemars(skip_serializing_if = "Option::is_none")]
    policy: Option<String>,
    /// The bound. Without one, the metric only has to be present.
    #[schemars(extend("type" = ["number", "string", "null"]), with = "String")]
    value: Option<Bound>,
    /// The bound's unit. An observation in a like unit is converted.
    #[schemars(with = "Field<String>", skip_serializing_if = "Option::is_none")]
    unit: Option<String>,
    /// Whether the metric's absence fails. The default is true.
    required: Field<bool>,
}

/// A baseline with its place in the file.
pub(crate) struct Placed {
    pub(crate) line: usize,
    pub(crate) key: String,
    pub(crate) baseline: Baseline,
}

pub(crate) fn decode(document: &Document) -> Vec<Placed> {
    if document.is_empty() {
        document.fault(0, "the file is empty; write `baselines: {}` if nothing is blessed yet");
        return Vec::new();
    }
    let Some(file) = document.peek::<BaselinesFile>() else {
        if has_sanitizer_form(document) {
            return sanitizer_cases(document);
        }
        // Read once more, for its fault.
        document.decode::<BaselinesFile>();
        return Vec::new();
    };
    file.version.check_version(document);
    let placed = |(key, field): (&String, &Field<Box<BaselineFile>>)| {
        let baseline = baseline(field.get()?, document);
        if baseline.sanitizer.is_none() && names::split_key(key).1.is_none() {
            let message = format!("`{key}` names no cell; write the key as `<entry>::<cell>`");
            document.fault(field.line(), message);
        }
        Some(Placed { line: field.line(), key: key.clone(), baseline })
    };
    file.baselines.get().into_iter().flatten().filter_map(placed).collect()
}

fn has_sanitizer_form(document: &Document) -> bool {
    type Keys = IndexMap<String, IgnoredAny>;
    let cases: IndexMap<String, Option<Keys>> = document.peek().unwrap_or_default();
    !cases.contains_key("baselines")
        && cases.values().flatten().any(|case| case.contains_key("overall_verdict"))
}

fn sanitizer_cases(document: &Document) -> Vec<Placed> {
    let cases: Table<SanitizerBaseline> = document.decode().unwrap_or_default();
    let placed = |(line, key, expected): (usize, &String, &SanitizerBaseline)| {
        let mut baseline = Baseline::default();
        baseline.sanitizer = Some(sanitizer(line, expected, document));
        Placed { line, key: key.clone(), baseline }
    };
    cases.pairs(document).map(placed).collect()
}

fn sanitizer(line: usize, expected: &SanitizerBaseline, document: &Document) -> SanitizerBaseline {
    const VERDICTS: [&str; 5] = ["pass", "not_checked", "warn", "error", "fail"];
    let verdicts = std::iter::once(&expected.overall_verdict).chain(expected.checks.values());
    for verdict in verdicts.filter(|verdict| !VERDICTS.contains(&verdict.as_str())) {
        let remedy = suggestion(verdict, VERDICTS);
        document.fault(line, format!("unknown verdict `{verdict}`; {remedy}"));
    }
    expected.clone()
}

fn baseline(file: &BaselineFile, document: &Document) -> Baseline {
    let mut baseline = Baseline::default();
    baseline.passed = file.passed.or(true, document, "passed");
    let ceiling = file.step_time_ms.get().and_then(|step| step.max.as_ref());
    baseline.step_time_max = ceiling.map(|max| max.checked(Policy::Max, document));
    baseline.inputs = file.inputs.cloned();
    baseline.sanitizer =
        file.sanitizer.get().map(|expected| sanitizer(file.sanitizer.line(), expected, document));
    let presence = GateFile::default();
    for (metric, field) in file.metrics.get().into_iter().flatten() {
        let gate_file = if field.is_null() { Some(&presence) } else { field.get() };
        if let Some(gate) = gate_file.and_then(|file| gate(field.line(), metric, file, document)) {
            baseline.metrics.insert(metric.clone(), gate);
        }
    }
    baseline
}

fn gate(line: usize, metric: &str, file: &GateFile, document: &Document) -> Option<Gate> {
    let required = file.required.or(true, document, "required");
    let policy = policy(line, metric, file.policy.as_deref(), document);
    let value =
        file.value.as_ref().map(|bound| bound.checked(policy.unwrap_or(Policy::Equal), document));
    let mut gate = Gate::present(policy?);
    (gate.value, gate.unit, gate.required) = (value, file.unit.clone(), required);
    Some(gate)
}

fn policy(line: usize, metric: &str, stated: Option<&str>, document: &Document) -> Option<Policy> {
    const POLICIES: [Policy; 3] = [Policy::Min, Policy::Max, Policy::Equal];
    if let Some(stated) = stated.filter(|stated| !stated.is_empty()) {
        let policy = POLICIES.into_iter().find(|policy| policy.as_str() == stated);
        if policy.is_none() {
            let remedy = suggestion(stated, POLICIES.map(Policy::as_str));
            document.fault(line, format!("unknown policy `{stated}` for `{metric}`; {remedy}"));
        }
        return policy;
    }
    let policy = Policy::for_metric(metric);
    if policy.is_none() {
        document.fault(
            line,
            format!("`{metric}` has no default policy; add `policy: min`, `max` or `equal`"),
        );
    }
    policy
}
