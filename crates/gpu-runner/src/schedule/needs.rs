//! Which jobs wait: for the entries that they need, or for their turn at a result file.

use std::collections::{HashMap, VecDeque};
use std::path::PathBuf;

use eval_model::plan::Job;

#[derive(Default)]
struct Entry {
    unended: usize,
    failed: bool,
    dependants: Vec<usize>,
}

/// Results that several jobs write, and so would read from each other.
#[derive(Default)]
struct Shared {
    is_taken: bool,
    waiting: VecDeque<usize>,
}

pub(crate) struct Needs<'a> {
    jobs: &'a [Job],
    entries: HashMap<&'a str, Entry>,
    /// For each job, how many entries it still waits for.
    awaited: Vec<usize>,
    ready: VecDeque<usize>,
    shared: HashMap<PathBuf, Shared>,
}

impl<'a> Needs<'a> {
    /// An entry with no job here is not waited for.
    pub(crate) fn new(jobs: &'a [Job]) -> Self {
        let mut entries: HashMap<&str, Entry> = HashMap::new();
        for job in jobs {
            entries.entry(&job.entry).or_default().unended += 1;
        }
        let mut awaited = vec![0; jobs.len()];
        for (index, job) in jobs.iter().enumerate() {
            for name in job.needs.iter().chain(&job.forms.cases_from) {
                if let Some(entry) = entries.get_mut(name.as_str()) {
                    entry.dependants.push(index);
                    awaited[index] += 1;
                }
            }
        }
        let ready = (0..jobs.len()).filter(|job| awaited[*job] == 0).collect();
        Self { jobs, entries, awaited, ready, shared: HashMap::new() }
    }

    /// A job that no longer waits. Each is given once.
    pub(crate) fn next_ready(&mut self) -> Option<usize> {
        loop {
            let job = self.ready.pop_front()?;
            let paths = || self.jobs[job].shared_results();
            let is_taken = |path: &PathBuf| self.shared.get(path).is_some_and(|it| it.is_taken);
            if let Some(taken) = paths().find(is_taken) {
                self.shared.entry(taken).or_default().waiting.push_back(job);
                continue;
            }
            paths().for_each(|path| self.shared.entry(path).or_default().is_taken = true);
            return Some(job);
        }
    }

    /// An entry that the job needs to pass, and that did not.
    pub(crate) fn unmet(&self, job: usize) -> Option<&'a str> {
        let Job { needs, forms, .. } = &self.jobs[job];
        let must_pass = needs.iter().filter(|name| forms.cases_from.as_ref() != Some(name));
        let has_failed = |name: &&str| self.entries.get(name).is_some_and(|entry| entry.failed);
        must_pass.map(String::as_str).find(has_failed)
    }

    pub(crate) fn end(&mut self, job: usize, passed: bool) {
        for path in self.jobs[job].shared_results() {
            let shared = self.shared.entry(path).or_default();
            shared.is_taken = false;
            self.ready.extend(shared.waiting.pop_front());
        }
        let Some(entry) = self.entries.get_mut(self.jobs[job].entry.as_str()) else { return };
        entry.failed |= !passed;
        entry.unended -= 1;
        if entry.unended == 0 {
            for dependant in std::mem::take(&mut entry.dependants) {
                self.awaited[dependant] -= 1;
                self.ready.extend((self.awaited[dependant] == 0).then_some(dependant));
            }
        }
    }

    /// The jobs that still wait. Once nothing runs, they wait for each other.
    pub(crate) fn stranded(&self) -> Vec<usize> {
        (0..self.jobs.len()).filter(|job| self.awaited[*job] > 0).collect()
    }
}
