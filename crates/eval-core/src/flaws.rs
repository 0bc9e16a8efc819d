//! Values that prove nothing, whatever their bound.

use eval_model::{Better, Gate, Metric, Policy, metric_names, units};

/// Words for the times that may well be zero, such as a wait or the CPU's share of a GPU's work.
const INCIDENTAL: &str = "wait waiting stall idle queue overhead gc pause compile warmup cpu user sys system min std \
                          stddev delta diff streaming itl tpot";

/// Why the metric is no evidence, if it is none.
pub fn flaw(name: &str, metric: &Metric, gate: Option<&Gate>) -> Option<String> {
    if metric.value.is_non_finite() {
        Some(format!("metric '{name}' is {}, not a finite number", metric.value))
    } else if is_untimed(name, metric, gate) {
        Some(format!(
            "metric '{name}' is {}, so nothing was timed; check its timer, or if this time can be zero, \
             make it `neutral` in the thresholds",
            metric.value
        ))
    } else if metric.value.is_rounded() && is_checksum(name, metric, gate) {
        Some(lost_bits(name))
    } else {
        None
    }
}

pub fn lost_bits(name: &str) -> String {
    format!(
        "metric '{name}' is a float of 2^53 or above, so it has lost its low bits; report it whole, as an integer \
         or a text, or keep it to 52 bits where the harness makes floats of it, as aorta does"
    )
}

/// Whether it is a time that is not above zero, and should be.
pub fn is_untimed(name: &str, metric: &Metric, gate: Option<&Gate>) -> bool {
    let ceiling = gate.filter(|gate| gate.policy == Policy::Max);
    let ceiling = ceiling.and_then(|gate| gate.value.as_ref()?.as_f64());
    let is_incidental = || {
        metric_names::words(name).iter().any(|word| INCIDENTAL.split(' ').any(|own| own == word))
    };
    is_zero_time(name, metric) && (ceiling.is_some_and(|ceiling| ceiling > 0.0) || !is_incidental())
}

/// Whether it is a time of zero or less.
pub(crate) fn is_zero_time(name: &str, metric: &Metric) -> bool {
    metric.value.as_f64().is_some_and(|value| value <= 0.0)
        && metric.better.is_none_or(|better| better == Better::Lower)
        && is_time(name, metric.unit.as_deref())
}

pub(crate) fn is_time(name: &str, unit: Option<&str>) -> bool {
    name == "cycles"
        || unit.map_or_else(|| metric_names::direction(name) == Some(Better::Lower), units::is_time)
}

fn is_checksum(name: &str, metric: &Metric, gate: Option<&Gate>) -> bool {
    gate.is_some_and(|gate| gate.policy == Policy::Equal)
        || metric.direction(name) == Some(Better::Equal)
}
