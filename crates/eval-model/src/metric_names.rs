//! What a metric's name says about it, for the metrics that come without a unit.

use crate::{Better, units};

/// The metric that a baseline's `step_time_ms` bounds.
pub const STEP_TIME: &str = "mean_step_time_ms";
/// aorta's time for a whole trial.
pub const WALL_CLOCK: &str = "mean_wall_clock_sec";

const TIMES: [&str; 11] = [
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
const RATES: [&str; 3] = ["throughput", "bandwidth", "speedup"];
const STATISTICS: [&str; 10] =
    ["mean", "avg", "average", "median", "min", "max", "best", "worst", "total", "sum"];

/// What a rate counts, so that `tok_s` is told from `wall_s`.
const COUNTED: &str = "tok toks tokens samples images img imgs ops it iters items req reqs requests queries steps \
                       frames bytes kb mb gb tb kib mib gib";

/// Words that make a name a figure about a time or a rate, and not one itself.
const DERIVED: &str = "count num version ratio fraction pct percent share saved reduction improvement limit timeout \
                       budget stamp timestamp std stdev stddev variance cv error errors failures violations score \
                       delta diff";

/// Times should fall, and rates should rise.
pub fn direction(name: &str) -> Option<Better> {
    aortas_direction(name).or_else(|| of_words(&words(name)))
}

/// The names that aorta knows. Only these give a gate its policy, so that a guess never bounds the
/// wrong side.
pub(crate) fn aortas_direction(name: &str) -> Option<Better> {
    let is_serving_latency = || {
        let rest = name.strip_prefix("median_").or_else(|| name.strip_prefix("p99_"));
        matches!(rest, Some("ttft_ms" | "tpot_ms" | "itl_ms" | "e2el_ms"))
    };
    match name {
        "gflops"
        | "gbps"
        | "tokens_per_sec"
        | "samples_per_sec"
        | "throughput"
        | "output_throughput"
        | "total_token_throughput"
        | "request_throughput" => Some(Better::Higher),
        "latency_ms" | "prefill_latency_ms" | "decode_latency_ms" | STEP_TIME => {
            Some(Better::Lower)
        }
        "checksum" | "output_checksum" | "logits_checksum" => Some(Better::Equal),
        _ => is_serving_latency().then_some(Better::Lower),
    }
}

/// The words of `step_time_p99`, `stepTimeP99` or `tokens/s`, in lower case. A slash is the word
/// `per`.
pub fn words(name: &str) -> Vec<String> {
    let mut spaced = String::with_capacity(name.len() + 4);
    for (before, letter) in std::iter::once(' ').chain(name.chars()).zip(name.chars()) {
        match letter {
            '/' => spaced += " per ",
            _ if before.is_lowercase() && letter.is_uppercase() => spaced.extend([' ', letter]),
            _ => spaced.push(if letter.is_alphanumeric() { letter } else { ' ' }),
        }
    }
    spaced.split_whitespace().map(str::to_lowercase).collect()
}

fn of_words(words: &[String]) -> Option<Better> {
    let words: Vec<&str> =
        words.iter().map(String::as_str).filter(|word| !is_statistic(word)).collect();
    if words.iter().any(|word| is_among(word, DERIVED))
        || matches!(words[..], ["start" | "end", "time"])
    {
        return None;
    }
    let mut parts = words.split(|&word| word == "per");
    let subject = parts.next()?;
    let is_per_time =
        parts.clone().any(|per| per.first().is_some_and(|word| units::is_time_word(word)));
    // In `train/step_time` the slash only groups.
    let is_time = is_time(subject) || (!is_per_time && parts.next_back().is_some_and(is_time));
    let is_rate = words.iter().any(|word| RATES.contains(word) || units::is_rate_word(word))
        || matches!(subject, [.., counted, "s" | "sec" | "second"] if is_among(counted, COUNTED));
    match (is_time, is_rate || is_per_time) {
        _ if words.contains(&"speedup") => Some(Better::Higher),
        (true, false) => Some(Better::Lower),
        (false, true) => Some(Better::Higher),
        _ => None,
    }
}

fn is_time(words: &[&str]) -> bool {
    match words {
        [] | ["s" | "h"] | ["time", "step" | "steps"] => false,
        [first, ..] if TIMES.contains(first) && *first != "runtime" => true,
        [.., counted, "s" | "sec" | "second"] if is_among(counted, COUNTED) => false,
        [.., before, "s" | "h"] => TIMES.contains(before) || ["wall", "clock"].contains(before),
        [.., last] => TIMES.contains(last) || units::is_time_word(last),
    }
}

/// Such as `median`, `p99`, and the `9` of `p99.9`.
fn is_statistic(word: &str) -> bool {
    let digits = word.strip_prefix('p').unwrap_or(word);
    STATISTICS.contains(&word)
        || (!digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit()))
}

fn is_among(word: &str, list: &str) -> bool {
    list.split(' ').any(|known| known == word)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_name_gives_the_direction() {
        let times = "step_time_p99 latency duration_ms ttft p99.9_latency_us mean_tpot_ms time_to_first_token \
                     ms_per_token time_per_output_token stepTime elapsed_s wall_clock_sec npu_us train/step_time \
                     end_to_end_latency cold_start_ms compile_seconds latency_base time_mean runtime";
        let rates = "tok_s tokens/s images_per_second tokens_per_sec_per_gpu decode_throughput TFLOPS bus_bandwidth \
                     latency_speedup fps train/samples_per_sec requests_per_minute";
        let neither = "loss misses ms_ssim runtime_errors time_steps start_time step_time_std latency_ratio \
                       timeout_sec runtime_version img_h seeds latency_at_max_throughput";
        for (names, expected) in
            [(times, Some(Better::Lower)), (rates, Some(Better::Higher)), (neither, None)]
        {
            names.split(' ').for_each(|name| assert_eq!(direction(name), expected, "{name}"));
        }
    }
}
