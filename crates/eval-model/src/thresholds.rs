//! How far a metric must move between two runs to be worth a line.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::Deserialize;

use crate::{Better, IndexMap, pattern};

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
    /// Other thresholds for some cells, by patterns of `<entry>::<cell>` in which `*` is any text.
    /// The first that matches applies.
    pub cells: IndexMap<String, CellThreshold>,
}

impl Threshold {
    /// The direction of a metric whose own is `own`.
    #[doc(hidden)]
    pub fn direction(&self, own: Option<Better>) -> Option<Better> {
        let stated =
            self.higher_is_better.map(|up| if up { Better::Higher } else { Better::Lower });
        // In mlir-aie's files a gated metric that states no direction should fall.
        stated.or(own).or(self.gated.then_some(Better::Lower))
    }
}

/// A metric's threshold in some cells. Any of `pct`, `abs` and `mad` replaces all three.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct CellThreshold {
    /// The least move, in percent of the earlier value.
    pub pct: Option<f64>,
    /// The least move, in the metric's unit.
    pub abs: Option<f64>,
    /// The least move, in spreads.
    pub mad: Option<f64>,
    /// Whether its regression fails `compare --fail-on-gated`. The default is the metric's.
    pub gated: Option<bool>,
    /// Whether it is never listed or gated. The default is the metric's.
    pub neutral: Option<bool>,
}

/// The threshold of a metric in the cell `key`, if the metric has any.
#[doc(hidden)]
pub fn threshold_of<'a>(
    all: &'a Thresholds,
    key: &str,
    metric: &str,
) -> Option<Cow<'a, Threshold>> {
    let general = all.get(metric)?;
    let mut own = general.cells.iter().filter(|(cells, _)| pattern::captures(cells, key).is_some());
    let Some((_, own)) = own.next() else { return Some(Cow::Borrowed(general)) };
    let sizes = Some([own.pct, own.abs, own.mad]).filter(|sizes| sizes.iter().any(Option::is_some));
    let [pct, abs, mad] = sizes.unwrap_or([general.pct, general.abs, general.mad]);
    Some(Cow::Owned(Threshold {
        pct,
        abs,
        mad,
        gated: own.gated.unwrap_or(general.gated),
        neutral: own.neutral.unwrap_or(general.neutral),
        derived: general.derived.clone(),
        cells: IndexMap::new(),
        ..*general
    }))
}
