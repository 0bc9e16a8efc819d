//! What a metric's name says about it, for the metrics that come without a unit.

use std::cell::RefCell;
use std::collections::HashMap;

use crate::Better;
use crate::units::{self, Pair, TIMES, is_among};

/// The metric that a baseline's `step_time_ms` bounds.
pub const STEP_TIME: &str = "mean_step_time_ms";
/// aorta's time for a whole trial.
pub const WALL_CLOCK: &str = "mean_wall_clock_sec";

const RATES: [&str; 4] = ["throughput", "goodput", "bandwidth", "speedup"];
const STATISTICS: [&str; 10] =
    ["mean", "avg", "average", "median", "min", "max", "best", "worst", "total", "sum"];

/// Words that say where or how something was measured. Any other word after a time may change what
/// is meant, as in `real_time_factor`.
const QUALIFIERS: &str = "gpu cpu npu host device cuda hip rocm triton torch kernel rank node worker thread threads \
                          stream layer batch size bs seq len tp pp dp forward backward fwd bwd train training eval \
                          val test inference prefill decode read write cold warm warmup eager compiled graph fused \
                          unfused sync async base baseline ref reference small medium large half float double \
                          first last overall geomean gmean percentile quantile tail peak";

/// After one of these, a plural may be what was worked on, as in `load_weights_sec`.
const TASKS: &str = "load save build compile init setup run";

/// Words that make a name a figure about a time or a rate, and not one itself.
const DERIVED: &str = "count num version ratio fraction pct percent share saved reduction improvement limit timeout \
                       budget stamp timestamp std stdev stddev variance cv error errors failures violations score \
                       delta diff";

/// Times should fall, and rates should rise.
pub fn direction(name: &str) -> Option<Better> {
    const MOST_KEPT: usize = 1024;
    thread_local! {
        // Thousands of cells share a few names, and reading one takes microseconds.
        static KNOWN: RefCell<HashMap<String, Option<Better>>> = RefCell::default();
    }
    KNOWN.with_borrow_mut(|known| {
        if let Some(&direction) = known.get(name) {
            return direction;
        }
        let direction = aortas_direction(name).or_else(|| of_words(&words(name)));
        if known.len() < MOST_KEPT {
            known.insert(name.to_owned(), direction);
        }
        direction
    })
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
        || matches!(unqualified(&words), ["start" | "end", "time"])
    {
        return None;
    }
    let mut parts = words.split(|&word| word == "per");
    let subject = parts.next()?;
    let is_per_time = parts.clone().any(|per| match per {
        ["gpu" | "cpu" | "core" | "node" | "device", unit] => {
            subject.last().is_some_and(|counted| units::pair(counted, unit) == Pair::Rate)
        }
        _ => per.first().is_some_and(|word| units::is_time_word(word)),
    });
    // In `train/step_time` the slash only groups.
    let is_time = is_time(subject) || (!is_per_time && parts.next_back().is_some_and(is_time));
    let is_rate = words.iter().any(|word| RATES.contains(word) || units::is_rate_word(word))
        || [subject, &words].into_iter().any(|words| ending(words) == Pair::Rate);
    match (is_time, is_rate || is_per_time) {
        _ if words.contains(&"speedup") => Some(Better::Higher),
        (true, false) => Some(Better::Lower),
        (false, true) => Some(Better::Higher),
        _ => None,
    }
}

fn is_time(words: &[&str]) -> bool {
    let is_time_and_unit = |pair: &[&str]| TIMES.contains(&pair[0]) && units::is_time_word(pair[1]);
    match unqualified(words) {
        [] | ["s" | "h"] | ["time", "step" | "steps"] => false,
        [first, ..] if TIMES.contains(first) && *first != "runtime" => true,
        [.., "at" | "under" | "within", last] if TIMES.contains(last) => false,
        _ if ending(words) == Pair::Rate => false,
        _ if words.windows(2).any(is_time_and_unit) => true,
        _ if ending(words) == Pair::Unclear => false,
        [.., before, "s" | "h"] => ["wall", "clock"].contains(before),
        [.., last] => TIMES.contains(last) || units::is_time_word(last),
    }
}

/// How the last two words read, if the last is a unit of time.
fn ending(words: &[&str]) -> Pair {
    let [front @ .., word, unit] = unqualified(words) else { return Pair::Time };
    let is_a_task = front.iter().any(|word| is_among(word, TASKS));
    match units::pair(word, unit) {
        Pair::Rate if is_a_task && *unit != "s" && units::is_counted(word) => Pair::Unclear,
        // `ops_ms` may be a rate, but hardly `decode_tokens_ms`.
        Pair::Unclear if units::is_under_a_second(unit) && !front.is_empty() => Pair::Time,
        Pair::Unclear if is_a_task => Pair::Time,
        pair => pair,
    }
}

/// Without the words at the end such as `gpu`, `rank0` and `fp16`.
fn unqualified<'a>(words: &'a [&'a str]) -> &'a [&'a str] {
    let qualifies = |word: &str| {
        is_among(word, QUALIFIERS)
            || is_statistic(word)
            || (word.contains(|c: char| c.is_ascii_digit()) && !TIMES.contains(&word))
    };
    &words[..words.iter().rposition(|word| !qualifies(word)).map_or(0, |last| last + 1)]
}

/// Such as `median`, `p99`, and the `9` of `p99.9`.
fn is_statistic(word: &str) -> bool {
    let digits = word.strip_prefix('p').unwrap_or(word);
    STATISTICS.contains(&word)
        || (!digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_qualifier_keeps_a_direction_and_a_count_a_second_is_no_time() {
        let times = "step_time_ms_rank0 kernel_latency_fp16 decode_latency_bs8 forward_time_gpu step_time_geomean \
                     step_time_99th_percentile step_time_ms_resnet decode_ms_rank_0 mean_e2el_bs8 train_sec step_sec \
                     forward_pass_sec cublas_sec load_weights_sec tests_seconds kernels_ms train/forward_sec \
                     gb_hour latency_under_load prefill_at_512_ms";
        let rates = "examples_sec rows_sec batches_sec tflop_sec gbit_s rows_sec_rank0 requests_minute \
                     tokens_per_gpu_second train/rows_sec load_gb_sec";
        let neither = "widgets_sec token_sec ops_ms real_time_factor low_latency_mode start_time_rank0 \
                       step_time_std_rank0 accuracy_at_latency_bs8 loss_fp16 load_batches_sec";
        for (names, expected) in
            [(times, Some(Better::Lower)), (rates, Some(Better::Higher)), (neither, None)]
        {
            names.split(' ').for_each(|name| assert_eq!(direction(name), expected, "{name}"));
        }
    }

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
