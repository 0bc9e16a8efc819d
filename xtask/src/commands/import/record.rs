//! A stored run, judged by the same code as a live one.

use std::path::Path;

use eval_model::plan::Job;
use eval_model::results::ResultSpec;
use eval_model::suite::Suite;
use eval_model::{FailureKind, Record, Row, Trigger, names};
use evaluator::{Rerun, conceal, files};
use harvester::import::PastRun;
use workloads::sanitizers;

use crate::surroundings;

pub(super) fn of(run: PastRun, suite: &Suite) -> Record {
    let mut suite = suite.clone();
    if run.gate == Some(true) && suite.baselines.is_empty() {
        // The gate held, so each report said what that night's baselines asked of it.
        let cells = run.entries.iter().flat_map(|(_, harvest)| &harvest.cells);
        suite.baselines = cells
            .filter_map(|cell| Some((cell.name.clone(), sanitizers::baseline_of(cell)?)))
            .collect();
    }
    let mut record = Record::new(&suite.name, run.time, Vec::new());
    record.run_id = names::slug(&run.id);
    record.workflow_run = Some(run.id);
    record.trigger = if run.manual { Trigger::Manual } else { Trigger::Scheduled };
    record.commit = run.commit;
    let of_run = |url: &str| Some(url.split_once("/actions/runs/")?.0.to_owned());
    record.repo_url = run.repo_url.or(run.run_url.as_deref().and_then(of_run));
    record.run_url = run.run_url;

    // An old failure is run again with today's configuration of this suite.
    let rerun = Rerun::Suite {
        program: "owlet".to_owned(),
        suite_flags: vec!["--suite".to_owned(), suite.name.clone()],
        run_flags: Vec::new(),
    };
    let job = |(entry, harvest)| {
        (Job { entry, results: vec![ResultSpec::default()], ..Job::default() }, harvest)
    };
    let jobs = run.entries.into_iter().map(job).collect();
    let mut record = evaluator::judge_harvests(&suite, jobs, &rerun, record);
    if run.gate == Some(false) && record.counts().fail == 0 {
        let reason = "the job failed that night, and no report shows why";
        record.rows.push(Row::about_run(FailureKind::Evidence, reason));
    }
    // The record must not depend on where the old runs were checked out.
    record.rows.iter_mut().for_each(|row| row.source = None);
    // Nothing is known of how long the jobs took.
    record.jobs.retain(|job| !job.details.is_empty());
    conceal::record(&mut record, &surroundings::secrets());
    record
}

/// Copies each row's files beside the record, as `<cell>/<file name>`.
pub(super) fn keep_reports(record: &mut Record, record_file: &Path) -> anyhow::Result<()> {
    let folder = record_file.with_file_name(record.files_dir());
    for row in &mut record.rows {
        for file in &mut row.files {
            let name = Path::new(file).file_name().unwrap_or_default().to_string_lossy();
            let kept = format!("{}/{name}", names::slug(row.cell.as_deref().unwrap_or_default()));
            files::write_whole(
                &folder.join(&kept),
                conceal::content(Path::new(file), &surroundings::secrets())?,
            )?;
            *file = kept;
        }
    }
    Ok(())
}
