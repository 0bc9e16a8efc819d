//! A suite's list of runs, which saves reading them. It is only believed where it agrees with the
//! branch's files, so other writers and edits by hand cost time and nothing else.

use std::collections::BTreeMap;

use eval_model::order::Place;
use eval_model::{RunSummary, Timestamp, open, summary};
use git2::{ObjectType, Oid, Repository, Tree};
use serde::{Deserialize, Serialize};

use crate::header::{Header, date_in, results_dir};
use crate::{Result, objects};

const VERSION: u64 = 1;

pub(crate) fn path_of(suite: &str) -> String {
    format!("index/{suite}.json")
}

/// One stored run.
#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Listed {
    /// Its name in the suite's folder.
    pub file: String,
    /// The first digits of that file's id in git.
    pub(crate) blob: String,
    pub generated_at: Timestamp,
    pub(crate) ordered_at: Option<Timestamp>,
    /// aorta's records have none until they are judged.
    pub run_id: Option<String>,
    pub commit: Option<String>,
    /// None until the stored findings and the summary take it into account.
    pub(crate) judged: Option<Vec<Quality>>,
}

/// Why an old run may still be needed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Quality {
    Scheduled,
    Measured,
    Sound,
}

impl Quality {
    pub(crate) fn all_of(run: &RunSummary) -> Vec<Self> {
        let all = [
            (run.scheduled, Self::Scheduled),
            (run.measured, Self::Measured),
            (run.is_sound(), Self::Sound),
        ];
        all.into_iter().filter_map(|(holds, quality)| holds.then_some(quality)).collect()
    }
}

impl Listed {
    pub(crate) fn place(&self) -> Place {
        Place::new(self.generated_at, self.ordered_at)
    }
}

#[derive(Default, Deserialize)]
struct Stored {
    version: u64,
    seal: String,
    runs: Vec<Listed>,
}

pub(crate) struct Index {
    pub(crate) suite: String,
    /// Oldest first.
    pub(crate) runs: Vec<Listed>,
    /// The files that are named like a record, and are none of `runs`.
    pub(crate) unlisted: BTreeMap<String, Oid>,
    /// The findings and the summary that the judged runs went into. It is empty if those are gone
    /// or changed, or a run is; no run counts as judged then.
    pub(crate) seal: String,
}

impl Index {
    pub(crate) fn of(repository: &Repository, tree: &Tree, suite: &str) -> Result<Self> {
        let stored = objects::read(repository, tree, &path_of(suite))?;
        let stored = stored.and_then(|blob| serde_json::from_slice::<Stored>(blob.content()).ok());
        let Stored { seal, mut runs, .. } =
            stored.filter(|stored| stored.version == VERSION).unwrap_or_default();
        let mut unlisted = objects::files_in(repository, tree, &results_dir(suite))?;
        let listed = runs.len();
        runs.retain(|run| {
            let is_there = unlisted.get(&run.file).is_some_and(|&blob| short(blob) == run.blob);
            is_there && unlisted.remove(&run.file).is_some()
        });
        unlisted.retain(|name, _| date_in(name).is_some());
        let mut index = Self { suite: suite.to_owned(), runs, unlisted, seal };
        if index.runs.len() < listed || index.seal.is_empty() || index.seal != seal_of(tree, suite)?
        {
            index.unseal();
        }
        Ok(index)
    }

    /// Makes the next night read every run.
    pub(crate) fn unseal(&mut self) {
        self.seal.clear();
        self.runs.iter_mut().for_each(|run| run.judged = None);
    }

    pub(crate) fn path(&self, file: &str) -> String {
        format!("{}/{file}", results_dir(&self.suite))
    }

    /// Lists the unlisted runs among the `newest` by their names. What is no run of this suite
    /// stays unlisted.
    pub(crate) fn learn(&mut self, repository: &Repository, newest: usize) -> Result<()> {
        let names = self.runs.iter().map(|run| &run.file).chain(self.unlisted.keys());
        let mut dates: Vec<_> = names.filter_map(|name| name.get(..10)).collect();
        dates.sort_unstable();
        let first = dates.get(dates.len().saturating_sub(newest.max(1))).copied();
        let first = first.unwrap_or_default().to_owned();
        let wanted: Vec<_> = self.unlisted.range(first..).map(|(a, &b)| (a.clone(), b)).collect();
        objects::require(repository, wanted.iter().map(|&(_, blob)| blob))?;
        for (file, blob) in wanted {
            let header = Header::of(repository.find_blob(blob)?.content(), &self.suite);
            let Some(Header { generated_at, owlet, .. }) = header else { continue };
            self.unlisted.remove(&file);
            self.runs.push(Listed {
                file,
                blob: short(blob),
                generated_at,
                ordered_at: owlet.ordered_at,
                run_id: owlet.run_id,
                commit: owlet.commit,
                judged: None,
            });
        }
        self.runs.sort_by(|a, b| rank(a).cmp(&rank(b)));
        Ok(())
    }

    /// It takes the place of any run in the same file.
    pub(crate) fn add(&mut self, run: Listed) {
        self.unlisted.remove(&run.file);
        self.runs.retain(|other| other.file != run.file);
        self.runs.insert(self.runs.partition_point(|other| rank(other) < rank(&run)), run);
    }

    /// `tree` with this index in it. A line for each run keeps git's deltas small.
    pub(crate) fn written<'r>(&self, repository: &'r Repository, tree: &Tree) -> Result<Tree<'r>> {
        let line = |run| serde_json::to_string(run).expect("it has only text keys");
        let runs = self.runs.iter().map(line).collect::<Vec<_>>().join(",\n");
        let text =
            format!("{{\"version\":{VERSION},\"seal\":{:?},\"runs\":[\n{runs}\n]}}\n", self.seal);
        let blob = repository.blob(text.as_bytes())?;
        objects::with_files(repository, tree, &[(path_of(&self.suite), blob)])
    }
}

fn rank(run: &Listed) -> (Place, &Option<String>, &str) {
    (run.place(), &run.run_id, &run.file)
}

pub(crate) fn short(blob: Oid) -> String {
    format!("{:.12}", blob.to_string())
}

/// The ids of a suite's findings and summary; empty without findings.
pub(crate) fn seal_of(tree: &Tree, suite: &str) -> Result<String> {
    let id = |path: String| objects::find(tree, &path).map(|it| it.map(|it| short(it.id())));
    let summary = id(summary::folder_of(suite))?.unwrap_or_default();
    Ok(id(open::path_of(suite))?.map(|findings| findings + &summary).unwrap_or_default())
}

/// The suites that have a folder of records.
pub(crate) fn suites(repository: &Repository, tree: &Tree) -> Result<Vec<String>> {
    let Some(results) = objects::folder(repository, tree, "results")? else {
        return Ok(Vec::new());
    };
    let folders = results.iter().filter(|entry| entry.kind() == Some(ObjectType::Tree));
    let names = folders.filter_map(|entry| entry.name().ok().map(str::to_owned));
    let default = eval_model::names::DEFAULT_SUITE;
    let others = names.filter(|name| eval_model::names::is_safe(name) && name != default);
    Ok([default.to_owned()].into_iter().chain(others).collect())
}
