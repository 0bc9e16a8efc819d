//! What one run says of a symptom.

use eval_model::investigation::{Symptom, manner};
use eval_model::numbers::with_unit;
use eval_model::{Better, Excuse, FailureKind, IndexMap, Row, Verdict, units};

pub(crate) enum Reading {
    Passed,
    /// How it failed, for telling one failure from another.
    Failed(String),
    Value(f64),
}

/// The rows of one run, by key.
pub(crate) struct Run<'a> {
    cells: IndexMap<String, &'a Row>,
    jobs: Vec<&'a Row>,
}

impl<'a> Run<'a> {
    pub(crate) fn of(rows: &'a [Row]) -> Self {
        let (gone, present) = rows.iter().partition::<Vec<_>, _>(|row| row.is_vanished());
        let former = present.iter().flat_map(|&row| row.former_keys().map(move |key| (key, row)));
        let keyed = |&row: &&'a Row| (row.key(), row);
        // Of the rows for one key, the last counts.
        let cells = gone.iter().map(keyed).chain(former).chain(present.iter().map(keyed)).collect();
        Self { cells, jobs: rows.iter().filter(|row| row.cell.is_none()).collect() }
    }

    /// An error says why the run tells nothing. Values are converted to `unit`, which the first
    /// one sets.
    pub(crate) fn read(
        &self,
        symptom: &Symptom,
        unit: &mut Option<String>,
    ) -> Result<Reading, String> {
        let key = &symptom.key;
        let covering = || self.jobs.iter().find(|row| row.covers(key));
        let Some(row) = self.cells.get(key).or_else(covering) else {
            // A job that gave cells has no row of its own.
            let is_job = !key.contains("::") || key.ends_with("/*");
            let others: Vec<_> = self.cells.keys().take(5).map(String::as_str).collect();
            let absent = || format!("it gives no cell {key}, but [{}]", others.join(", "));
            return (is_job && symptom.metric.is_none())
                .then_some(Reading::Passed)
                .ok_or_else(absent);
        };
        let ending = || format!("{}: {}", row.verdict.as_str(), row.reasons.join("; "));
        let has_failed = row.verdict == Verdict::Fail || row.excuse() == Some(Excuse::Flaky);
        match &symptom.metric {
            _ if row.is_unrun() => Err(ending()),
            None => Ok(if has_failed { Reading::Failed(manner(row)) } else { Reading::Passed }),
            // A broken bound is the very thing that is looked for; any other failure's values mean
            // nothing.
            Some(_) if row.failure.is_some_and(|kind| kind != FailureKind::Bound) => Err(ending()),
            Some(name) => value(row, name, unit).map(Reading::Value),
        }
    }
}

fn value(row: &Row, name: &str, unit: &mut Option<String>) -> Result<f64, String> {
    let Some(metric) = row.metrics.get(name) else {
        let names: Vec<&str> = row.metrics.keys().map(String::as_str).collect();
        return Err(format!("the cell has no metric {name}, but [{}]", names.join(", ")));
    };
    if metric.direction(name) == Some(Better::Equal) {
        return Err(format!(
            "{name} is a checksum, which has no level; bless it, and bisect the failure without --metric"
        ));
    }
    *unit = unit.take().or_else(|| metric.unit.clone());
    let value = metric.value.as_f64().filter(|value| value.is_finite());
    let factor = units::factor(metric.unit.as_deref(), unit.as_deref());
    value.zip(factor).map(|(value, factor)| value * factor).ok_or_else(|| {
        let value = with_unit(&metric.value, metric.unit.as_deref());
        format!("{name} is {value}, which cannot be compared")
    })
}
