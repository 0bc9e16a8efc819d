//! Stores what a suite's runs showed, after which the old ones need not be read again.

use std::collections::{BTreeSet, HashMap, HashSet};

use eval_model::limits::PUBLISHED_FILE_BYTES;
use eval_model::open::{self, Open};
use eval_model::summary::{self, Month, Year};
use eval_model::{History, RunSummary};
use git2::{Oid, Repository, Tree};

use crate::index::{self, Index, Listed, Quality};
use crate::{Result, objects};

/// What an export saw of each suite.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Reading(pub(crate) HashMap<String, Seen>);

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Seen {
    /// Every run that the suite then had, whether it was read or judged before.
    pub(crate) blobs: HashSet<String>,
    /// The months that have a run which was not read.
    pub(crate) passed_over: HashSet<Month>,
}

/// What was made of a suite's runs.
#[derive(Debug, Clone, Copy)]
pub struct Judgement<'a> {
    /// The export that the stored runs of `history` came from.
    pub reading: &'a Reading,
    pub history: &'a History,
    pub open: &'a Open,
}

impl Judgement<'_> {
    /// The file of what is open. None if it cannot be stored, so that the runs are all that shows
    /// it.
    pub(crate) fn findings(&self, repository: &Repository) -> Result<Option<Oid>> {
        let text = self.open.to_json();
        let is_storable =
            self.open.file != open::File::Unreadable && text.len() as u64 <= PUBLISHED_FILE_BYTES;
        Ok(is_storable.then(|| repository.blob(text.as_bytes())).transpose()?)
    }

    /// Marks the runs that it covers. A rival's run is left for the next night. False if a run
    /// that went into it has gone since, or if the stored summary cannot be built upon. Whoever
    /// `amends` a run has published since the reading, and may have pruned.
    pub(crate) fn mark(&self, index: &mut Index, amends: bool) -> bool {
        let nothing = Seen::default();
        let seen = self.reading.0.get(&index.suite).unwrap_or(&nothing);
        let mut by_time = HashMap::<_, Vec<&RunSummary>>::new();
        for run in self.history.runs() {
            by_time.entry(run.place.ended).or_default().push(run);
        }
        for listed in &mut index.runs {
            let mut alike = by_time.get(&listed.generated_at).into_iter().flatten();
            let run = alike.find(|run| listed.run_id.as_ref().is_none_or(|id| *id == run.run.id));
            listed.judged = match run {
                Some(run) => {
                    listed.run_id = Some(run.run.id.clone());
                    listed.commit.clone_from(&run.run.commit);
                    Some(Quality::all_of(run))
                }
                None if seen.blobs.contains(&listed.blob) => listed.judged.take().or(Some(vec![])),
                None => None,
            };
        }
        let unlisted = index.unlisted.values().map(|&blob| index::short(blob));
        let present: HashSet<_> =
            index.runs.iter().map(|run| run.blob.clone()).chain(unlisted).collect();
        (amends || seen.blobs.is_subset(&present))
            && (!index.seal.is_empty() || seen.passed_over.is_empty())
    }

    /// `tree` with the summary of each finished month whose runs were all read, and without that of
    /// a month which has no run.
    pub(crate) fn summarised<'r>(
        &self,
        repository: &'r Repository,
        tree: &Tree,
        index: &Index,
    ) -> Result<Tree<'r>> {
        let folder = summary::folder_of(&index.suite);
        let month = |run: &Listed| Month::of(run.generated_at);
        let mut finished: BTreeSet<_> = index.runs.iter().map(month).collect();
        index.runs.last().map(|newest| finished.remove(&month(newest)));
        let seen = self.reading.0.get(&index.suite);
        let is_whole = |month: &Month| seen.is_none_or(|seen| !seen.passed_over.contains(month));

        let stored = objects::files_in(repository, tree, &folder)?;
        let stored_years =
            stored.keys().filter_map(|name| name.strip_suffix(".json")?.parse().ok());
        let oldest = finished.first().map_or(i16::MAX, |month| month.year);
        // Pruning empties the oldest months. Only a whole reading is trusted with the rest.
        let years: BTreeSet<i16> = stored_years
            .filter(|&year| year <= oldest || seen.is_none_or(|seen| seen.passed_over.is_empty()))
            .chain(finished.iter().filter(|month| is_whole(month)).map(|month| month.year))
            .collect();
        let earlier =
            |year: &i16| stored.get(&format!("{year}.json")).filter(|_| !index.seal.is_empty());
        objects::require(repository, years.iter().filter_map(earlier).copied())?;

        let runs = summary::runs_by_month(self.history);
        let (mut files, mut gone) = (Vec::new(), Vec::new());
        for &number in &years {
            let blob = earlier(&number).map(|&blob| repository.find_blob(blob)).transpose()?;
            let mut year =
                blob.and_then(|it| Year::from_json(it.content()).ok()).unwrap_or_default();
            for month in (0..12).map(|month| Month { year: number, number: month }) {
                let members = runs.get(&month).filter(|_| finished.contains(&month));
                let is_due = is_whole(&month) || !finished.contains(&month);
                if is_due && (members.is_some() || year.months[month.number].is_some()) {
                    year.set(month.number, self.history, members.map_or(&[], Vec::as_slice));
                }
            }
            let (name, text) = (format!("{number}.json"), year.to_json());
            if !year.cells.is_empty() && text.len() as u64 <= PUBLISHED_FILE_BYTES {
                files.push((format!("{folder}/{name}"), repository.blob(text.as_bytes())?));
            } else if stored.contains_key(&name) {
                gone.push(format!("{folder}/{name}"));
            }
        }
        objects::without(repository, &objects::with_files(repository, tree, &files)?, &gone)
    }
}
