//! The folder in which one run's jobs work, and no other run's.
//!
//! That is the work folder itself, unless another run is using it or jobs of a killed run may still
//! be. The run then takes a numbered folder inside it.

use std::fs::{self, File, TryLockError};
use std::io;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::Context;
use eval_model::plan::Plan;
use planner::{CLAIMS, LOGS};
use process::Interrupt;

use crate::{files, owned};

/// Beyond a job's deadline, how long something that it started is reckoned with.
const AFTERLIFE: Duration = Duration::from_secs(3600);
/// How long after a kill its watchdogs have ended the jobs.
const WATCHDOG_TIME: Duration = Duration::from_secs(2);

pub(crate) struct WorkFolder {
    /// Absolute, as is `path`.
    named: PathBuf,
    pub(crate) path: PathBuf,
    claim: Claim,
    /// The claim on the named folder, if only a killed run's jobs keep this run out of it.
    abandoned: Option<Claim>,
}

/// A locked file. It holds the time until which jobs may be running, and is emptied when all are
/// known to have ended.
struct Claim {
    file: File,
    is_locked: bool,
}

impl WorkFolder {
    pub(crate) fn claim(named: &Path) -> anyhow::Result<Self> {
        files::check_folder_writable(named)?;
        let claims = named.join(CLAIMS);
        let failed = || format!("cannot write in the folder {}; name another", claims.display());
        fs::create_dir_all(&claims).with_context(failed)?;
        owned::hide_whole(if planner::is_own_folder(named) { named } else { &claims });

        let (mut abandoned, mut number) = (None, 0);
        loop {
            number += 1;
            let Some(claim) =
                Claim::take(&claims.join(format!("{number}.lock"))).with_context(failed)?
            else {
                continue;
            };
            if claim.busy_until() <= seconds_from_now(Duration::ZERO) {
                let path =
                    if number == 1 { named.to_owned() } else { claims.join(number.to_string()) };
                return Ok(Self { named: named.to_owned(), path, claim, abandoned });
            }
            abandoned = abandoned.or((number == 1 && claim.is_locked).then_some(claim));
        }
    }

    /// Why the jobs do not work in the named folder, if they do not.
    pub(crate) fn detour(&self) -> Option<String> {
        let (named, path) = (self.named.display(), self.path.display());
        match self.abandoned {
            Some(_) => Some(format!(
                "jobs of a killed run may still write to {named}, so these work in {path} until they end"
            )),
            None => (self.path != self.named)
                .then(|| format!("another run is using {named}, so jobs work in {path}")),
        }
    }

    /// Whether the outputs move to the named folder in the end.
    pub(crate) fn moves_back(&self) -> bool {
        self.abandoned.is_some()
    }

    /// Notes that a job starts which may last this long, so that after a kill no run takes its
    /// folder meanwhile.
    pub(crate) fn expect_job(&self, longest: Duration) {
        let until =
            seconds_from_now(longest.saturating_add(AFTERLIFE)).max(self.claim.busy_until());
        // On a full disk the job will say more.
        let _ = self.claim.file.write_all_at(format!("{until:020}").as_bytes(), 0);
    }

    /// Ends the run's use of the folder. With `may_have_survivors`, it is left as a kill would
    /// leave it.
    pub(crate) fn release(self, plan: &Plan, may_have_survivors: bool) {
        let mut entries: Vec<_> = plan
            .jobs
            .iter()
            .filter_map(|job| job.out_dir.strip_prefix(&self.path).ok()?.iter().next())
            .collect();
        entries.dedup();
        if self.moves_back() {
            // The results are read, so a survivor can no longer pass for them.
            let logs = |entry: &Path| {
                [entry.to_owned(), entry.with_added_extension("log")]
                    .map(|log| Path::new(LOGS).join(log))
            };
            for part in entries
                .iter()
                .map(Path::new)
                .flat_map(|entry| logs(entry).into_iter().chain([entry.to_owned()]))
            {
                let _ = replace(&self.path.join(&part), &self.named.join(&part));
            }
        }
        if !planner::is_own_folder(&self.named) && (self.path == self.named || self.moves_back()) {
            let made = entries.into_iter().chain([LOGS, ".stages", ".slurm"].map(AsRef::as_ref));
            made.for_each(|folder| owned::hide_whole(&self.named.join(folder)));
        }
        if !may_have_survivors {
            let _ = self.claim.file.set_len(0);
        }
    }
}

impl Claim {
    /// None if another run holds it.
    fn take(path: &Path) -> io::Result<Option<Self>> {
        let file =
            File::options().read(true).write(true).create(true).truncate(false).open(path)?;
        Ok(match file.try_lock() {
            Err(TryLockError::WouldBlock) => None,
            // Some network file systems have no locks. The time in the file then keeps runs apart.
            locked => Some(Self { file, is_locked: locked.is_ok() }),
        })
    }

    fn busy_until(&self) -> u64 {
        let mut digits = [0; 20];
        let read = self.file.read_exact_at(&mut digits, 0).ok();
        read.and_then(|()| str::from_utf8(&digits).ok()?.parse().ok()).unwrap_or(0)
    }
}

fn seconds_from_now(wait: Duration) -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().saturating_add(wait).as_secs()
}

fn replace(from: &Path, to: &Path) -> io::Result<()> {
    fs::symlink_metadata(from)?;
    fs::create_dir_all(files::folder_of(to))?;
    if to.is_dir() {
        fs::remove_dir_all(to)?;
    }
    fs::rename(from, to)
}

/// Results outside the output folders are the same files for every run in a checkout, so such runs
/// take turns.
pub(crate) async fn take_turn(
    folder: &WorkFolder,
    plan: &Plan,
    interrupt: &Interrupt,
    on_wait: impl FnOnce(),
) -> Option<File> {
    let sharing = plan.jobs.iter().find(|job| job.shared_results().next().is_some())?;
    let checkout = File::open(&sharing.root).ok()?;
    let mut on_wait = Some(on_wait);
    while matches!(checkout.try_lock(), Err(TryLockError::WouldBlock)) && !interrupt.is_raised() {
        on_wait.take().into_iter().for_each(|tell| tell());
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
    if folder.abandoned.is_some() {
        tokio::time::sleep(WATCHDOG_TIME).await;
    }
    Some(checkout)
}
