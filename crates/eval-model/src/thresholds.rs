//! How far a metric must move between two runs to be worth a line.

use std::collections::BTreeMap;

use serde::Deserialize;

/// Thresholds by metric name. For a metric that is not listed, a move of 10% counts.
pub type Thresholds = BTreeMap<String, Threshold>;

/// How far one metric must move to count. A thresholds file maps each metric's name to these keys,
/// as mlir-aie's does in either of its forms. A key that starts with `_` is a comment.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Threshold {
    /// The least move, in percent of the earlier value.
    pub pct: Option<f64>,
    /// The least move, in the metric's unit. With `pct` too, a move must reach both.
    pub abs: Option<f64>,
    /// The move must also exceed this many times the larger of the two runs' spreads.
    pub mad: Option<f64>,
    /// Whether its regression fails `compare --fail-on-gated`. With no other direction, it should
    /// fall.
    pub gated: bool,
    /// The metric that this one follows from. It is then never listed or gated.
    pub derived: Option<String>,
    /// Overrides the direction that the unit gives.
    pub higher_is_better: Option<bool>,
    /// Whether it is never listed or gated. Such a time may be zero, and is then left out.
    pub neutral: bool,
    /// Whether it may be compared across devices.
    pub across_parts: bool,
}
