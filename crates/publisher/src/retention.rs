//! Which runs stay on the branch. Only what is recognised as one of the suite's runs is ever
//! pruned.

use std::collections::HashSet;

use eval_model::Timestamp;
use eval_model::suite::Retention;
use git2::{Repository, Tree};

use crate::index::Index;
use crate::{Result, objects};

const DAY: i64 = 86_400;

/// Paths to remove.
#[derive(Default)]
pub(crate) struct Outgrown {
    pub(crate) records: Vec<String>,
    pub(crate) folders: Vec<String>,
}

/// Takes the runs that the suite has outgrown out of `index`, and says what must leave `tree`.
pub(crate) fn prune(
    index: &mut Index,
    repository: &Repository,
    tree: &Tree,
    retention: Retention,
    now: Timestamp,
) -> Result<Outgrown> {
    let times: Vec<_> = index.runs.iter().rev().map(|run| run.generated_at).collect();
    let mut stays = stays(&times, retention, now);
    let kept = format!("files/{}", index.suite);
    let folders = objects::folder(repository, tree, &kept)?;
    let (mut outgrown, mut seen) = (Outgrown::default(), HashSet::new());
    for (age, (run, &stays)) in index.runs.iter().rev().zip(&stays).enumerate() {
        if !stays {
            outgrown.records.push(index.path(&run.file));
        }
        // Where two records share an id, the newer one decides about their folder.
        let Some(id) = run.run_id.as_ref().filter(|id| seen.insert(*id)) else { continue };
        let has_folder = folders.as_ref().is_some_and(|folders| folders.get_name(id).is_some());
        if has_folder && (!stays || age >= retention.files) {
            outgrown.folders.push(format!("{kept}/{id}"));
        }
    }
    index.runs.retain(|_| stays.pop() == Some(true));
    Ok(outgrown)
}

/// Whether each run stays, given their times from the newest back.
pub(crate) fn stays(newest_first: &[Timestamp], retention: Retention, now: Timestamp) -> Vec<bool> {
    let mut weeks = HashSet::new();
    let mut room = retention.runs.unwrap_or(usize::MAX).max(1);
    let stays = |time: &Timestamp| {
        let age = now.as_second() - time.as_second();
        let is_thinned =
            retention.weekly_after_days.is_some_and(|days| age >= i64::from(days) * DAY);
        // ISO weeks start on Monday, and day 0 was a Thursday.
        let week = (time.as_second() + 3 * DAY).div_euclid(7 * DAY);
        let stays = room > 0 && (!is_thinned || weeks.insert(week));
        room -= usize::from(stays);
        stays
    };
    newest_first.iter().map(stays).collect()
}

#[cfg(test)]
mod tests {
    use std::cmp::Reverse;

    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn noon(date: &str) -> Timestamp {
        format!("{date}T12:00:00Z").parse().unwrap()
    }

    #[test]
    fn old_runs_thin_to_the_newest_of_each_iso_week() {
        // Monday 29 December 2025 and Sunday 4 January 2026 are both in week 1.
        let dates = [
            "2026-05-02",
            "2026-05-01",
            "2026-01-05",
            "2026-01-04",
            "2025-12-29",
            "2025-12-28",
            "2025-12-01",
        ];
        let retention =
            Retention { runs: Some(5), weekly_after_days: Some(90), ..Retention::default() };
        assert_eq!(
            stays(&dates.map(noon), retention, noon("2026-05-03")),
            [true, true, true, true, false, true, false]
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn pruning_keeps_the_newest_run_and_is_done_in_one_step(
            mut days in prop::collection::vec(0..400i64, 1..60), runs in 1..40usize, weekly_after_days in prop::option::of(0..200u32),
        ) {
            days.sort_by_key(|&day| Reverse(day));
            let times: Vec<_> = days.iter().map(|day| Timestamp::from_second(day * DAY).unwrap()).collect();
            let (retention, now) = (Retention { runs: Some(runs), files: 1, weekly_after_days }, Timestamp::from_second(400 * DAY).unwrap());
            let kept: Vec<_> = times.iter().zip(stays(&times, retention, now)).filter(|(_, stays)| *stays).map(|(time, _)| *time).collect();
            prop_assert!(kept[0] == times[0] && kept.len() <= runs);
            prop_assert!(!stays(&kept, retention, now).contains(&false));
        }
    }
}
