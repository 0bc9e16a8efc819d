//! Made-up nights on top of a real history, to see how the site shows trouble before there is any.

use eval_core::judge;
use eval_model::{
    Baseline, Better, Cell, FailureKind, Gate, History, Outcome, Record, Row, Timestamp, Value,
    Verdict,
};

/// How much worse six cells get, as factors of a time.
const SLOWER: [f64; 6] = [1.28, 1.2, 1.15, 1.12, 1.06, 1.03];
const FASTER: [f64; 3] = [0.89; 3];
const BIGGER: f64 = 1.12;
const COSTLIER: f64 = 1.08;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Scenario {
    /// Slower, faster, bigger, wrong and failed cells, failed seeds, and a new compiler.
    BadNight,
    /// The machine is in the wrong power mode, so nothing is measured.
    RefusedNight,
}

impl Scenario {
    /// The night that follows `history`, at `now` or just after its newest run. None if it has
    /// measured nothing.
    pub fn after(self, history: &History, now: Timestamp) -> Option<Record> {
        let base = history
            .last_measured()
            .or(history.latest().filter(|_| history.runs().iter().any(|run| run.measured)))?;
        let next = Timestamp::from_second(history.latest()?.generated_at.as_second() + 1).ok()?;
        let rows = match self {
            Self::BadNight => bad_rows(base.rows.clone()),
            Self::RefusedNight => {
                let reason = "synthetic: the power mode is default, not turbo";
                vec![Row::about_run(FailureKind::Machine, reason)]
            }
        };
        let mut record = Record::new(&base.suite, now.max(next), rows);
        record.follow(history.runs().last()?.place);
        record.run_id = "synthetic".to_owned();
        record.advisory = base.advisory;
        record.commit = Some("synthetic".to_owned());
        record.repo_url.clone_from(&base.repo_url);
        record.machine = base.machine.clone();
        record.provenance = base.provenance.clone();
        record.toolchain = base.toolchain.clone();
        if self == Self::BadNight {
            record.jobs.clone_from(&base.jobs);
            if let Some(version) = record.toolchain.values_mut().next() {
                version.push_str("+synthetic");
            }
        }
        Some(record)
    }
}

fn bad_rows(mut rows: Vec<Row>) -> Vec<Row> {
    let is_sound = |row: &&mut Row| {
        row.cell.is_some() && matches!(row.verdict, Verdict::Pass | Verdict::Record)
    };
    let (seeded, plain): (Vec<_>, Vec<_>) =
        rows.iter_mut().filter(is_sound).partition(|row| row.params.contains_key("seed"));
    for row in seeded {
        scale(row, COSTLIER, |_| true);
        let param = |name: &str| row.params.get(name).map(String::as_str);
        let (seed, batch) = (param("seed"), param("batch"));
        if matches!((seed, batch), (Some("4" | "11"), _) | (Some("7"), Some("64"))) {
            row.fail(FailureKind::Workload, "synthetic: this seed fails its checks");
        }
    }
    // In this order, so that even a suite of two cells shows a failure and a slowdown.
    let mut plain = plain.into_iter();
    if let Some(row) = plain.next() {
        row.fail(FailureKind::Workload, "synthetic: 17 of 4096 outputs differ from the reference");
    }
    let is_size = |unit: Option<&str>| {
        unit.is_some_and(|unit| eval_model::units::factor(Some(unit), Some("bytes")).is_some())
    };
    for (factor, row) in SLOWER.into_iter().chain(FASTER).zip(plain.by_ref()) {
        scale(row, factor, |unit| !is_size(unit));
    }
    if let Some(row) = plain.next() {
        row.metrics.clear();
        row.checks.clear();
        row.fail(FailureKind::Timeout, "synthetic: the timing run did not finish");
    }
    if let Some(row) = plain.next() {
        row.warnings.push("synthetic: its trace was truncated".to_owned());
    }
    if let Some(row) =
        plain.find(|row| row.metrics.values().any(|metric| is_size(metric.unit.as_deref())))
    {
        scale(row, BIGGER, is_size);
    }
    rows
}

/// Makes the metrics with a direction worse by `factor`, and judges them again by the row's own
/// bounds.
fn scale(row: &mut Row, factor: f64, chosen: impl Fn(Option<&str>) -> bool) {
    for (name, metric) in
        row.metrics.iter_mut().filter(|(_, metric)| chosen(metric.unit.as_deref()))
    {
        match (metric.direction(name), metric.value.as_f64()) {
            (Some(Better::Lower), Some(value)) => metric.value = Value::Float(value * factor),
            (Some(Better::Higher), Some(value)) => metric.value = Value::Float(value / factor),
            _ => {}
        }
    }
    let bounds = row.checks.iter().filter(|check| check.observed.is_some());
    let gates = bounds
        .filter_map(|check| Some((&check.metric, Gate::new(check.policy, check.bound.clone()?))));
    let baseline = gates
        .fold(Baseline::default(), |baseline, (metric, gate)| baseline.with_gate(metric, gate));
    let mut cell = Cell::new(row.cell.clone().unwrap_or_default(), Outcome::Passed);
    cell.metrics = row.metrics.clone();
    let judged = judge(&row.entry, cell, Some(&baseline));
    row.checks = judged.checks;
    if let Some(kind) = judged.failure {
        judged.reasons.iter().for_each(|reason| row.fail(kind, format!("synthetic: {reason}")));
    }
}
