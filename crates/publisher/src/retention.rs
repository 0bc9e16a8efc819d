//! Which runs stay on the branch. Only what is recognised as one of the suite's runs is ever
//! pruned.

use std::cmp::Reverse;
use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};

use eval_model::order::Place;
use eval_model::suite::Retention;
use eval_model::{Timestamp, names};
use git2::{Oid, Repository, Tree, TreeEntry};
use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::{Result, objects};

const DAY: i64 = 86_400;

/// What retention needs of a stored record. Its rows are passed over, which is far quicker than
/// reading them.
#[derive(Deserialize)]
struct Header {
    schema_version: u64,
    generated_at: Timestamp,
    #[serde(rename = "entries")]
    _entries: Vec<IgnoredAny>,
    #[serde(default)]
    owlet: Additions,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Additions {
    format: u64,
    suite: Option<String>,
    run_id: Option<String>,
    ordered_at: Option<Timestamp>,
}

impl Header {
    fn place(&self) -> Place {
        Place::new(self.generated_at, self.owlet.ordered_at)
    }

    /// None for anything but a record of this suite, in a version that we know.
    fn of(content: &[u8], suite: &str) -> Option<Self> {
        let text = decode::text::decode(content.to_vec()).ok()?;
        let header: Self = decode::json::from_str(&text).ok()?;
        let is_known = header.schema_version == 1 && header.owlet.format <= 1;
        (is_known && header.owlet.suite.as_deref().is_none_or(|own| own == suite)).then_some(header)
    }
}

/// The folder of a suite's records.
pub(crate) fn results_dir(suite: &str) -> String {
    if suite == names::DEFAULT_SUITE { "results".to_owned() } else { format!("results/{suite}") }
}

/// Finds what a suite has outgrown. It remembers each record that it read, for the attempt after a
/// lost race.
pub(crate) struct Pruner<'a> {
    suite: &'a str,
    retention: Retention,
    now: Timestamp,
    headers: HashMap<Oid, Option<Header>>,
}

/// Paths to remove.
#[derive(Default)]
pub(crate) struct Outgrown {
    pub(crate) records: Vec<String>,
    pub(crate) folders: Vec<String>,
}

impl<'a> Pruner<'a> {
    pub(crate) fn new(suite: &'a str, retention: Retention, now: Timestamp) -> Self {
        Self { suite, retention, now, headers: HashMap::new() }
    }

    /// The suite's runs with their paths, newest first.
    fn runs(&mut self, repository: &Repository, tree: &Tree) -> Result<Vec<(&Header, String)>> {
        let stored = dated_files(repository, tree, &results_dir(self.suite))?;
        for &(_, blob) in &stored {
            if let Entry::Vacant(unread) = self.headers.entry(blob) {
                unread.insert(Header::of(repository.find_blob(blob)?.content(), self.suite));
            }
        }
        let with_header = |(path, id): (String, Oid)| Some((self.headers[&id].as_ref()?, path));
        let mut runs: Vec<_> = stored.into_iter().filter_map(with_header).collect();
        runs.sort_by_cached_key(|(header, path)| {
            Reverse((header.place(), header.owlet.run_id.clone(), path.clone()))
        });
        Ok(runs)
    }

    pub(crate) fn newest(&mut self, repository: &Repository, tree: &Tree) -> Result<Option<Place>> {
        Ok(self.runs(repository, tree)?.first().map(|(header, _)| header.place()))
    }

    pub(crate) fn outgrown(&mut self, repository: &Repository, tree: &Tree) -> Result<Outgrown> {
        let Self { suite, retention, now, .. } = *self;
        let runs = self.runs(repository, tree)?;
        let times: Vec<_> = runs.iter().map(|(header, _)| header.generated_at).collect();
        let stays = stays(&times, retention, now);

        let mut outgrown = Outgrown::default();
        let mut seen = HashSet::new();
        for (age, ((header, path), stays)) in runs.into_iter().zip(stays).enumerate() {
            if !stays {
                outgrown.records.push(path);
            }
            // Where two records share an id, the newer one decides about their folder.
            let id = header.owlet.run_id.as_ref();
            let Some(id) = id.filter(|id| names::is_safe(id) && seen.insert(*id)) else { continue };
            let folder = format!("files/{suite}/{id}");
            if (!stays || age >= retention.files) && objects::find(tree, &folder)?.is_some() {
                outgrown.folders.push(folder);
            }
        }
        Ok(outgrown)
    }
}

/// The path and blob of each file in `folder` that is named like a record, in order of name.
fn dated_files(repository: &Repository, tree: &Tree, folder: &str) -> Result<Vec<(String, Oid)>> {
    let Some(entry) = objects::find(tree, folder)? else { return Ok(Vec::new()) };
    let dated = |file: TreeEntry| {
        let name = file.name().ok().filter(|name| is_record_name(name))?;
        Some((format!("{folder}/{name}"), file.id()))
    };
    let files = repository.find_tree(entry.id())?;
    Ok(files.iter().filter(objects::is_file).filter_map(dated).collect())
}

/// `<date>.json` or `<date>-<run id>.json`.
fn is_record_name(name: &str) -> bool {
    let parts = name.strip_suffix(".json").and_then(|stem| stem.split_at_checked(10));
    let Some((date, rest)) = parts else { return false };
    let is_date = format!("{date}T00:00:00Z").parse::<Timestamp>().is_ok();
    is_date && (rest.is_empty() || rest.starts_with('-'))
}

/// Whether each run stays, given their times from the newest back.
fn stays(newest_first: &[Timestamp], retention: Retention, now: Timestamp) -> Vec<bool> {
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
