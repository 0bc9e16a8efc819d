//! What a unit measures: its direction, and its size beside units of the same kind.

use crate::Better;

/// Times, bytes and cycles should fall, and rates should rise.
pub fn direction(unit: &str) -> Option<Better> {
    let unit = Unit::parse(unit);
    match (unit.of.kind.as_str(), unit.per.as_ref().map(|per| per.kind.as_str())) {
        (TIME, Some(TIME)) => None,
        (_, Some(TIME)) | ("x", None) => Some(Better::Higher),
        (CYCLES | TIME, _) => Some(Better::Lower),
        (_, Some(CYCLES)) => Some(Better::Higher),
        (BYTES, _) => Some(Better::Lower),
        _ => None,
    }
}

/// What a value in `from` is multiplied by to be in `to`, unless they measure different things.
///
/// A value without a unit is taken to be in the other's: a harness may start to name its unit.
pub fn factor(from: Option<&str>, to: Option<&str>) -> Option<f64> {
    match (from, to) {
        (Some(from), Some(to)) if from != to => {
            let (from, to) = (Unit::parse(from), Unit::parse(to));
            (from.kinds() == to.kinds()).then(|| from.size() / to.size())
        }
        _ => Some(1.0),
    }
}

const TIME: &str = "time";
const BYTES: &str = "bytes";
const CYCLES: &str = "cycles";

struct Unit {
    of: Quantity,
    per: Option<Quantity>,
}

struct Quantity {
    kind: String,
    size: f64,
}

impl Unit {
    fn parse(text: &str) -> Self {
        let text = text.trim();
        let lower = text.to_ascii_lowercase();
        let implied_rate = match lower.as_str() {
            "hz" | "khz" | "mhz" | "ghz" | "fps" | "qps" | "rps" | "tops" | "gops" => Some(text),
            _ if lower.ends_with("flops") || lower.ends_with("bps") => Some(text.trim_end_matches(['s', 'S'])),
            _ => None,
        };
        let split = ["/", " per ", "_per_"].iter().find_map(|word| text.split_once(word));
        match split.or(implied_rate.map(|of| (of, "s"))) {
            Some((of, per)) => Self { of: Quantity::parse(of), per: Some(Quantity::parse(per)) },
            None => Self { of: Quantity::parse(text), per: None },
        }
    }

    fn kinds(&self) -> (&str, Option<&str>) {
        (&self.of.kind, self.per.as_ref().map(|per| per.kind.as_str()))
    }

    fn size(&self) -> f64 {
        self.of.size / self.per.as_ref().map_or(1.0, |per| per.size)
    }
}

impl Quantity {
    fn parse(text: &str) -> Self {
        let text = text.trim();
        let lower = text.to_lowercase();
        let (kind, size) = nanoseconds(&lower)
            .map(|size| (TIME, size))
            .or_else(|| scaled(text, &lower))
            .unwrap_or((lower.as_str(), 1.0));
        Self { kind: kind.to_owned(), size }
    }
}

fn nanoseconds(unit: &str) -> Option<f64> {
    Some(match unit {
        "ps" => 1e-3,
        "ns" | "nsec" | "nanosecond" | "nanoseconds" => 1.0,
        "us" | "µs" | "μs" | "usec" | "microsecond" | "microseconds" => 1e3,
        "ms" | "msec" | "millisecond" | "milliseconds" => 1e6,
        "s" | "sec" | "secs" | "second" | "seconds" => 1e9,
        "min" | "minute" | "minutes" => 60e9,
        "h" | "hour" | "hours" => 3600e9,
        _ => return None,
    })
}

/// A count that may carry a decimal or binary prefix.
fn scaled(text: &str, lower: &str) -> Option<(&'static str, f64)> {
    // `Gb` is bits and `GB` is bytes; an all-lowercase `gb` is taken for bytes.
    let data = if text != lower && text.trim_end_matches('p').ends_with('b') { "bits" } else { BYTES };
    let bases = [
        ("bytes", BYTES),
        ("byte", BYTES),
        ("b", data),
        ("bp", data),
        ("bit", "bits"),
        ("bits", "bits"),
        ("cycles", CYCLES),
        ("cycle", CYCLES),
        ("flop", "flop"),
        ("flops", "flop"),
        ("op", "op"),
        ("ops", "op"),
        ("hz", "hz"),
    ];
    let prefixes = [
        ("", 1.0),
        ("k", 1e3),
        ("m", 1e6),
        ("g", 1e9),
        ("t", 1e12),
        ("p", 1e15),
        ("ki", 1024.0),
        ("mi", 1024f64.powi(2)),
        ("gi", 1024f64.powi(3)),
        ("ti", 1024f64.powi(4)),
    ];
    bases.into_iter().find_map(|(base, kind)| {
        let prefix = lower.strip_suffix(base)?;
        prefixes.iter().find(|(known, _)| *known == prefix).map(|&(_, size)| (kind, size))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_unit_gives_the_direction() {
        for unit in ["ns", "µs", "MiB", "bytes", "cycles", "cycles/1k-ops", "ms/token", "ns/iter", "cycles/byte"] {
            assert_eq!(direction(unit), Some(Better::Lower), "{unit}");
        }
        for unit in ["ops/s", "GB/s", "GFLOPS", "tok/sec", "items_per_second", "Gbps", "x", "bytes/cycle"] {
            assert_eq!(direction(unit), Some(Better::Higher), "{unit}");
        }
        for unit in ["", "%", "count", "ulp", "ops"] {
            assert_eq!(direction(unit), None, "{unit}");
        }
    }

    #[test]
    fn only_like_units_convert() {
        let factor = |from, to| factor(Some(from), Some(to));
        assert_eq!(factor("us", "ns"), Some(1000.0));
        assert_eq!(factor("MiB", "KiB"), Some(1024.0));
        assert_eq!(factor("TFLOPS", "GFLOP/s"), Some(1000.0));
        assert_eq!(factor("ms", "GB/s"), None);
        assert_eq!(factor("Gb/s", "GB/s"), None);
        assert_eq!(factor("tokens/s", "images/s"), None);
    }
}
