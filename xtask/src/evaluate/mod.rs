//! One run of a suite: plan, prepare the machine, run, harvest, judge, and write the record.

pub(crate) mod conceal;
mod flags;
mod keep;
mod options;
mod origin;
mod prepare;
mod rerun;
mod session;
mod work_folder;

use std::path::Path;
use std::time::{Duration, Instant};

use eval_core::pipeline::assemble::{Assembled, Assembly};
use eval_core::pipeline::{confirm, kernels, machine, numbers, repeats};
use eval_model::plan::Plan;
use eval_model::suite::Suite;
use eval_model::{FailureKind, History, Record, Row, Stage, Trigger};
pub(crate) use flags::{Chosen, RunFlags, suite_flags};
use gpu_runner::Executor;
pub(crate) use keep::{locate_files, store};
pub(crate) use options::{Placement, Selection};
pub(crate) use origin::{Kind, Origin, upstream_workflow_run, workflow_run};
use process::Interrupt;
pub(crate) use rerun::{Invocation, in_workflow, owlet};
use secrets::Secrets;

use self::prepare::{Preparation, Prepared};
use self::session::{Session, Surroundings};
use self::work_folder::WorkFolder;
use crate::commands::registry;
use crate::{files, output, trim};

pub(crate) struct Evaluation<'a> {
    pub(crate) suite: &'a Suite,
    /// The flags that chose the suite, for reproduction commands.
    pub(crate) suite_flags: Vec<String>,
    pub(crate) selection: &'a Selection,
    pub(crate) placement: &'a Placement,
    pub(crate) origin: &'a Origin,
    /// None if there is a history that could not be read.
    pub(crate) past: Option<&'a History>,
    pub(crate) work_dir: &'a Path,
    /// The record's file. Kept files go beside it.
    pub(crate) out: &'a Path,
    /// The secrets of the surroundings. The suite's own are added.
    pub(crate) secrets: Secrets,
    pub(crate) interrupt: &'a Interrupt,
    /// Whether to print no progress.
    pub(crate) quiet: bool,
}

impl Evaluation<'_> {
    /// Runs the suite. Whatever goes wrong is in the record; an error means that none could be
    /// written.
    pub(crate) async fn run(&self) -> anyhow::Result<Record> {
        files::check_writable(self.out)?;
        let unfinished =
            Row::about_run(FailureKind::Interrupted, "Owlet was killed before the run ended");
        let is_part = self.selection.is_part() || !self.suite.set.is_empty();
        if !files::is_stream(self.out) {
            self.origin.refuse(self.suite, is_part, unfinished.clone(), self.out)?;
        }
        let secrets = conceal::with_suite(self.secrets.clone(), self.suite);
        output::conceal(&secrets);
        let refuse = |error: anyhow::Error, secrets: &Secrets| {
            let mut why = misconfigured(&error);
            conceal::row(&mut why, secrets);
            self.origin.refuse(self.suite, is_part, why, self.out)
        };
        let (folder, mut plan) = match self.claim_and_plan() {
            Ok(both) => both,
            Err(error) => return refuse(error, &secrets),
        };
        let secrets = conceal::with_plan(secrets, &mut plan);
        output::conceal(&secrets);
        let executor =
            match self.placement.executor(self.suite, &folder.path, &secrets, self.interrupt) {
                Ok(executor) => executor,
                Err(error) => return refuse(error, &secrets),
            };

        folder.detour().iter().filter(|_| !self.quiet).for_each(output::warning);
        let tell = || {
            output::progress(
                "Waiting for another run here, whose jobs write to the same result files",
            )
        };
        let _turn = work_folder::take_turn(&folder, &plan, self.interrupt, tell).await;
        let queue_time = executor.longest_queue_time();
        let surroundings = Surroundings {
            folder: &folder,
            secrets,
            interrupt: self.interrupt,
            queue_time,
            has_lost_a_job: false.into(),
        };
        let record = self.execute(&executor, &plan, &surroundings, &unfinished).await;
        // A second Ctrl-C does not wait for a cluster to end its jobs.
        let was_left = self.interrupt.is_forced() && self.placement.is_slurm();
        let may_have_survivors = surroundings.has_lost_a_job.get() || was_left;
        folder.release(&plan, may_have_survivors);
        record
    }

    /// The jobs, as they would run in the named work folder.
    pub(crate) fn plan(&self) -> anyhow::Result<Plan> {
        self.plan_in(self.work_dir)
    }

    fn plan_in(&self, work_dir: &Path) -> anyhow::Result<Plan> {
        let plan =
            self.selection.plan(self.suite, self.past.unwrap_or(&History::default()), work_dir)?;
        anyhow::ensure!(
            self.past.is_some() || !plan.jobs.iter().any(|job| job.rotating),
            "a rotating entry cannot run while the history is unreadable, as it would drop the failures that it carries"
        );
        Ok(plan)
    }

    fn claim_and_plan(&self) -> anyhow::Result<(WorkFolder, Plan)> {
        let folder = WorkFolder::claim(&options::absolute(self.work_dir)?)?;
        if folder.moves_back() {
            // Planning refuses an output folder that is the user's.
            self.plan()?;
        }
        let plan = self.plan_in(&folder.path)?;
        Ok((folder, plan))
    }

    async fn execute(
        &self,
        executor: &Executor,
        plan: &Plan,
        surroundings: &Surroundings<'_>,
        unfinished: &Row,
    ) -> anyhow::Result<Record> {
        let (work_dir, secrets) = (&surroundings.folder.path, &surroundings.secrets);
        let preparation =
            Preparation { suite: self.suite, executor, work_dir, secrets, quiet: self.quiet };
        let mut prepared = preparation.run(plan.jobs.iter().any(|job| job.recipe.is_some())).await;
        let invocation = self.invocation();
        let mut assembly = Assembly::new(self.suite, plan, &invocation);
        let mut troubles = Vec::from_iter(prepared.refusal.take());

        if troubles.is_empty() {
            let started = Instant::now();
            let mut checkpoint = self.checkpoints(plan, &prepared, unfinished, secrets);
            let jobs = plan.jobs.iter().enumerate().collect();
            executor
                .run(
                    &plan.jobs,
                    &mut Session::new(
                        &mut assembly,
                        jobs,
                        self.quiet,
                        surroundings,
                        &mut checkpoint,
                    ),
                )
                .await;
            drop(checkpoint);
            prepared.stages.push(stage("jobs", started.elapsed(), !self.interrupt.is_raised()));

            let probed_whole_run =
                self.placement.gpus.is_none() && plan.trial.is_empty() && !self.origin.is_trial();
            troubles.extend(
                self.past
                    .filter(|_| probed_whole_run)
                    .and_then(|past| machine::lost_gpus(past, &prepared.machine)),
            );
            let absent = self.suite.baselines_path.as_ref().filter(|file| !file.exists());
            troubles.extend(
                self.past.zip(absent).and_then(|(past, file)| machine::lost_baselines(past, file)),
            );
            if self.interrupt.is_raised() {
                troubles.push(Row::about_run(
                    FailureKind::Interrupted,
                    "the run was stopped before its end",
                ));
            }
        }
        let repeatable = (self.suite.confirm > 0 && troubles.is_empty()).then(|| assembly.clone());
        let mut record = self.record(plan, &prepared, assembly.finish(troubles))?;
        if let Some(past) = self.past {
            kernels::note_change(&mut record, past);
        }
        store(&mut record, self.out, secrets)?;
        if let Err(error) = registry::write_reports(plan, &record, secrets) {
            output::warning(format_args!("{error:#}"));
        }
        if let Some(assembly) = repeatable {
            self.confirm(executor, plan, surroundings, assembly, &mut record).await?;
        }
        Ok(record)
    }

    /// Saves the finished results as the run goes, so that a kill loses few. This takes at most 5%
    /// of its time.
    fn checkpoints<'a>(
        &'a self,
        plan: &'a Plan,
        prepared: &'a Prepared,
        unfinished: &'a Row,
        secrets: &'a Secrets,
    ) -> impl FnMut(&Assembly) + 'a {
        let mut due = Instant::now();
        move |assembly| {
            let started = Instant::now();
            if started < due || files::is_stream(self.out) {
                return;
            }
            let mut so_far = assembly.clone().finish(vec![unfinished.clone()]);
            so_far.rows.iter_mut().for_each(|row| (row.log, row.files) = (None, Vec::new()));
            let save = |mut record| {
                conceal::record(&mut record, secrets);
                trim::flatten(&mut record);
                files::write_checkpoint(self.out, &record)
            };
            if let Err(error) = self.record(plan, prepared, so_far).and_then(save) {
                output::warning(format_args!("{error:#}"));
            }
            due = Instant::now() + started.elapsed() * 20;
        }
    }

    /// Runs the jobs whose values look like a step again, and stores what they measure as samples.
    async fn confirm(
        &self,
        executor: &Executor,
        plan: &Plan,
        surroundings: &Surroundings<'_>,
        mut assembly: Assembly<'_>,
        record: &mut Record,
    ) -> anyhow::Result<()> {
        let Some(past) =
            self.past.filter(|_| record.trigger == Trigger::Scheduled && record.trial.is_empty())
        else {
            return Ok(());
        };
        let suspects = confirm::suspects(past, record, &self.suite.thresholds);
        let (positions, jobs) =
            repeats::jobs_of(plan, record, suspects.iter().map(|suspect| suspect.key.as_str()));
        if jobs.is_empty() {
            return Ok(());
        }
        let started = Instant::now();
        for round in 1..=self.suite.confirm {
            output::progress(format_args!(
                "confirming {}, round {round} of {}",
                numbers::count(jobs.len(), "job"),
                self.suite.confirm
            ));
            let placed = positions.iter().copied().zip(&jobs).collect();
            executor
                .run(
                    &jobs,
                    &mut Session::new(&mut assembly, placed, true, surroundings, &mut |_| {}),
                )
                .await;
            if self.interrupt.is_raised() {
                break;
            }
            repeats::add_samples(
                record,
                positions.iter().flat_map(|&position| assembly.rows(position)),
            );
        }
        record.stages.push(stage("confirmation", started.elapsed(), !self.interrupt.is_raised()));
        files::write_record(self.out, record)
    }

    fn record(
        &self,
        plan: &Plan,
        prepared: &Prepared,
        assembled: Assembled,
    ) -> anyhow::Result<Record> {
        let mut record = self.origin.record(&self.suite.name, Vec::new())?;
        record.trial.extend(plan.trial.iter().cloned());
        record.shard.clone_from(&plan.shard);
        record.stages.clone_from(&prepared.stages);
        record.machine.clone_from(&prepared.machine);
        record.toolchain.clone_from(&prepared.toolchain);
        record.provenance.clone_from(&prepared.provenance);
        machine::add_aorta_versions(&mut record, &prepared.aorta_versions);
        Ok(assembled.into_record(record, self.suite, &prepared.preflight))
    }

    fn invocation(&self) -> Invocation {
        let executor =
            self.placement.is_slurm().then(|| ["--executor".to_owned(), "slurm".to_owned()]);
        let overrides = self
            .suite
            .set
            .iter()
            .map(|(name, value)| ["--set".to_owned(), format!("{name}={value}")]);
        Invocation {
            suite_flags: self.suite_flags.clone(),
            run_flags: executor.into_iter().chain(overrides).flatten().collect(),
        }
    }
}

pub(crate) fn misconfigured(error: &anyhow::Error) -> Row {
    Row::about_run(FailureKind::Configuration, conceal::inherited().masked(format!("{error:#}")))
}

fn stage(name: &str, elapsed: Duration, ok: bool) -> Stage {
    let mut stage = Stage::default();
    (stage.name, stage.seconds, stage.ok) = (name.to_owned(), elapsed.as_secs_f64(), ok);
    stage
}
