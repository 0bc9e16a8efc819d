//! One run of a suite: plan, prepare the machine, run, harvest, judge, and write the record.

use std::path::{Path, PathBuf};
use std::pin::Pin;
use std::time::Instant;

use anyhow::Context;
use eval_model::plan::Plan;
use eval_model::suite::Suite;
use eval_model::{FailureKind, History, Record, Row, Trigger};
use gpu_runner::Executor;
use secrets::Secrets;
use workloads::sanitizers;

use crate::assemble::{Assembled, Assembly};
use crate::confirm::confirm;
use crate::event::{Event, Listener};
use crate::options::{Environment, Placement, Selection};
use crate::origin::{Origin, misconfigured};
use crate::prepare::{Preparation, Prepared, stage};
use crate::repeater::Repeater;
use crate::rerun::Rerun;
use crate::session::{Session, Surroundings};
use crate::work_folder::{self, WorkFolder};
use crate::{conceal, files, keep, machine, operator_reports, select, trim};

/// The suite's own files, `work_dir` and `out` are taken as given, and may lie outside the root.
pub struct Evaluation<'a> {
    /// Where jobs and probes start, and what paths in the matrix start from.
    pub root: &'a Path,
    pub suite: &'a Suite,
    pub selection: Selection,
    pub placement: Placement,
    pub origin: &'a Origin,
    pub environment: Environment,
    pub rerun: Rerun,
    /// None if there is a history that could not be read.
    pub past: Option<&'a History>,
    pub work_dir: &'a Path,
    /// The record's file. Kept files go beside it.
    pub out: &'a Path,
    pub listener: Listener<'a>,
}

impl Evaluation<'_> {
    /// Runs the suite. Whatever goes wrong is in the record; an error means that none could be
    /// written.
    pub async fn run(&self) -> anyhow::Result<Record> {
        let past = self.past.filter(|_| self.suite.confirm > 0);
        let run = self.run_then(past.is_some(), async |mut record, repeater| {
            let counts = record.trigger == Trigger::Scheduled && record.trial.is_empty();
            if let Some((past, repeater)) = past.zip(repeater).filter(|_| counts)
                && confirm(self.suite, past, &mut record, repeater, self.listener).await
            {
                files::write_record(self.out, &record)?;
            }
            Ok(record)
        });
        // Unboxed, its type is too deep for a caller's compiler limits.
        (Box::pin(run) as Pin<Box<dyn Future<Output = _>>>).await
    }

    /// Runs the suite, and hands over its stored record. If it `may_repeat` and nothing troubled
    /// the run, its jobs can be run again until `then` returns.
    pub(crate) async fn run_then<T>(
        &self,
        may_repeat: bool,
        then: impl AsyncFnOnce(Record, Option<Repeater<'_>>) -> anyhow::Result<T>,
    ) -> anyhow::Result<T> {
        files::check_writable(self.out)?;
        let unfinished =
            Row::about_run(FailureKind::Interrupted, "Owlet was killed before the run ended");
        let is_part = self.selection.is_part() || !self.suite.set.is_empty();
        if !files::is_stream(self.out) {
            self.origin.refuse(self.suite, is_part, unfinished.clone(), self.out)?;
        }
        let mut secrets = self.secrets();
        let refuse = |error: anyhow::Error, secrets: &Secrets| {
            self.origin.refuse(self.suite, is_part, misconfigured(&error, secrets), self.out)
        };
        let (folder, plan) = match self.claim_and_plan(&mut secrets) {
            Ok(both) => both,
            Err(error) => return then(refuse(error, &secrets)?, None).await,
        };
        let executor = match self.executor(&folder.path, &secrets) {
            Ok(executor) => executor,
            Err(error) => return then(refuse(error, &secrets)?, None).await,
        };

        let (interrupt, listener) = (&self.environment.interrupt, self.listener);
        folder.detour().map(Event::Detour).into_iter().for_each(listener);
        let _turn =
            work_folder::take_turn(&folder, &plan, interrupt, || listener(Event::Waiting)).await;
        let queue_time = executor.longest_queue_time();
        let surroundings = Surroundings {
            folder: &folder,
            secrets,
            interrupt,
            listener,
            queue_time,
            has_lost_a_job: false.into(),
        };
        let result =
            match self.execute(&executor, &plan, &surroundings, &unfinished, may_repeat).await {
                Ok((record, repeater)) => then(record, repeater).await,
                Err(error) => Err(error),
            };
        // A second Ctrl-C does not wait for a cluster to end its jobs.
        let was_left = interrupt.is_forced() && self.placement.on_slurm;
        let may_have_survivors = surroundings.has_lost_a_job.get() || was_left;
        folder.release(&plan, may_have_survivors);
        result
    }

    /// Runs the `setup` stages alone. The row says why one failed.
    pub(crate) async fn build(&self) -> anyhow::Result<Result<(), Box<Row>>> {
        let (work_dir, secrets) = (&absolute(self.work_dir)?, &self.secrets());
        files::check_folder_writable(work_dir)?;
        let executor = &self.executor(work_dir, secrets)?;
        let preparation =
            Preparation { suite: self.suite, executor, work_dir, secrets, listener: self.listener };
        let mut built = preparation.build(&mut Vec::new()).await;
        built.as_mut().err().into_iter().for_each(|row| conceal::row(row, secrets));
        Ok(built)
    }

    /// The jobs, as they would run in the named work folder. Nothing is written.
    pub fn plan(&self) -> anyhow::Result<Plan> {
        self.plan_in(self.work_dir, &mut self.secrets())
    }

    /// The secrets that are known before there is a plan.
    fn secrets(&self) -> Secrets {
        let Environment { variables, secrets, .. } = &self.environment;
        let mut secrets = conceal::with_suite(secrets.clone(), self.suite);
        variables.iter().for_each(|(name, value)| secrets.learn_variable(name, value));
        (self.listener)(Event::Secrets(&secrets));
        secrets
    }

    fn plan_in(&self, work_dir: &Path, secrets: &mut Secrets) -> anyhow::Result<Plan> {
        let Selection { only, shard, cell } = self.selection.clone();
        anyhow::ensure!(
            shard.is_none() || !self.suite.baselines.keys().any(|key| sanitizers::is_case(key)),
            "a suite with sanitizer verdicts cannot be sharded, as no shard could tell that a case is absent; run it whole"
        );
        let options = planner::PlanOptions {
            // Messages then name files as the user wrote them.
            root: if self.root == Path::new(".") { PathBuf::new() } else { absolute(self.root)? },
            work_dir: absolute(work_dir)?,
            variables: self.environment.variables.clone(),
            now: self.origin.clock.now(),
            only,
            shard,
        };
        let mut plan =
            planner::plan(self.suite, &options, self.past.unwrap_or(&History::default()))?;
        anyhow::ensure!(
            self.past.is_some() || !plan.jobs.iter().any(|job| job.rotating),
            "a rotating entry or a sweep cannot run while the history is unreadable, as it would drop the failures that it carries"
        );
        if let Some(key) = cell {
            select::only(self.suite, &mut plan, &key)?;
        }
        conceal::plan(&mut plan, secrets);
        (self.listener)(Event::Secrets(secrets));
        Ok(plan)
    }

    fn claim_and_plan(&self, secrets: &mut Secrets) -> anyhow::Result<(WorkFolder, Plan)> {
        let folder = WorkFolder::claim(&absolute(self.work_dir)?)?;
        if folder.moves_back() {
            // Planning refuses an output folder that is the user's.
            self.plan()?;
        }
        let plan = self.plan_in(&folder.path, secrets)?;
        Ok((folder, plan))
    }

    fn executor(&self, work_dir: &Path, secrets: &Secrets) -> anyhow::Result<Executor> {
        let options = gpu_runner::Options {
            gpus: self.placement.gpus.as_deref().map(gpu_runner::parse_gpus).transpose()?,
            jobs: self.placement.jobs,
            container: self.suite.container.clone(),
            slurm: self.placement.on_slurm.then(|| self.suite.slurm.clone()),
            root: absolute(self.root)?,
            variables: self.environment.variables.clone(),
            work_dir: work_dir.to_owned(),
            secrets: secrets.clone(),
        };
        Ok(Executor::new(options, self.environment.interrupt.clone())?)
    }

    async fn execute<'a>(
        &'a self,
        executor: &'a Executor,
        plan: &'a Plan,
        surroundings: &'a Surroundings<'a>,
        unfinished: &Row,
        may_repeat: bool,
    ) -> anyhow::Result<(Record, Option<Repeater<'a>>)> {
        let (work_dir, secrets) = (&surroundings.folder.path, &surroundings.secrets);
        let preparation =
            Preparation { suite: self.suite, executor, work_dir, secrets, listener: self.listener };
        let mut prepared = preparation.run(plan.jobs.iter().any(|job| job.recipe.is_some())).await;
        let mut assembly = Assembly::new(self.suite, plan, &self.rerun);
        let mut troubles = Vec::from_iter(prepared.refusal.take());

        if troubles.is_empty() {
            let started = Instant::now();
            let mut checkpoint = self.checkpoints(plan, &prepared, unfinished, secrets);
            let jobs = plan.jobs.iter().enumerate().collect();
            let save = Some(&mut checkpoint as _);
            executor
                .run(&plan.jobs, &mut Session::new(&mut assembly, jobs, surroundings, save))
                .await;
            drop(checkpoint);
            prepared.stages.push(stage("jobs", started.elapsed(), !self.is_interrupted()));
            troubles = self.troubles(plan, &prepared);
        }
        let repeater = (may_repeat && troubles.is_empty()).then(|| Repeater {
            plan,
            executor,
            surroundings,
            assembly: assembly.clone(),
        });
        let mut record = self.record(plan, &prepared, assembly.finish(troubles));
        if let Some(past) = self.past {
            workloads::compare_with_past(&mut record, past);
        }
        let root = absolute(self.root)?;
        keep::store(&mut record, &root, self.out, secrets)?;
        if let Err(error) = operator_reports::write(plan, &record, &root, secrets, self.listener) {
            (self.listener)(Event::Warning(format!("{error:#}")));
        }
        Ok((record, repeater))
    }

    fn is_interrupted(&self) -> bool {
        self.environment.interrupt.is_raised()
    }

    /// The failures of the run itself, once its jobs have ended.
    fn troubles(&self, plan: &Plan, prepared: &Prepared) -> Vec<Row> {
        let is_trial = !plan.trial.is_empty() || !self.origin.trial.is_empty();
        let probed = self.past.filter(|_| self.placement.gpus.is_none() && !is_trial);
        let stop = Row::about_run(FailureKind::Interrupted, "the run was stopped before its end");
        let troubles = [
            probed.and_then(|past| machine::lost_gpus(past, &prepared.machine)),
            self.past.and_then(|past| machine::lost_baselines(past, self.suite)),
            self.is_interrupted().then_some(stop),
        ];
        troubles.into_iter().flatten().collect()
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
            let mut record = self.record(plan, prepared, so_far);
            conceal::record(&mut record, secrets);
            trim::flatten(&mut record);
            if let Err(error) = files::write_checkpoint(self.out, &record) {
                (self.listener)(Event::Warning(format!("{error:#}")));
            }
            due = Instant::now() + started.elapsed() * 20;
        }
    }

    fn record(&self, plan: &Plan, prepared: &Prepared, assembled: Assembled) -> Record {
        let mut record = self.origin.record(&self.suite.name, Vec::new());
        record.trial.extend(plan.trial.iter().cloned());
        record.shard.clone_from(&plan.shard);
        record.stages.clone_from(&prepared.stages);
        record.machine.clone_from(&prepared.machine);
        record.toolchain.clone_from(&prepared.toolchain);
        record.provenance.clone_from(&prepared.provenance);
        machine::add_aorta_versions(&mut record, &prepared.aorta_versions);
        let mut record = assembled.into_record(record, self.suite, &prepared.preflight);
        workloads::join_parts(&mut record);
        record
    }
}

fn absolute(folder: &Path) -> anyhow::Result<PathBuf> {
    std::path::absolute(folder)
        .with_context(|| format!("cannot use the folder {}", folder.display()))
}
