//! All the cases of one run, on several workers.

use std::sync::Arc;

use process::Interrupt;
use tokio::task::JoinSet;

use crate::case::{self, write_inputs};
use crate::launch::Launch;
use crate::reports::{CellsFile, Reports};
use crate::tools::Tools;
use crate::workloads::{Check, Workload};
use crate::{CaseResult, Options, Result, Summary};

/// A case that has just ended.
pub struct Ended<'a> {
    pub id: &'a str,
    pub result: &'a CaseResult,
    /// For a bad outcome, the shell command that runs the case again.
    pub replay: Option<&'a str>,
    /// How many cases have ended, of all.
    pub done: (usize, usize),
}

/// Runs the workload and writes its reports. A case is never replaced by another.
///
/// An interrupt stops the running cases, and still leaves whole reports.
pub async fn run(
    workload: &Workload,
    options: &Options,
    interrupt: &Interrupt,
    mut ended: impl FnMut(Ended<'_>),
) -> Result<Summary> {
    let mut cells = CellsFile::create(options.cells.as_deref())?;
    let summary = run_all(workload, options, interrupt, &mut cells, &mut ended).await;
    if let Err(error) = &summary {
        // The error may well be that nothing can be written.
        let _ = cells.setup_error(error);
    }
    summary
}

async fn run_all(
    workload: &Workload,
    options: &Options,
    interrupt: &Interrupt,
    cells: &mut CellsFile,
    ended: &mut impl FnMut(Ended<'_>),
) -> Result<Summary> {
    let plan = (workload.plan)(options)?;
    let tools = if options.dry_run {
        None
    } else {
        let found = Tools::find(options, plan.gfx_target_version, workload.needs, interrupt);
        Some(Arc::new(found.await?))
    };
    let device_id = tools.as_deref().and_then(Tools::device_id);
    let summary = Summary::new(workload.name, options, &plan, device_id);
    let mut reports = Reports::create(options, summary)?;
    cells.begin(reports.summary(), options)?;

    let (mut done, all) = (0, plan.checks.len());
    let mut waiting = plan.checks.into_iter().enumerate();
    let mut running: JoinSet<(usize, Box<dyn Check>, Result<CaseResult>)> = JoinSet::new();
    let mut go_on = true;
    loop {
        while go_on && running.len() < options.workers && !interrupt.is_raised() {
            let Some((position, check)) = waiting.next() else { break };
            let folder = reports.folder_of(&*check);
            write_inputs(&*check, &folder)?;
            reports.started(&*check)?;
            let (tools, interrupt) = (tools.clone(), interrupt.clone());
            let timeout = options.timeout.unwrap_or_else(|| check.timeout());
            running.spawn(async move {
                let result = match tools.as_deref() {
                    Some(tools) => {
                        let (folder, interrupt) = (&folder, &interrupt);
                        let launch = Launch { folder, tools, timeout, problems: 1, interrupt };
                        case::run(&*check, launch).await
                    }
                    None => Ok(CaseResult::not_run()),
                };
                (position, check, result)
            });
        }
        let Some(joined) = running.join_next().await else { break };
        let (position, check, result) =
            joined.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()));
        let result = result?;
        let replay = result.outcome.is_bad().then(|| options.replay(&check.selection()));
        // Only sampled cases are many enough to be worth cutting short.
        go_on &= !result.outcome.is_bad() || options.continue_on_failure || plan.sampler.is_none();
        cells.case(position, &*check, &reports.folder_of(&*check), &result, replay.as_deref())?;
        done += 1;
        ended(Ended {
            id: &check.id(),
            result: &result,
            replay: replay.as_deref(),
            done: (done, all),
        });
        reports.ended(position, check, result)?;
    }
    reports.finish(cells)
}
