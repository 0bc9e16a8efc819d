//! What a unit measures: its direction, and its size beside units of the same kind.

use crate::Better;

/// Times, bytes and cycles should fall, and rates should rise.
pub fn direction(unit: &str) -> Option<Better> {
    let unit = Unit::parse(unit);
    match unit.of.kind {
        // Molecular dynamics counts simulated time a day.
        TIME if unit.per.iter().any(|per| per.kind == TIME && per.size == DAY) => {
            Some(Better::Higher)
        }
        TIME if unit.is_per(TIME) => None,
        _ if unit.is_per(TIME) => Some(Better::Higher),
        SPEEDUP if unit.per.is_empty() => Some(Better::Higher),
        CYCLES | TIME => Some(Better::Lower),
        _ if unit.is_per(CYCLES) => Some(Better::Higher),
        BYTES => Some(Better::Lower),
        _ => None,
    }
}

/// Whether it measures how long something took, as `ms` and `ns/op` do.
pub fn is_time(unit: &str) -> bool {
    let unit = Unit::parse(unit);
    unit.of.kind == TIME && !unit.is_per(TIME)
}

/// What a value in `from` is multiplied by to be in `to`, unless they measure different things.
///
/// A value without a unit is taken to be in the other's: a harness may start to name its unit.
pub fn factor(from: Option<&str>, to: Option<&str>) -> Option<f64> {
    match (from, to) {
        (Some(from), Some(to)) if from != to => {
            let (from, to) = (Unit::parse(from), Unit::parse(to));
            from.kinds().eq(to.kinds()).then(|| from.size() / to.size())
        }
        _ => Some(1.0),
    }
}

/// Whether a word in lower case is a unit of time.
pub(crate) fn is_time_word(word: &str) -> bool {
    nanoseconds(word).is_some()
}

/// Whether a word in lower case is a unit that holds its own "per second".
pub(crate) fn is_rate_word(word: &str) -> bool {
    let rates = ["hz", "khz", "mhz", "ghz", "fps", "qps", "rps", "tps", "iops", "tops", "gops"];
    rates.contains(&word) || word.ends_with("flops") || word.ends_with("bps")
}

pub(crate) fn is_under_a_second(word: &str) -> bool {
    nanoseconds(word).is_some_and(|size| size < SECOND)
}

/// What a word and a unit of time mean with no "per" between them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Pair {
    /// `rows_sec`.
    Rate,
    /// `compile_sec`, and any pair whose second word is no unit of time.
    Time,
    /// `widgets_sec`.
    Unclear,
}

/// Reads two words in lower case.
pub(crate) fn pair(word: &str, unit: &str) -> Pair {
    let is_counted = is_counted(word);
    let is_second = is_among(unit, "s sec second");
    let is_amount = word.len() > 1
        && scaled(word, word).is_some_and(|(kind, _)| kind != "op" || word.ends_with('s'));
    let is_plural = word.len() > 3
        && word.strip_suffix('s').is_some_and(|stem| !stem.ends_with(['s', 'u', 'i', 'a']));
    match () {
        () if is_counted && is_under_a_second(unit) => Pair::Unclear,
        // Nobody says "per seconds", and a `gb_hour` is a product.
        () if !is_second && (is_amount || !is_among(unit, "minute hr hour")) => Pair::Time,
        () if is_counted || is_amount => Pair::Rate,
        () if is_plural || is_among(word, "token sample image example row item") => Pair::Unclear,
        () => Pair::Time,
    }
}

pub(crate) fn is_counted(word: &str) -> bool {
    is_among(word, COUNTED)
}

pub(crate) fn is_among(word: &str, list: &str) -> bool {
    list.split(' ').any(|known| known == word)
}

/// Whether words in lower case name a time, as `step time p99` does and `time steps` does not.
fn names_a_time(words: &[&str]) -> bool {
    words.iter().any(|word| TIMES.contains(word))
        && words.last().is_some_and(|&last| last != "step" && pair(last, "s") == Pair::Time)
}

/// The names of times.
pub(crate) const TIMES: [&str; 11] = [
    "time",
    "latency",
    "duration",
    "elapsed",
    "runtime",
    "walltime",
    "wallclock",
    "ttft",
    "tpot",
    "itl",
    "e2el",
];

/// What a rate counts, so that `tok_s` is told from `wall_s`.
const COUNTED: &str = "tok toks tokens samples images img imgs ops it iters iterations items req reqs requests queries \
                       steps frames examples rows batches records events msg msgs messages elements words chars \
                       lines docs sequences seqs pixels packets calls transactions txns updates";

const TIME: &str = "time";
const BYTES: &str = "bytes";
const CYCLES: &str = "cycles";
const SPEEDUP: &str = "speedup";
const OTHER: &str = "";

const SECOND: f64 = 1e9;
const DAY: f64 = 86_400.0 * SECOND;

/// `GB/s/GPU` is bytes, per time and per `gpu`.
struct Unit {
    of: Quantity,
    per: Vec<Quantity>,
}

struct Quantity {
    kind: &'static str,
    size: f64,
    /// The words that give no kind, such as `median` or `tokens`. Two units are alike only if
    /// these agree.
    others: String,
}

impl Unit {
    fn parse(text: &str) -> Self {
        let text = text.replace(" (s)", " s").replace("(s)", "s");
        let spelt_out = without_exponents(&text).replace('/', " per ");
        let words: Vec<_> =
            spelt_out.split(|c: char| c.is_whitespace() || "_-,()[]".contains(c)).collect();
        let mut parts: Vec<Vec<_>> = words
            .split(|word| word.eq_ignore_ascii_case("per"))
            .map(|part| part.iter().copied().filter(|word| !word.is_empty()).collect())
            .collect();
        let mut subject = parts.remove(0);
        let lower: Vec<_> = subject.iter().map(|word| word.to_lowercase()).collect();
        let lower: Vec<_> = lower.iter().map(String::as_str).collect();
        let pair = match lower[..] {
            [.., word, unit] => match pair(word, unit) {
                // `GB-s` is a product, and `GB s` may be one.
                Pair::Rate if !is_counted(word) && text.contains('-') => Pair::Time,
                Pair::Rate if !is_counted(word) && !text.contains('_') => Pair::Unclear,
                pair => pair,
            },
            _ => Pair::Time,
        };
        let measures_time =
            |part: &Vec<&str>| [TIME, CYCLES].contains(&Quantity::parse(part, 1).kind);
        if pair == Pair::Rate {
            parts.insert(0, subject.split_off(subject.len() - 1));
        } else if names_a_time(&lower) && parts.first().is_some_and(measures_time) {
            // `Time/ms` is a quantity and its unit, as on a chart's axis.
            subject.extend(parts.remove(0));
        }
        // Only its first word can be what a rate is counted by: `I/O ms` is no rate.
        let per = parts.iter().map(|part| Quantity::parse(part, 1)).collect();
        let candidates = if pair == Pair::Unclear { 0 } else { subject.len() };
        let mut unit = Self { of: Quantity::parse(&subject, candidates), per };
        let is_rate =
            unit.of.kind != TIME && subject.iter().any(|word| is_rate_word(&word.to_lowercase()));
        if is_rate && !unit.is_per(TIME) && !unit.is_per(CYCLES) {
            unit.per.insert(0, Quantity { kind: TIME, size: SECOND, others: String::new() });
        }
        unit
    }

    fn is_per(&self, kind: &str) -> bool {
        self.per.iter().any(|per| per.kind == kind)
    }

    fn kinds(&self) -> impl Iterator<Item = (&str, &str)> {
        std::iter::once(&self.of)
            .chain(&self.per)
            .map(|quantity| (quantity.kind, quantity.others.as_str()))
    }

    fn size(&self) -> f64 {
        self.of.size / self.per.iter().map(|per| per.size).product::<f64>()
    }
}

/// `GB s^-1` as `GB /s`.
fn without_exponents(text: &str) -> String {
    let plain = |word: &str| {
        let base = ["^-1", "^{-1}", "^(-1)", "^−1", "⁻¹"]
            .iter()
            .find_map(|power| word.strip_suffix(power))
            .or_else(|| word.strip_suffix("-1").filter(|base| is_time_word(base)));
        base.map_or_else(|| word.to_owned(), |base| format!("/{base}"))
    };
    let text = text.replace("**", "^").replace(".s", " s");
    text.split([' ', '_', '·', '⋅', '*']).map(plain).collect::<Vec<_>>().join(" ")
}

impl Quantity {
    /// Takes its kind from the last known word among the first `candidates`.
    fn parse(words: &[&str], candidates: usize) -> Self {
        let known = |(at, word): (usize, &&str)| match word.to_lowercase().as_str() {
            // Beside another word, `min` is the minimum, and `x` may multiply or mean "slower".
            "min" | "x" if candidates > 1 => None,
            "x" | "×" | "speedup" | "faster" => Some((at, (SPEEDUP, 1.0))),
            lower => Some((
                at,
                nanoseconds(lower).map(|size| (TIME, size)).or_else(|| scaled(word, lower))?,
            )),
        };
        let found = words.iter().enumerate().take(candidates).rev().find_map(known);
        let (at, (kind, size)) = found.unwrap_or((words.len(), (OTHER, 1.0)));
        let others = words.iter().enumerate().filter(|&(position, _)| position != at);
        Self { kind, size, others: others.map(|(_, word)| word.to_lowercase() + " ").collect() }
    }
}

fn nanoseconds(unit: &str) -> Option<f64> {
    let singular = unit.strip_suffix('s').filter(|rest| rest.len() > 2).unwrap_or(unit);
    Some(match singular {
        _ if unit == "nanos" => 1.0,
        _ if unit == "micros" => 1e3,
        _ if unit == "millis" => 1e6,
        "ps" | "picosecond" => 1e-3,
        "ns" | "nsec" | "nanosec" | "nanosecond" => 1.0,
        "us" | "µs" | "μs" | "usec" | "µsec" | "μsec" | "microsec" | "microsecond" => 1e3,
        "ms" | "msec" | "millisec" | "millisecond" => 1e6,
        "s" | "sec" | "second" => SECOND,
        "min" | "minute" => 60.0 * SECOND,
        "h" | "hr" | "hrs" | "hour" => 3600.0 * SECOND,
        "day" => DAY,
        _ => return None,
    })
}

/// A count that may carry a decimal or binary prefix.
fn scaled(text: &str, lower: &str) -> Option<(&'static str, f64)> {
    // `Gb` is bits and `GB` is bytes; an all-lowercase `gb` is taken for bytes.
    let data =
        if text != lower && text.trim_end_matches("ps").ends_with('b') { "bits" } else { BYTES };
    let bases = [
        ("bytes", BYTES),
        ("byte", BYTES),
        ("b", data),
        ("bps", data),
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
        ("kilo", 1e3),
        ("mega", 1e6),
        ("giga", 1e9),
        ("tera", 1e12),
        ("ki", 1024.0),
        ("mi", 1024f64.powi(2)),
        ("gi", 1024f64.powi(3)),
        ("kibi", 1024.0),
        ("mebi", 1024f64.powi(2)),
        ("gibi", 1024f64.powi(3)),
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
        for unit in [
            "ns",
            "µs",
            "MiB",
            "bytes",
            "cycles",
            "cycles/1k-ops",
            "ms/token",
            "ns/iter",
            "cycles/byte",
        ] {
            assert_eq!(direction(unit), Some(Better::Lower), "{unit}");
        }
        for unit in
            ["ops/s", "GB/s", "GFLOPS", "tok/sec", "items_per_second", "Gbps", "x", "bytes/cycle"]
        {
            assert_eq!(direction(unit), Some(Better::Higher), "{unit}");
        }
        for unit in ["", "%", "count", "ulp", "ops"] {
            assert_eq!(direction(unit), None, "{unit}");
        }
    }

    #[test]
    fn a_unit_may_be_qualified_or_spelt_out() {
        let falling = "median ms;ms (p99);min us;nanoseconds;Milliseconds per token;ns/op;s/it;time (s);peak MiB;\
                       megabytes;ms/token/GPU;msecs;second(s)";
        let rising = "GB/s/GPU;tokens/GPU/s;tokens per second;Tokens-Per-Second;ops/sec;iter/sec;TFLOPS/GPU;\
                      GB/s (bus);min tokens/s;requests/min;GFLOPS (fp16);ns/day;x faster;gigabytes per second";
        let neither = "ms/s;token(s);x slower;I/O ms;% of peak";
        for (units, expected) in
            [(falling, Some(Better::Lower)), (rising, Some(Better::Higher)), (neither, None)]
        {
            units.split(';').for_each(|unit| assert_eq!(direction(unit), expected, "{unit}"));
        }
    }

    #[test]
    fn a_rate_may_lack_its_slash_and_a_time_may_have_one() {
        let falling = "Time/ms;Latency/us;step time / s;Latency p99/ms;Time/cycles;ms op^-1;cpu_s;GPU seconds;GB-s";
        let rising =
            "tok_s;GB_s;rows sec;GB s^-1;GB·s⁻¹;GB.s-1;s**-1;tok_s/GPU;t/s;time steps/s;ns day^-1";
        for (units, expected) in [
            (falling, Some(Better::Lower)),
            (rising, Some(Better::Higher)),
            ("widgets_s;ops_ms;GB·s", None),
        ] {
            units.split(';').for_each(|unit| assert_eq!(direction(unit), expected, "{unit}"));
        }
        assert_eq!(factor(Some("GB_s"), Some("MB s^-1")), Some(1000.0));
        assert_eq!(factor(Some("Time/ms"), Some("Time/us")), Some(1000.0));
    }

    #[test]
    fn only_like_units_convert() {
        let factor = |from, to| factor(Some(from), Some(to));
        assert_eq!(factor("us", "ns"), Some(1000.0));
        assert_eq!(factor("MiB", "KiB"), Some(1024.0));
        assert_eq!(factor("TFLOPS", "GFLOP/s"), Some(1000.0));
        assert_eq!(factor("GB/s/GPU", "MB/s per GPU"), Some(1000.0));
        assert_eq!(factor("median ms", "median microseconds"), Some(1000.0));
        assert_eq!(factor("Gbps", "Mbit/s"), Some(1000.0));
        assert_eq!(factor("GB/s/GPU", "GB/s"), None);
        assert_eq!(factor("p50 ms", "p99 ms"), None);
        assert_eq!(factor("ms", "GB/s"), None);
        assert_eq!(factor("Gb/s", "GB/s"), None);
        assert_eq!(factor("tokens/s", "images/s"), None);
    }
}
