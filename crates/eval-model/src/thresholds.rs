//! How far a metric must move between two runs to be worth a line.

use std::collections::BTreeMap;

use serde::Deserialize;

/// Thresholds by metric name. For a metric that is not listed, a move of 10% counts.
pub type Thresholds = BTreeMap<String, Threshold>;

/// One entry of mlir-aie's thresholds file, in either of its forms.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Threshold {
    /// The least move, in percent of the earlier value.
    pub pct: Option<f64>,
    /// The least move, in the metric's unit.
    pub abs: Option<f64>,
    /// The move must exceed this many times the larger of the two spreads.
    pub mad: Option<f64>,
    /// Whether a regression can fail a pull request.
    pub gated: bool,
    /// The metric that this one follows from. It is then never listed.
    pub derived: Option<String>,
    /// Overrides the direction that the unit gives.
    pub higher_is_better: Option<bool>,
    /// Whether it is never judged.
    pub neutral: bool,
    /// Whether it may be compared across devices.
    pub across_parts: bool,
}
