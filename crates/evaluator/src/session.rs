//! The runner's observer: it harvests each job as it ends, and has its cells judged.

use std::cell::Cell;
use std::collections::{HashMap, HashSet};
use std::fs;
use std::time::Duration;

use eval_model::forms::CASES_FILE;
use eval_model::plan::{Attempt, Ending, Harvest, Job};
use gpu_runner::{Next, Observer};
use harvester::Snapshot;
use process::Interrupt;
use secrets::Secrets;

use crate::assemble::{self, Assembly};
use crate::conceal;
use crate::event::{Event, Listener};
use crate::work_folder::WorkFolder;

/// Called after each job, to save what is finished.
type Checkpoint<'a, 'p> = &'a mut dyn FnMut(&Assembly<'p>);

pub(crate) struct Session<'a, 'p> {
    pub(crate) assembly: &'a mut Assembly<'p>,
    /// The jobs that the runner was given, each with its position in the plan.
    jobs: Vec<(usize, &'a Job)>,
    /// For each running job: its files before it started, and which attempt this is.
    running: HashMap<usize, (Snapshot, u32)>,
    /// The part of a job that runs in its place.
    parts: HashMap<usize, Job>,
    ended: usize,
    /// Every job on a machine may bring the same warning.
    warned: HashSet<String>,
    surroundings: &'a Surroundings<'a>,
    /// None where jobs are only repeated, which is neither told nor saved.
    checkpoint: Option<Checkpoint<'a, 'p>>,
}

/// What all sessions of one run share.
pub(crate) struct Surroundings<'a> {
    pub(crate) folder: &'a WorkFolder,
    pub(crate) secrets: Secrets,
    pub(crate) interrupt: &'a Interrupt,
    pub(crate) listener: Listener<'a>,
    /// How long a job may wait before it starts.
    pub(crate) queue_time: Duration,
    /// Whether a job may be running still, because its machine failed.
    pub(crate) has_lost_a_job: Cell<bool>,
}

impl<'a, 'p> Session<'a, 'p> {
    pub(crate) fn new(
        assembly: &'a mut Assembly<'p>,
        jobs: Vec<(usize, &'a Job)>,
        surroundings: &'a Surroundings<'a>,
        checkpoint: Option<Checkpoint<'a, 'p>>,
    ) -> Self {
        Self {
            assembly,
            jobs,
            running: HashMap::new(),
            parts: HashMap::new(),
            ended: 0,
            warned: HashSet::new(),
            surroundings,
            checkpoint,
        }
    }

    /// What runs at that place now, and its position in the plan.
    fn job(&self, index: usize) -> (usize, &Job) {
        let (position, whole) = self.jobs[index];
        (position, self.parts.get(&index).unwrap_or(whole))
    }

    fn tell(&self, event: Event<'_>) {
        if self.checkpoint.is_some() {
            (self.surroundings.listener)(event);
        }
    }
}

impl Observer for Session<'_, '_> {
    fn prepare(&mut self, index: usize) -> Result<(), String> {
        let cases = self.assembly.passed_cases(self.jobs[index].0);
        let job = self.job(index).1;
        if let Some(cases) = cases {
            let file = job.out_dir.join(CASES_FILE);
            // The job then fails for lack of its file, and this says why.
            if let Err(error) = fs::write(&file, cases) {
                (self.surroundings.listener)(Event::Warning(format!(
                    "cannot write {}: {error}",
                    file.display()
                )));
            }
        }
        for (name, content) in &job.inputs {
            fs::write(job.out_dir.join(name), content)
                .map_err(|error| format!("cannot write {name} in its output folder: {error}"))?;
        }
        self.surroundings
            .folder
            .expect_job(job.timeout.saturating_add(self.surroundings.queue_time));
        let before = Snapshot::take(job);
        self.running.insert(index, (before, 1));
        Ok(())
    }

    fn started(&mut self, index: usize, attempt: u32) {
        self.running.entry(index).and_modify(|(_, number)| *number = attempt);
        let (job, done) = (self.job(index).1, (self.ended, self.jobs.len()));
        self.tell(Event::Started { job, attempt, done });
    }

    fn ended(&mut self, index: usize, attempt: Attempt, may_retry: bool) -> Next {
        let (part, (position, whole)) = (self.parts.remove(&index), self.jobs[index]);
        let job = part.as_ref().unwrap_or(whole);
        // An interrupt cuts short whatever the runner was asking of the machine.
        if let Some(warning) = &attempt.warning
            && !self.surroundings.interrupt.is_raised()
            && self.warned.insert(warning.clone())
        {
            self.tell(Event::Warning(warning.clone()));
        }
        let running = self.running.remove(&index);
        let harvest = match &running {
            Some((before, _))
                if !job.results.is_empty() && !matches!(attempt.ending, Ending::NotStarted(_)) =>
            {
                conceal::names(harvester::harvest(job, before), &self.surroundings.secrets)
            }
            _ => Harvest::default(),
        };
        if attempt.may_be_running {
            self.surroundings.has_lost_a_job.set(true);
        }
        let log =
            running.and_then(|(_, number)| lasting_log(job, number, may_retry && part.is_none()));
        let next = match self.assembly.ended_as(position, job, &attempt, harvest, log) {
            assemble::Next::Passed => Next::Passed,
            assemble::Next::Retry if may_retry => Next::Retry,
            assemble::Next::Retry | assemble::Next::Failed => Next::Failed,
            assemble::Next::Part(part) => {
                self.parts.insert(index, (*part).clone());
                Next::Instead(part)
            }
            assemble::Next::Stop => {
                self.surroundings.interrupt.raise();
                Next::Failed
            }
        };
        self.ended += usize::from(!matches!(next, Next::Retry | Next::Instead(_)));
        if attempt.ending != Ending::Interrupted || !attempt.elapsed.is_zero() {
            let (rows, done) = (self.assembly.rows(position), (self.ended, self.jobs.len()));
            self.tell(Event::Ended { job, attempt: &attempt, rows, done });
        }
        self.checkpoint.iter_mut().for_each(|save| save(self.assembly));
        next
    }
}

/// The next attempt overwrites the log, so one that may be followed gets a name of its own.
fn lasting_log(job: &Job, attempt: u32, may_retry: bool) -> Option<String> {
    if !may_retry {
        return Some(job.log.display().to_string());
    }
    let copy = job.log.with_extension(format!("attempt-{attempt}.log"));
    fs::copy(&job.log, &copy).ok().map(|_| copy.display().to_string())
}
