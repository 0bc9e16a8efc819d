//! Runs onto the branch, with all that is stored beside them, in one commit.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use eval_model::limits::WINDOW_RUNS;
use eval_model::suite::Retention;
use eval_model::{Record, Timestamp, open};
use git2::{Oid, Repository, Tree};

use crate::header::results_dir;
use crate::index::{self, Index, Listed};
use crate::objects::{self, Change};
use crate::run::Run;
use crate::{Branch, Judgement, Result, retention, sweeps, window};

/// With this many runs that no night has judged, whoever publishes the next one does.
const MOST_UNJUDGED: usize = WINDOW_RUNS / 2;

/// What publishing did.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Published {
    pub stored: Stored,
    /// The record's path on the branch.
    pub path: String,
    /// How many older records were pruned.
    pub pruned: usize,
    /// Why each kept file that could not go along was left out.
    pub left_out: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stored {
    Added,
    /// It was there before, and nothing changed.
    Already,
    /// Retention would prune it at once, so nothing changed.
    TooOld,
}

/// What stays on the branch beside a new record.
#[derive(Debug, Clone, Copy, Default)]
pub struct Keeping<'a> {
    pub retention: Retention,
    /// What the suite's runs show with that record. None leaves the stored findings as they are.
    pub judgement: Option<Judgement<'a>>,
    /// Whether it takes the place of a stored record with its run's id and time, as when the run
    /// has gained evidence. Otherwise nothing is ever overwritten.
    pub amends: bool,
}

impl Keeping<'_> {
    /// Nothing is pruned or judged.
    pub const EVERYTHING: Self =
        Self { retention: Retention::EVERYTHING, judgement: None, amends: false };
}

/// Records of one suite.
#[derive(Debug, Clone, Copy)]
pub struct Batch<'a> {
    pub files: &'a [PathBuf],
    pub keeping: Keeping<'a>,
}

impl Branch {
    /// Adds the record in `file`, with the files in `<its folder>/<Record::files_dir>`.
    pub async fn publish(
        &self,
        file: &Path,
        keeping: Keeping<'_>,
        now: Timestamp,
    ) -> Result<Published> {
        let batch = Batch { files: &[file.to_owned()], keeping };
        Ok(self.publish_all(&[batch], now).await?.remove(0))
    }

    /// Like [`Self::publish`], for any number of records. It tells of each, in their order.
    pub async fn publish_all(
        &self,
        batches: &[Batch<'_>],
        now: Timestamp,
    ) -> Result<Vec<Published>> {
        let repository = self.remote.repository()?;
        let batches = batches.iter().filter(|batch| !batch.files.is_empty());
        let additions = batches.map(|batch| Addition::read(batch, &repository, now));
        let additions = additions.collect::<Result<Vec<_>>>()?;
        let message = message(&additions);
        self.advance(|repository, tree| {
            let (mut tree, mut published) = (tree.id(), Vec::new());
            for addition in &additions {
                tree = addition.plan(repository, &repository.find_tree(tree)?, &mut published)?;
            }
            Ok((published, Change { tree, message: message.clone(), merges: None }))
        })
        .await
    }

    /// Whether the suite must be judged for one more run to be published: because a run that a
    /// night reads would be pruned, or because many wait. The answer needs no record that the index
    /// lists.
    pub async fn wants_judgement(
        &self,
        record: &Record,
        retention: Retention,
        now: Timestamp,
    ) -> Result<bool> {
        self.look(|repository, tree| {
            let index = Index::of(repository, tree, &record.suite)?;
            let count = index.runs.len() + index.unlisted.len() + 1;
            let may_prune = retention.weekly_after_days.is_some()
                || retention.runs.is_some_and(|most| count > most);
            let runs = index.runs.iter().rev().map(|run| run.generated_at);
            let times: Vec<_> = [record.generated_at].into_iter().chain(runs).collect();
            let stays = retention::stays(&times, retention, now).into_iter().rev();
            let prunes_a_read_run =
                stays.zip(window::of(&index.runs, 0)).any(|it| it == (false, true));
            // On a branch that no night has judged, only what Owlet published counts as waiting.
            let unlisted = if index.seal.is_empty() { 0 } else { index.unlisted.len() };
            let waiting = index.runs.iter().filter(|run| run.judged.is_none()).count() + unlisted;
            Ok((may_prune && (prunes_a_read_run || !index.unlisted.is_empty()))
                || waiting >= MOST_UNJUDGED)
        })
        .await
    }
}

fn message(additions: &[Addition<'_>]) -> String {
    let runs: Vec<_> = additions.iter().flat_map(|it| &it.runs).map(|run| &run.record).collect();
    if let [only] = runs[..] {
        return format!("Add run {} of {} ({})", only.run_id, only.suite, only.date());
    }
    let suites: BTreeSet<_> = runs.iter().map(|run| run.suite.as_str()).collect();
    format!("Add {} runs of {}", runs.len(), Vec::from_iter(suites).join(", "))
}

/// A batch whose content is in the private repository.
struct Addition<'a> {
    runs: Vec<Run>,
    keeping: Keeping<'a>,
    /// With its file of what is open.
    judgement: Option<(Judgement<'a>, Oid)>,
    now: Timestamp,
}

impl<'a> Addition<'a> {
    fn read(batch: &Batch<'a>, repository: &Repository, now: Timestamp) -> Result<Self> {
        let runs = batch.files.iter().map(|file| Run::read(file, repository));
        let (runs, mut keeping) = (runs.collect::<Result<_>>()?, batch.keeping);
        let findings = keeping.judgement.map(|it| it.findings(repository)).transpose()?;
        if findings == Some(None) {
            (keeping.retention.runs, keeping.retention.weekly_after_days) = (None, None);
        }
        Ok(Self { runs, keeping, judgement: keeping.judgement.zip(findings.flatten()), now })
    }

    /// The suite's index, with as many of its unlisted runs as matter here.
    fn index(&self, repository: &Repository, tree: &Tree) -> Result<Index> {
        let (suite, retention) = (&self.runs[0].record.suite, self.keeping.retention);
        let mut index = Index::of(repository, tree, suite)?;
        let count = index.runs.len() + index.unlisted.len() + self.runs.len();
        let has_files = objects::find(tree, &format!("files/{suite}"))?.is_some();
        let newest = match retention {
            _ if self.judgement.is_some() => usize::MAX,
            Retention { weekly_after_days: Some(_), .. } => usize::MAX,
            Retention { runs: Some(most), .. } if count > most => usize::MAX,
            Retention { files, .. } if has_files && files < count => files + 1,
            _ => 1,
        };
        index.learn(repository, newest)?;
        // After a fast clock, names no longer tell which run is the newest.
        if index.runs.last().is_some_and(|newest| newest.place().order > self.now) {
            index.learn(repository, usize::MAX)?;
        }
        Ok(index)
    }

    fn plan(&self, repository: &Repository, tree: &Tree, all: &mut Vec<Published>) -> Result<Oid> {
        let mut index = self.index(repository, tree)?;
        let mut taken = objects::files_in(repository, tree, &results_dir(&index.suite))?;
        let (mut files, mut published) = (Vec::new(), Vec::new());
        for run in &self.runs {
            let is_same = |it: &&Listed| {
                it.run_id.as_ref() == Some(&run.record.run_id)
                    && it.generated_at == run.record.generated_at
            };
            let earlier = index.runs.iter().rfind(is_same).filter(|_| self.keeping.amends).cloned();
            let (name, is_there) = match &earlier {
                Some(earlier) => (earlier.file.clone(), false),
                None => run.name(repository, tree, &index, |name| taken.get(name).copied())?,
            };
            let stored = if is_there { Stored::Already } else { Stored::Added };
            let path = index.path(&name);
            published.push(Published {
                stored,
                path: path.clone(),
                pruned: 0,
                left_out: Vec::new(),
            });
            if is_there {
                continue;
            }
            let newest = index.runs.last().map(Listed::place).filter(|_| earlier.is_none());
            let (listed, blob) = run.placed(repository, name.clone(), newest, self.now)?;
            index.add(listed);
            taken.insert(name, blob);
            files.push((path, blob));
            for file in &run.files {
                if objects::find(tree, &file.0)?.is_none() {
                    files.push(file.clone());
                }
            }
        }
        let is_sealed =
            self.judgement.is_some_and(|(it, _)| it.mark(&mut index, self.keeping.amends));
        files.extend(self.judgement.map(|(_, findings)| (open::path_of(&index.suite), findings)));
        let (files, unapplied) =
            sweeps::with_updates_applied(repository, tree, &index.suite, files)?;
        let added = objects::with_files(repository, tree, &files)?;
        let outgrown =
            retention::prune(&mut index, repository, &added, self.keeping.retention, self.now)?;
        for (published, run) in published.iter_mut().zip(&self.runs) {
            if published.stored == Stored::Added && outgrown.records.contains(&published.path) {
                published.stored = Stored::TooOld;
            } else if published.stored == Stored::Added {
                (published.pruned, published.left_out) =
                    (outgrown.records.len(), [&run.left_out[..], &unapplied].concat());
            }
        }
        let is_changed = published.iter().any(|published| published.stored == Stored::Added);
        all.extend(published);
        if !is_changed {
            return Ok(tree.id());
        }
        let mut changed =
            objects::without(repository, &added, &[outgrown.records, outgrown.folders].concat())?;
        if let Some((judgement, _)) = self.judgement.filter(|_| is_sealed) {
            changed = judgement.summarised(repository, &changed, &index)?;
            index.seal = index::seal_of(&changed, &index.suite)?;
        } else if self.judgement.is_some() {
            index.unseal();
        }
        Ok(index.written(repository, &changed)?.id())
    }
}
