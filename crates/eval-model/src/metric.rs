//! A value together with what is known about it.

use crate::{Better, Details, IndexMap, Value, metric_names, units};

/// Metrics by name, in the order that the workload gave them.
pub type Metrics = IndexMap<String, Metric>;

/// One measurement of a cell.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Metric {
    /// What was observed.
    pub value: Value,
    /// As the workload spelt it.
    pub unit: Option<String>,
    /// The direction that the workload declared. [`Metric::direction`] also infers one.
    pub better: Option<Better>,
    /// Dispersion within the run (a MAD or a standard deviation), in the value's unit.
    pub spread: Option<f64>,
    /// The lowest and highest value among the trials, where they differ.
    pub range: Option<Box<[Value; 2]>>,
    /// How many passing trials did not report this metric.
    pub missing_trials: u64,
    /// The values of confirmation runs, in the value's unit.
    pub samples: Vec<f64>,
    /// The workload's own remark, such as how the value was taken.
    pub note: Option<String>,
    pub(crate) unknown: Option<Box<Details>>,
}

impl Metric {
    /// A bare value.
    pub fn new(value: impl Into<Value>) -> Self {
        Self {
            value: value.into(),
            unit: None,
            better: None,
            spread: None,
            range: None,
            missing_trials: 0,
            samples: Vec::new(),
            note: None,
            unknown: None,
        }
    }

    /// Sets the unit.
    #[must_use]
    pub fn with_unit(mut self, unit: impl Into<String>) -> Self {
        self.unit = Some(unit.into());
        self
    }

    /// Declares the direction.
    #[must_use]
    pub fn with_better(mut self, better: Better) -> Self {
        self.better = Some(better);
        self
    }

    /// The declared direction, else the unit's, else the name's.
    pub fn direction(&self, name: &str) -> Option<Better> {
        self.better
            .or_else(|| units::direction(self.unit.as_deref()?))
            .or_else(|| metric_names::direction(name))
    }
}
