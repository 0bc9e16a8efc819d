//! How long each job took last time.

use std::collections::HashMap;
use std::time::Duration;

use eval_model::History;
use eval_model::plan::job_id;

/// By job id.
pub(super) fn durations(history: &History) -> HashMap<String, Duration> {
    // The run that measured comes last and so wins: a broken night's jobs end early.
    let runs = [history.latest(), history.last_measured()].into_iter().flatten();
    let timed = runs.flat_map(|run| &run.jobs).filter_map(|job| {
        Some((job_id(&job.entry, &job.params), Duration::try_from_secs_f64(job.seconds).ok()?))
    });
    timed.collect()
}
