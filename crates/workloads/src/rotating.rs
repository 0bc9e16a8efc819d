//! Entries that take a new range of seeds each night.

use eval_model::details::Detail;
use eval_model::{Baseline, Cell, History, Labels, Outcome, Record, Timestamp};
use serde::{Deserialize, Serialize};

use crate::summary::{Part, Piece, jobs_with};

/// What templates and `--set` call the fields of [`Seeds`].
pub const NAMES: [&str; 2] = ["first_seed", "seed_count"];
const SEEDS_A_DAY: u64 = 10_000;

/// Of a job: its range.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Seeds {
    pub first_seed: u64,
    pub seed_count: u64,
}

impl Detail for Seeds {
    const KEY: &'static str = "rotating";
}

impl Seeds {
    /// The day's range, or the one after the last run's if that is later.
    pub fn fresh(entry: &str, count: u32, past: &History, now: Timestamp) -> Self {
        let today = u64::try_from(now.as_second()).unwrap_or(0) / 86_400 * SEEDS_A_DAY;
        let runs = [past.latest(), past.last_measured()].into_iter().flatten();
        let used = runs.flat_map(jobs_with::<Self>).filter(|(job, _)| job.entry == entry);
        let ends = used.map(|(_, seeds)| seeds.first_seed.saturating_add(seeds.seed_count));
        Self { first_seed: ends.fold(today, u64::max), seed_count: count.into() }
    }

    /// With `--set first_seed` and `--set seed_count` applied.
    pub fn overridden(self, set: &Labels) -> Result<Self, String> {
        let number = |name: &str, least: u64, default: u64| {
            let Some(text) = set.get(name) else { return Ok(default) };
            let number = text.parse().ok().filter(|&number| number >= least);
            number.ok_or_else(|| {
                format!("--set {name} must be a whole number, {least} or more, but is `{text}`")
            })
        };
        Ok(Self {
            first_seed: number(NAMES[0], 0, self.first_seed)?,
            seed_count: number(NAMES[1], 1, self.seed_count)?,
        })
    }

    /// The `--set` that runs this range again.
    pub fn replay(self) -> String {
        format!("{}={}", NAMES[0], self.first_seed)
    }
}

/// Such a cell can never be blessed, so its own checks are all that it has to meet.
pub fn baseline(cell: &Cell) -> Option<Baseline> {
    (cell.outcome != Outcome::Skipped).then(Baseline::default)
}

pub(crate) fn summary(record: &Record) -> Vec<Part<'_>> {
    const MOST_ENTRIES: usize = 8;
    let mut jobs: Vec<_> = jobs_with::<Seeds>(record).collect();
    jobs.dedup_by_key(|(job, _)| &job.entry);
    let lines = jobs.into_iter().take(MOST_ENTRIES).map(|(job, seeds)| {
        let Seeds { first_seed, seed_count } = seeds;
        let range = format!("takes new seeds each night: {seed_count} from {first_seed}.");
        Part::Note(Piece::Words(vec![Piece::code(&job.entry), Piece::text(range)]))
    });
    lines.collect()
}
