//! What a run's page needs of its record, taken while the record is in memory.

use eval_model::open::outline;
use eval_model::{FailureKind, JobReport, Record, Row, Stage, Verdict};

/// How many rows that need a look are kept of each run.
const NOTABLE_ROWS: usize = 100;
const KEPT_FILES: usize = 2000;
const SLOWEST_JOBS: usize = 10;

/// A small, bounded part of a record.
#[derive(Debug)]
pub struct Digest {
    /// Failures first, then passes on retry, then skips; without their metrics.
    pub(crate) notable: Vec<Row>,
    pub(crate) notable_count: usize,
    pub(crate) problem: Option<FailureKind>,
    pub(crate) files_dir: String,
    /// Relative to `files_dir`; those of notable rows first.
    pub(crate) files: Vec<String>,
    pub(crate) stages: Vec<Stage>,
    pub(crate) slowest_jobs: Vec<JobReport>,
    pub(crate) job_count: usize,
    pub(crate) trial: Vec<String>,
}

impl Digest {
    pub fn of(record: &Record) -> Self {
        let is_notable =
            |row: &&Row| matches!(row.verdict, Verdict::Fail | Verdict::Skip) || row.is_flaky();
        let mut notable: Vec<_> = record.rows.iter().filter(is_notable).collect();
        notable.sort_by_key(|row| {
            (row.verdict != Verdict::Fail, row.is_regression(), !row.is_flaky())
        });
        let others = record.rows.iter().filter(|row| !is_notable(row));
        let files =
            notable.iter().copied().chain(others).flat_map(|row| row.log.iter().chain(&row.files));
        let mut jobs: Vec<_> = record.jobs.iter().collect();
        jobs.sort_by(|a, b| b.seconds.total_cmp(&a.seconds));
        Self {
            notable: notable.iter().take(NOTABLE_ROWS).map(|row| outline(row)).collect(),
            notable_count: notable.len(),
            problem: record.problems().first().map(|(kind, _)| *kind),
            files_dir: record.files_dir(),
            files: distinct(files),
            stages: record.stages.clone(),
            slowest_jobs: jobs.into_iter().take(SLOWEST_JOBS).map(slim_job).collect(),
            job_count: record.jobs.len(),
            trial: record.trial_reasons(),
        }
    }
}

fn distinct<'a>(files: impl Iterator<Item = &'a String>) -> Vec<String> {
    let mut seen = std::collections::HashSet::new();
    files.filter(|file| seen.insert(*file)).take(KEPT_FILES).cloned().collect()
}

fn slim_job(job: &JobReport) -> JobReport {
    let mut slim = job.clone();
    slim.details = Default::default();
    slim
}
