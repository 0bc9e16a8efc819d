//! Turns result files into cells, with a module for each format. It never decides a verdict.
//!
//! Nothing here fails: a file that is absent, stale or damaged becomes a fault of the [`Harvest`],
//! beside the cells that could be read.

mod collect;
mod find;
mod formats;
pub mod import;
mod json;
mod problem;
mod recognise;

use std::path::PathBuf;

use eval_model::limits;
use eval_model::plan::{Format, Harvest, HarvestFaultKind, Job};

use crate::collect::Collector;
pub use crate::find::Snapshot;

/// How many more results than cells a job may give when they are rolled up.
const ROLL_UP_ALLOWANCE: usize = 10;

/// Reads what `job` wrote since `before` was taken.
pub fn harvest(job: &Job, before: &Snapshot) -> Harvest {
    let allowance = if job.forms.roll_up.is_some() { ROLL_UP_ALLOWANCE } else { 1 };
    let mut out = Collector::new(limits::CELLS * allowance, Some(&job.out_dir));
    let mut files = Vec::new();
    for spec in &job.results {
        let found = find::files_of(spec, &job.out_dir, before);
        files.extend(found.fresh.into_iter().map(|path| (path, spec.format)));
        found.faults.into_iter().for_each(|fault| out.fault(HarvestFaultKind::Absent, fault));
    }
    formats::read_all(files, before, &mut out);
    out.finish()
}

/// Reads files that already exist, as the results of one job. With no `format`, each is recognised by its content.
pub fn read_files(paths: &[PathBuf], format: Option<Format>) -> Harvest {
    let mut out = Collector::new(limits::CELLS, None);
    formats::read_all(paths.iter().map(|path| (path.clone(), format)).collect(), &Snapshot::default(), &mut out);
    out.finish()
}
