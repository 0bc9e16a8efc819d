//! What the pairs of runs of one job gave.

use std::collections::HashMap;

use eval_model::paired::Failures;
use eval_model::{Better, FailureKind, IndexMap, Metric, Row, Verdict, units};

use crate::outcomes::Outcomes;
use crate::series::Series;
use crate::side::Side;

/// A cell's key and a metric's name.
type Place = (String, String);

#[derive(Default)]
pub(crate) struct JobRuns {
    pub(crate) pairs: usize,
    pub(crate) cells: IndexMap<String, Outcomes>,
    pub(crate) series: IndexMap<Place, Series>,
    /// Why a metric could not be paired, and why a cell or the job did not run.
    pub(crate) unpaired: IndexMap<Place, String>,
    pub(crate) skipped: IndexMap<String, String>,
    /// Gated metrics that the head does not report.
    pub(crate) gone: IndexMap<Place, ()>,
    /// Why the job, which is required, was skipped.
    pub(crate) unmet: Option<String>,
    /// Whether the base's job failed or was skipped as a whole in every run.
    base_never_ended: bool,
    /// The keys of rows for the job as a whole.
    wholes: Vec<String>,
}

impl JobRuns {
    /// `start` gives a metric's empty series, or none if the metric is not compared.
    pub(crate) fn add(
        &mut self,
        sides: [&[Row]; 2],
        start: impl Fn(&Place, &Metric) -> Option<Series>,
    ) {
        for side in [Side::Base, Side::Head] {
            for row in sides[side as usize] {
                if row.cell.is_none() && row.failure == Some(FailureKind::Missing) {
                    self.unmet = Some(format!("{}: {}", row.key(), row.reasons.join("; ")));
                }
                if row.is_unrun() && row.excuse().is_none() {
                    self.skipped.insert(row.key(), row.reasons.join("; "));
                }
                if row.cell.is_none() && !self.wholes.contains(&row.key()) {
                    self.wholes.push(row.key());
                }
                self.cells.entry(row.key()).or_default().add(side, row);
            }
        }
        let is_warm_up = self.pairs == 0;
        self.pairs += 1;
        self.base_never_ended =
            (is_warm_up || self.base_never_ended) && sides[0].iter().any(|row| row.cell.is_none());

        // The numbers of a wrong result mean nothing.
        let is_sound = |row: &&Row| {
            matches!(row.verdict, Verdict::Pass | Verdict::Record) && row.excuse().is_none()
        };
        let heads: HashMap<_, _> =
            sides[1].iter().filter(is_sound).map(|row| (row.key(), row)).collect();
        for base in sides[0].iter().filter(is_sound) {
            let Some(head) = heads.get(&base.key()) else { continue };
            for (name, before) in &base.metrics {
                let place = (base.key(), name.clone());
                let Some(empty) = start(&place, before) else { continue };
                let Some(after) = head.metrics.get(name) else {
                    self.gone.extend(empty.gated.then(|| (place.clone(), ())));
                    self.unpaired.insert(place, "the head does not report it".to_owned());
                    continue;
                };
                if before.direction(name) == Some(Better::Equal) || before.value.as_f64().is_none()
                {
                    continue;
                }
                let unit = self.series.get(&place).unwrap_or(&empty).unit.as_deref();
                match pair(before, after, unit) {
                    Ok(pair) => self
                        .series
                        .entry(place)
                        .or_insert(empty)
                        .pairs
                        .0
                        .extend((!is_warm_up).then_some(pair)),
                    Err(why) => drop(self.unpaired.insert(place, why.to_owned())),
                }
            }
        }
    }

    pub(crate) fn is_whole(&self, key: &String) -> bool {
        self.wholes.contains(key)
    }

    /// Whether the base never got as far as this cell, so that nothing says how it would have ended.
    pub(crate) fn is_unknown_on_base(&self, key: &String) -> bool {
        self.base_never_ended && !self.cells[key].seen[Side::Base as usize]
    }

    pub(crate) fn failures(&self) -> impl Iterator<Item = Failures> {
        self.cells.iter().filter_map(|(key, cell)| cell.failures(key, self.pairs as u64))
    }
}

fn pair(base: &Metric, head: &Metric, unit: Option<&str>) -> Result<[f64; 2], &'static str> {
    let number = |metric: &Metric| {
        let factor = units::factor(metric.unit.as_deref(), unit).ok_or("its unit changed")?;
        let value = metric.value.as_f64().filter(|value| value.is_finite());
        value.map(|value| value * factor).ok_or("it is not always a number")
    };
    Ok([number(base)?, number(head)?])
}
