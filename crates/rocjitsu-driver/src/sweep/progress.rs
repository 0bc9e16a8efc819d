//! The few lines that a sweep prints as it goes.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use gemm_sweep::{Library, Problem, Verdict};

const PROGRESS_EVERY: Duration = Duration::from_secs(60);

/// A line for each problem would swell the job's log, which is kept with a failure.
pub(super) struct Progress {
    done: usize,
    all: usize,
    groups: BTreeSet<String>,
    told_at: Instant,
}

impl Progress {
    pub(super) fn new(all: usize) -> Self {
        Self { done: 0, all, groups: BTreeSet::new(), told_at: Instant::now() }
    }

    pub(super) fn note(
        &mut self,
        library: &Library,
        problem: &Problem,
        verdict: &Verdict,
        tell: &mut dyn FnMut(&str),
    ) {
        self.done += 1;
        let Self { done, all, .. } = *self;
        if let Some(fault) = verdict.fault().filter(|fault| self.groups.insert(fault.group.clone()))
        {
            let (key, size) = (library.solutions[problem.solution].key, problem.size);
            tell(&format!("[{done}/{all}] {key} failed at {size}, the first of {}", fault.group));
        } else if self.told_at.elapsed() > PROGRESS_EVERY {
            self.told_at = Instant::now();
            tell(&format!("[{done}/{all}] problems have run"));
        }
    }
}
