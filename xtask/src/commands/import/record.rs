//! A stored run, judged by the same code as a live one.

use eval_core::pipeline::assemble::{Assembly, Rerun};
use eval_core::pipeline::sanitizer;
use eval_model::plan::{Ending, Job, Plan, ResultSpec};
use eval_model::suite::Suite;
use eval_model::{Labels, Record, Trigger, names, shell};
use harvester::import::PastRun;

use crate::evaluate::conceal;

pub(super) fn of(run: PastRun, suite: &Suite) -> Record {
    let mut suite = suite.clone();
    if run.gate == Some(true) && suite.baselines.is_empty() {
        // The gate held, so each report said what that night's baselines asked of it.
        let cells = run.entries.iter().flat_map(|(_, harvest)| &harvest.cells);
        suite.baselines = cells
            .filter_map(|cell| Some((cell.name.clone(), sanitizer::baseline_of(cell)?)))
            .collect();
    }
    let job = |(entry, _): &(String, _)| Job {
        entry: entry.clone(),
        results: vec![ResultSpec::default()],
        ..Job::default()
    };
    let plan = Plan { jobs: run.entries.iter().map(job).collect(), ..Plan::default() };
    let rerun = Today(&suite.name);
    let mut assembly = Assembly::new(&suite, &plan, &rerun);
    for (index, (_, harvest)) in run.entries.into_iter().enumerate() {
        assembly.ended(index, &Ending::Exited(0).into(), harvest, None);
    }
    let mut whole = assembly.finish(Vec::new());
    if run.gate == Some(false) {
        whole.rows.extend(sanitizer::unexplained_gate(&whole.rows));
    }
    // The record must not depend on where the old runs were checked out.
    whole.rows.iter_mut().for_each(|row| row.source = None);
    // Nothing is known of how long the jobs took.
    whole.jobs.retain(|job| !job.details.is_empty());

    let mut record = Record::new(&suite.name, run.time, Vec::new());
    record.run_id = names::slug(&run.id);
    record.workflow_run = Some(run.id);
    record.trigger = if run.manual { Trigger::Manual } else { Trigger::Scheduled };
    record.commit = run.commit;
    record.repo_url =
        run.run_url.as_deref().and_then(|url| Some(url.split_once("/actions/runs/")?.0.to_owned()));
    record.run_url = run.run_url;
    let mut record = whole.into_record(record, &suite, &Labels::new());
    conceal::record(&mut record, &conceal::inherited());
    record
}

/// An old failure is run again with today's configuration of this suite.
struct Today<'a>(&'a str);

impl Rerun for Today<'_> {
    fn job(&self, job: &Job) -> String {
        self.entry(&job.entry)
    }
    fn narrowed(&self, job: &Job, _: Labels) -> String {
        self.job(job)
    }
    fn entry(&self, entry: &str) -> String {
        shell::join([
            "owlet",
            "run",
            "--suite",
            self.0,
            "--only",
            &glob::Pattern::escape(entry),
            "--out",
            "rerun.json",
        ])
    }
    fn validate(&self) -> String {
        "owlet validate".to_owned()
    }
}
