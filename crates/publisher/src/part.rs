//! Which of the branch's files an export holds.

use std::collections::{BTreeMap, HashSet};

use eval_model::ci_health::{SHOWN_DAYS, SNAPSHOTS_DIR};
use eval_model::summary::Month;
use git2::{Oid, Repository, Tree};

use crate::index::{self, Index};
use crate::judgement::{Reading, Seen};
use crate::{Result, objects, window};

/// A part of the branch.
#[derive(Clone, Copy)]
pub enum Part<'a> {
    /// What a night and the site need, with at least this many of each suite's newest runs.
    Recent(usize),
    /// The files whose path this accepts. A suite's runs must be taken all or none, if they are to
    /// be judged.
    Chosen(&'a dyn Fn(&str) -> bool),
}

impl Part<'_> {
    /// Takes the rest out of `files`, which are all those of `tree`.
    pub(crate) fn narrow(
        self,
        repository: &Repository,
        tree: &Tree,
        files: &mut BTreeMap<String, Oid>,
    ) -> Result<Reading> {
        let (suites, mut reading) = (index::suites(repository, tree)?, Reading::default());
        for suite in &suites {
            let records = objects::files_in(repository, tree, &crate::header::results_dir(suite))?;
            let dated =
                records.into_iter().filter(|(name, _)| crate::header::date_in(name).is_some());
            let blobs = dated.map(|(_, blob)| index::short(blob)).collect();
            reading.0.insert(suite.clone(), Seen { blobs, passed_over: HashSet::new() });
        }
        let least = match self {
            Self::Recent(least) => least,
            Self::Chosen(is_wanted) => {
                files.retain(|path, _| is_wanted(path));
                return Ok(reading);
            }
        };
        let indexes = suites.iter().filter_map(|suite| files.remove(&index::path_of(suite)));
        objects::require(repository, indexes.collect::<Vec<_>>())?;
        let mut old_folders = HashSet::new();
        for (suite, seen) in &mut reading.0 {
            let mut index = Index::of(repository, tree, suite)?;
            if index.seal.is_empty() {
                continue;
            }
            index.learn(repository, usize::MAX)?;
            for (run, is_read) in index.runs.iter().zip(window::of(&index.runs, least)) {
                let folder = format!("files/{suite}/{}", run.run_id.as_deref().unwrap_or_default());
                if is_read {
                    old_folders.remove(&folder);
                } else {
                    old_folders.insert(folder);
                    files.remove(&index.path(&run.file));
                    seen.passed_over.insert(Month::of(run.generated_at));
                }
            }
        }
        let is_snapshot =
            |path: &&String| path.starts_with(SNAPSHOTS_DIR) && path.ends_with(".json");
        let old_snapshots: HashSet<_> =
            files.keys().rev().filter(is_snapshot).skip(SHOWN_DAYS).cloned().collect();
        files.retain(|path, _| {
            let run_folder = path.match_indices('/').nth(2).map(|(end, _)| &path[..end]);
            !old_snapshots.contains(path) && !run_folder.is_some_and(|it| old_folders.contains(it))
        });
        Ok(reading)
    }
}
