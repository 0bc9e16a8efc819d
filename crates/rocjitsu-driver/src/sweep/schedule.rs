//! The batches of one sweep on several workers, until they or the budget run out.

use std::collections::{BTreeSet, VecDeque};
use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant};

use gemm_sweep::{Night, Problem, Verdict};
use process::Interrupt;
use tokio::task::{JoinSet, LocalSet};
use workloads::sweep::{Ending, OVERTIME};

use super::bench::{self, Bench};
use super::inputs;
use super::journal::{self, Results};
use super::options::Sweep;
use super::progress::Progress;
use super::reports::{Report, Reports};
use crate::files::{create_folder, write_text};
use crate::reports::{CellsFile, machine_line};
use crate::tools::{Tools, read_config};
use crate::{Error, Options, Result, converter};

/// Of each problem. Split-K solutions need a large K, which is slow to emulate.
const TIMEOUT: Duration = Duration::from_secs(900);
/// Saving takes one part in this many of the time.
const SAVING_SHARE: u32 = 300;
/// If this many shards fail before any kernel has run, the machine is at fault.
const MOST_DEAD_SHARDS: usize = 16;

/// Runs the sweep, and shows `tell` a line now and then. An interrupt keeps what was proved.
pub async fn run(
    options: &Options,
    sweep: &Sweep,
    interrupt: &Interrupt,
    mut tell: impl FnMut(&str),
) -> Result<Report> {
    let report = LocalSet::new().run_until(begin(options, sweep, interrupt, &mut tell)).await;
    if let Err(error) = &report {
        // The error may well be that nothing can be written.
        let _ =
            CellsFile::append_to(options.cells.as_deref()).and_then(|mut it| it.setup_error(error));
    }
    report
}

async fn begin(
    options: &Options,
    sweep: &Sweep,
    interrupt: &Interrupt,
    tell: &mut dyn FnMut(&str),
) -> Result<Report> {
    let start = Instant::now();
    let version = inputs::target_version(&options.target)?;
    let library = Arc::new(inputs::library(options, sweep)?);
    let options = &Options { library_dir: Some(library.folder.clone()), ..options.clone() };
    let (tools, config) = if options.dry_run {
        let config = options.config.as_ref().map(|it| read_config(it, &options.target, version));
        (None, config.transpose().map_err(|fault| Error::Setup(vec![fault]))?)
    } else {
        let tools = Tools::find(options, version, converter::needs, interrupt).await?;
        let config = tools.config.clone();
        (Some(tools), Some(config))
    };
    let night = inputs::night(&library, config.as_ref(), options, sweep)?;
    let batches = inputs::batches(&night, sweep);

    let machine = machine_line(options, tools.as_ref().and_then(Tools::device_id).as_deref());
    let problems = batches.iter().map(Vec::len).sum();
    let reports = Reports {
        folder: create_folder(&options.reports)?,
        options,
        sweep,
        start,
        problems,
        machine,
    };
    journal::write_plan(&reports.folder, &library, &night, &batches)?;
    let Some(tools) = tools else {
        if sweep.solution.is_some() {
            write_text(
                &reports.folder.join("input.yaml"),
                &bench::input(&library, &batches.concat()),
            )?;
        }
        return reports.save(&night, Ending::DryRun, 0, false);
    };
    let deadline = sweep.budget.map(|budget| Instant::now() + budget);
    let bench = Bench {
        library,
        known: night.known().clone(),
        tools,
        reports: reports.folder.clone(),
        timeout: options.timeout.unwrap_or(TIMEOUT),
        interrupt: interrupt.clone(),
        last_call: deadline.map(|deadline| deadline + OVERTIME / 2),
        tallies: Default::default(),
    };
    let run = Run {
        results: Results::create(&reports.folder)?,
        progress: Progress::new(problems),
        bench: Rc::new(bench),
        waiting: batches.into(),
        reports,
        night,
        deadline,
        dead_shards: BTreeSet::new(),
        first_trouble: None,
    };
    run.until_done(tell).await
}

struct Run<'a> {
    bench: Rc<Bench>,
    reports: Reports<'a>,
    results: Results,
    progress: Progress,
    night: Night,
    waiting: VecDeque<Vec<Problem>>,
    deadline: Option<Instant>,
    /// Those with a new failure, and the first thing that went wrong. They count only while no
    /// kernel has run.
    dead_shards: BTreeSet<usize>,
    first_trouble: Option<String>,
}

impl Run<'_> {
    async fn until_done(mut self, tell: &mut dyn FnMut(&str)) -> Result<Report> {
        let mut running = JoinSet::new();
        let (mut is_saved, mut save_at) = (true, Instant::now());
        loop {
            while running.len() < self.reports.options.workers {
                let Some(batch) = self.next_batch(running.is_empty()) else { break };
                let bench = Rc::clone(&self.bench);
                running.spawn_local(async move { bench.settle(&batch).await });
            }
            tokio::select! {
                biased;
                () = tokio::time::sleep_until(save_at.into()), if !is_saved => {
                    let started = Instant::now();
                    self.save(Ending::Unfinished, self.has_reached())?;
                    (is_saved, save_at) = (true, Instant::now() + started.elapsed() * SAVING_SHARE);
                }
                joined = running.join_next() => {
                    let Some(joined) = joined else { break };
                    let settled = joined.unwrap_or_else(|it| std::panic::resume_unwind(it.into_panic()));
                    self.take(settled?, tell)?;
                    is_saved = false;
                }
            }
        }
        self.finish()
    }

    fn has_reached(&self) -> bool {
        self.bench.tallies.has_reached.get()
    }

    fn is_dead(&self) -> bool {
        !self.has_reached() && self.dead_shards.len() >= MOST_DEAD_SHARDS
    }

    /// However small the budget, one batch runs.
    fn next_batch(&mut self, is_idle: bool) -> Option<Vec<Problem>> {
        let is_first = is_idle && self.bench.tallies.launches() == 0;
        let is_late = self.deadline.is_some_and(|deadline| Instant::now() > deadline);
        if (is_late && !is_first) || self.bench.interrupt.is_raised() || self.is_dead() {
            return None;
        }
        loop {
            let mut batch = self.waiting.pop_front()?;
            batch.retain(|problem| self.night.is_needed(problem));
            if !batch.is_empty() {
                return Some(batch);
            }
        }
    }

    fn take(&mut self, settled: Vec<(Problem, Verdict)>, tell: &mut dyn FnMut(&str)) -> Result<()> {
        let library = &self.bench.library;
        self.results.add(library, self.reports.options, &settled)?;
        for (problem, verdict) in settled {
            let solution = &library.solutions[problem.solution];
            match &verdict {
                Verdict::Failed(fault) if !self.night.was_failing(&problem) => {
                    self.dead_shards.insert(solution.shard);
                    let logs = fault.folder.iter().map(|it| format!("; see {}", it.display()));
                    let trouble = || fault.cause.clone() + &logs.collect::<String>();
                    self.first_trouble.get_or_insert_with(trouble);
                }
                Verdict::Refused(why) => {
                    self.first_trouble.get_or_insert_with(|| format!("it was refused ({why})"));
                }
                _ => {}
            }
            self.progress.note(library, &problem, &verdict, tell);
            self.night.note(problem, verdict);
        }
        Ok(())
    }

    fn save(&self, ending: Ending, is_trusted: bool) -> Result<Report> {
        self.reports.save(&self.night, ending, self.bench.tallies.launches(), is_trusted)
    }

    fn finish(self) -> Result<Report> {
        let is_left = self.waiting.iter().flatten().any(|problem| self.night.is_needed(problem));
        let ending = match is_left {
            _ if self.bench.interrupt.is_raised() || self.is_dead() => Ending::Unfinished,
            true => Ending::BudgetSpent,
            false => Ending::Finished,
        };
        let is_replay = self.reports.sweep.solution.is_some();
        let fault = match &self.first_trouble {
            _ if self.has_reached() || (is_replay && !self.dead_shards.is_empty()) => None,
            Some(trouble) => Some(format!(
                "no solution's kernel ran under the detector, so check that the client, the library and the emulator belong together; of the first problem: {trouble}"
            )),
            None if self.bench.tallies.launches() == 0 && ending == Ending::Finished => Some(
                "no solution can run here; left-out.jsonl among the reports says why".to_owned(),
            ),
            None => None,
        };
        let report = self.save(ending, fault.is_none())?;
        fault.map_or(Ok(report), |fault| Err(Error::Setup(vec![fault])))
    }
}
