//! What earlier runs say about tonight's: how long jobs take, and which seeds are used up.

use std::collections::HashMap;
use std::time::Duration;

use eval_model::plan::{Job, job_id};
use eval_model::{History, JobReport, Labels, Timestamp};
use serde::{Deserialize, Serialize};

pub(super) const SEED_NAMES: [&str; 2] = ["first_seed", "seed_count"];
/// The key of [`Seeds`] in a job's details.
pub(super) const ROTATING: &str = "rotating";

/// The range of a rotating entry.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Seeds {
    pub(crate) first_seed: u64,
    pub(crate) seed_count: u64,
}

pub(super) struct Past<'a> {
    seconds: HashMap<String, f64>,
    /// By entry, the seed after the last one used.
    next_seeds: HashMap<&'a str, u64>,
}

impl<'a> Past<'a> {
    pub(super) fn new(history: &'a History) -> Self {
        let mut past = Self { seconds: HashMap::new(), next_seeds: HashMap::new() };
        // The run that measured comes last and so wins: a broken night's jobs end early.
        for report in [history.latest(), history.last_measured()]
            .into_iter()
            .flatten()
            .flat_map(|run| &run.jobs)
        {
            past.note(report);
        }
        past
    }

    fn note(&mut self, report: &'a JobReport) {
        self.seconds.insert(job_id(&report.entry, &report.params), report.seconds);
        if let Some(Ok(seeds)) = report.details.get(ROTATING).map(Seeds::deserialize) {
            let next = self.next_seeds.entry(&report.entry).or_default();
            *next = seeds.first_seed.saturating_add(seeds.seed_count).max(*next);
        }
    }

    pub(super) fn duration(&self, job: &Job) -> Option<Duration> {
        Duration::try_from_secs_f64(*self.seconds.get(&job.id())?).ok()
    }

    /// The day's range, or the one after the last run's if that is later.
    pub(super) fn fresh_seeds(&self, entry: &str, count: u32, now: Timestamp) -> Seeds {
        const SEEDS_A_DAY: u64 = 10_000;
        let today = u64::try_from(now.as_second()).unwrap_or(0) / 86_400 * SEEDS_A_DAY;
        Seeds {
            first_seed: today.max(self.next_seeds.get(entry).copied().unwrap_or(0)),
            seed_count: count.into(),
        }
    }
}

/// The range with `--set first_seed` and `--set seed_count` applied.
pub(super) fn overridden(seeds: Seeds, set: &Labels) -> Result<Seeds, String> {
    let number = |name: &str, least: u64, default: u64| {
        let Some(text) = set.get(name) else { return Ok(default) };
        let number = text.parse().ok().filter(|&number| number >= least);
        number.ok_or_else(|| {
            format!("--set {name} must be a whole number, {least} or more, but is `{text}`")
        })
    };
    let [first_seed, seed_count] = SEED_NAMES;
    Ok(Seeds {
        first_seed: number(first_seed, 0, seeds.first_seed)?,
        seed_count: number(seed_count, 1, seeds.seed_count)?,
    })
}
