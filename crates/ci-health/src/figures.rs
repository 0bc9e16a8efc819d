//! Rates, percentiles and tallies.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use eval_model::Timestamp;
use eval_model::ci_health::{Flaky, MergeTime, Outcome, PassRate, Run, Tally};

use crate::api::PullRequest;
use crate::time::{days_before, seconds_between};

/// Runs that neither passed nor failed count neither way.
pub(crate) fn pass_rate(runs: &[Run]) -> PassRate {
    let passed = runs.iter().filter(|run| passed(run)).count();
    let failed = runs.iter().filter(|run| failed(run)).count();
    PassRate { passed, failed, rate: rate(passed, passed + failed) }
}

/// A commit is flaky if it passed on a later attempt, or both passed and failed.
pub(crate) fn flaky<'a>(runs: impl Iterator<Item = &'a Run>) -> Flaky {
    let mut by_commit: HashMap<&str, Vec<&Run>> = HashMap::new();
    for run in runs.filter(|run| run.outcome.is_some()) {
        by_commit.entry(&run.head_sha).or_default().push(run);
    }
    let is_flaky = |runs: &&Vec<&Run>| {
        let also_failed = runs.iter().any(|run| failed(run));
        runs.iter().any(|run| passed(run) && (run.attempt > 1 || also_failed))
    };
    let (commits, flaky) = (by_commit.len(), by_commit.values().filter(is_flaky).count());
    Flaky { commits, flaky, rate: rate(flaky, commits) }
}

pub(crate) fn merge_time(
    closed: &[PullRequest],
    open: &[PullRequest],
    since: Timestamp,
    now: Timestamp,
) -> MergeTime {
    let merged = closed
        .iter()
        .filter_map(|pull| Some((pull.created_at, pull.merged_at.filter(|at| *at >= since)?)));
    let hours: Vec<f64> =
        merged.map(|(opened, merged)| seconds_between(opened, merged) / 3600.0).collect();
    let month_ago = days_before(now, 30);
    MergeTime {
        merged: hours.len(),
        hours_median: percentile(&hours, 50),
        hours_p90: percentile(&hours, 90),
        open: open.len(),
        open_drafts: open.iter().filter(|pull| pull.draft == Some(true)).count(),
        open_over_30_days: open.iter().filter(|pull| pull.created_at < month_ago).count(),
        error: None,
    }
}

/// Summed by name, most failures first.
pub(crate) fn tallies(parts: impl Iterator<Item = Tally>) -> Vec<Tally> {
    let mut sums: BTreeMap<String, Tally> = BTreeMap::new();
    for Tally { name, passed, failed } in parts {
        let sum = sums.entry(name.clone()).or_insert(Tally { name, passed: 0, failed: 0 });
        (sum.passed, sum.failed) = (sum.passed + passed, sum.failed + failed);
    }
    let mut sums: Vec<Tally> = sums.into_values().collect();
    sums.sort_by_key(|sum| Reverse(sum.failed));
    sums
}

/// By nearest rank, to one decimal.
pub(crate) fn percentile(values: &[f64], percent: usize) -> Option<f64> {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    let rank = (percent * sorted.len()).div_ceil(100);
    sorted.get(rank.checked_sub(1)?).map(|value| rounded(*value, 1))
}

pub(crate) fn rounded(value: f64, decimals: i32) -> f64 {
    (value * 10f64.powi(decimals)).round() / 10f64.powi(decimals)
}

pub(crate) fn passed(run: &Run) -> bool {
    run.outcome == Some(Outcome::Passed)
}

pub(crate) fn failed(run: &Run) -> bool {
    run.outcome.is_some_and(Outcome::is_failure)
}

fn rate(part: usize, whole: usize) -> Option<f64> {
    (whole > 0).then(|| rounded(part as f64 / whole as f64, 3))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_percentile_is_one_of_the_values() {
        let values = [10.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 9.0, 1.0];
        assert_eq!([percentile(&values, 50), percentile(&values, 90)], [Some(5.0), Some(9.0)]);
        assert_eq!([percentile(&[1.26], 50), percentile(&[], 50)], [Some(1.3), None]);
    }
}
