//! Which of a suite's runs a night must read.

use std::collections::HashSet;

use eval_model::limits::WINDOW_RUNS;
use eval_model::summary::Month;

use crate::index::Listed;
use crate::index::Quality::{self, Measured, Scheduled, Sound};

/// However many other runs follow them, the newest few of each kind are read: the nights that
/// changes are sought in, those that tell the schedule, and the last that shows the baselines and
/// the GPUs.
const NEWEST: [(&[Quality], usize); 4] = [
    (&[Scheduled, Measured], WINDOW_RUNS),
    (&[Scheduled], 11),
    (&[Sound], 1),
    (&[Scheduled, Sound], 1),
];

/// Whether each of `runs`, which are oldest first, is read. The newest `least` always are.
///
/// Every run that is not yet judged is read, with a window before it, and with the rest of its
/// month for the summary.
pub(crate) fn of(runs: &[Listed], least: usize) -> Vec<bool> {
    let judged = runs.iter().position(|run| run.judged.is_none()).unwrap_or(runs.len());
    let month = |run: &Listed| Month::of(run.generated_at);
    let unsummarised: HashSet<_> = runs[judged.saturating_sub(1)..].iter().map(month).collect();
    let start = runs.iter().position(|run| unsummarised.contains(&month(run))).unwrap_or_default();
    let start = start.min(judged.saturating_sub(WINDOW_RUNS)).min(runs.len().saturating_sub(least));
    let mut is_read: Vec<_> = (0..runs.len()).map(|run| run >= start).collect();
    for (kind, count) in NEWEST {
        let is_of_kind = |&run: &usize| {
            runs[run].judged.as_ref().is_some_and(|own| kind.iter().all(|it| own.contains(it)))
        };
        (0..judged).rev().filter(is_of_kind).take(count).for_each(|run| is_read[run] = true);
    }
    is_read
}

#[cfg(test)]
mod tests {
    use eval_model::Timestamp;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const KINDS: [&[Quality]; 4] =
        [&[Scheduled, Measured, Sound], &[Scheduled], &[Measured, Sound], &[]];

    /// A run a day, in stretches of one kind, and then those that are not judged.
    fn runs(stretches: &[(usize, usize)], unjudged: usize) -> Vec<Listed> {
        let judged =
            stretches.iter().flat_map(|&(kind, count)| vec![Some(KINDS[kind].to_vec()); count]);
        let run = |(judged, day): (_, i64)| Listed {
            file: String::new(),
            blob: String::new(),
            generated_at: Timestamp::from_second(day * 86_400).unwrap(),
            ordered_at: None,
            run_id: None,
            commit: None,
            judged,
        };
        judged.chain(vec![None; unjudged]).zip(0..).map(run).collect()
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(19), cases: 64, failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn it_is_bounded_and_holds_every_new_run_and_the_last_of_each_kind(
            stretches in prop::collection::vec((0..4usize, 1..500usize), 0..6), unjudged in 0..300usize,
        ) {
            let runs = runs(&stretches, unjudged);
            let is_read = of(&runs, 0);
            prop_assert!(is_read.iter().filter(|&&it| it).count() <= 2 * WINDOW_RUNS + 13 + unjudged);
            prop_assert!(is_read.iter().rev().take(unjudged + WINDOW_RUNS).all(|&it| it));
            for quality in [Scheduled, Sound] {
                let has_it = |run: &Listed| run.judged.iter().flatten().any(|it| *it == quality);
                prop_assert!(runs.iter().rposition(has_it).is_none_or(|last| is_read[last]));
            }
        }
    }
}
