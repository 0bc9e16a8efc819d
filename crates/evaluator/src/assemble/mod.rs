//! A run's rows, put together from its jobs as they end.

mod blessed;
mod ending;
mod retries;
mod slot;
mod sums;
mod unreported;

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use eval_model::details::{Detail, ExitCode, Selector};
use eval_model::health::Health;
use eval_model::plan::{Attempt, Ending, Harvest, Job, Plan};
use eval_model::suite::Suite;
use eval_model::{
    Excuse, FailureKind, JobReport, Labels, Outcome, Record, Row, Verdict, limits, names,
};
use workloads::operators;

use self::blessed::Source;
pub(crate) use self::slot::Next;
use self::slot::Slot;
use crate::forms::timing::Cases;
use crate::rerun::Rerun;
use crate::{machine, select};

/// The record of jobs that were not run here, judged as if each had exited 0 and left this harvest.
///
/// `header` says who ran what and where.
pub fn judge_harvests(
    suite: &Suite,
    jobs: Vec<(Job, Harvest)>,
    rerun: &Rerun,
    header: Record,
) -> Record {
    let (jobs, harvests): (Vec<_>, Vec<_>) = jobs.into_iter().unzip();
    let plan = Plan { jobs, now: header.generated_at, ..Plan::default() };
    let mut assembly = Assembly::new(suite, &plan, rerun);
    for (index, harvest) in harvests.into_iter().enumerate() {
        assembly.ended(index, &Ending::Exited(0).into(), harvest, None);
    }
    assembly.finish(Vec::new()).into_record(header, suite, &Labels::new())
}

/// Everything that a record takes from its jobs.
#[derive(Debug, Clone, Default)]
pub(crate) struct Assembled {
    pub(crate) rows: Vec<Row>,
    pub(crate) jobs: Vec<JobReport>,
    pub(crate) toolchain: Labels,
    pub(crate) provenance: Labels,
}

impl Assembled {
    /// Completes `header`, which says who ran what and where. `preflight` is what each check saw.
    pub(crate) fn into_record(
        mut self,
        mut header: Record,
        suite: &Suite,
        preflight: &Labels,
    ) -> Record {
        let judged = Record::new(&suite.name, header.generated_at, self.rows);
        if header.workflow_run.is_none() {
            header.run_id = judged.run_id;
        }
        (header.rows, header.jobs, header.advisory) = (judged.rows, self.jobs, suite.advisory);
        header.toolchain.append(&mut self.toolchain);
        header.provenance.append(&mut self.provenance);
        machine::describe(
            &mut header.machine,
            &[&header.provenance, &header.toolchain, preflight, &suite.vars],
        );
        header
    }
}

/// Jobs may end in any order; the result is in the plan's.
#[derive(Clone)]
pub(crate) struct Assembly<'a> {
    suite: &'a Suite,
    plan: &'a Plan,
    rerun: &'a Rerun,
    slots: Vec<Slot>,
    cells: usize,
    /// By the entry that checked them, once its jobs have ended.
    cases: HashMap<String, Rc<Cases>>,
    nested: HashSet<String>,
}

impl<'a> Assembly<'a> {
    pub(crate) fn new(suite: &'a Suite, plan: &'a Plan, rerun: &'a Rerun) -> Self {
        Self {
            suite,
            plan,
            rerun,
            slots: vec![Slot::default(); plan.jobs.len()],
            cells: 0,
            cases: HashMap::new(),
            nested: blessed::nested_prefixes(plan),
        }
    }

    /// The cases that this job may time, one a line, if it has `cases_from`.
    pub(crate) fn passed_cases(&mut self, index: usize) -> Option<String> {
        Some(self.cases(&self.plan.jobs[index])?.passed().flat_map(|case| [case, "\n"]).collect())
    }

    /// The rows of a job's last attempt.
    pub(crate) fn rows(&self, index: usize) -> &[Row] {
        &self.slots[index].rows
    }

    /// Those of several jobs, and those that sum up whole groups of them.
    pub(crate) fn rows_and_sums(&self, indices: &[usize]) -> Vec<Row> {
        let mut rows: Vec<_> =
            indices.iter().flat_map(|&index| self.rows(index)).cloned().collect();
        if indices.iter().any(|&index| !self.plan.jobs[index].forms.across.is_empty()) {
            let mut by_job = vec![&[][..]; self.slots.len()];
            indices.iter().for_each(|&index| by_job[index] = self.rows(index));
            let sums = sums::of(self.suite, self.plan, &by_job, &self.nested, self.rerun);
            rows.extend(sums.into_iter().flat_map(|(_, rows)| rows));
        }
        rows
    }

    /// Whether a job was started, and not skipped.
    pub(crate) fn has_run(&self, index: usize) -> bool {
        self.slots[index].report.is_some()
    }

    /// Whether a GPU was disturbed under a job's last attempt.
    pub(crate) fn is_disturbed(&self, index: usize) -> bool {
        let health = self.slots[index].report.as_ref().and_then(|job| Health::read(&job.details));
        health.is_some_and(|health| health.disturbance().is_some())
    }

    /// Starts a job afresh, for a run that only repeats it.
    pub(crate) fn forget(&mut self, index: usize) {
        let rows = std::mem::take(&mut self.slots[index]).rows;
        self.cells -= rows.iter().filter(|row| row.outcome.is_some()).count();
    }

    /// Judges one attempt. `log` is where its log stays, should the attempt fail.
    pub(crate) fn ended(
        &mut self,
        index: usize,
        attempt: &Attempt,
        harvest: Harvest,
        log: Option<String>,
    ) -> Next {
        self.ended_as(index, &self.plan.jobs[index], attempt, harvest, log)
    }

    /// As [`Self::ended`], where `job` is what ran in the planned job's place.
    pub(crate) fn ended_as(
        &mut self,
        index: usize,
        job: &Job,
        attempt: &Attempt,
        mut harvest: Harvest,
        log: Option<String>,
    ) -> Next {
        let slot = &mut self.slots[index];
        if attempt.ending == Ending::Interrupted && slot.attempts > 0 {
            // A retry that was cut short leaves the failure before it standing.
            return Next::Failed;
        }
        if slot.runs_a_part() {
            let mut rows = self.judge(job, attempt, harvest);
            rows.iter_mut().for_each(|row| self.describe(row, index, attempt, log.as_deref()));
            return self.slots[index].part_ended(self.suite, &self.plan.jobs[index], job, rows);
        }
        slot.attempts += 1;
        slot.toolchain = std::mem::take(&mut harvest.toolchain);
        slot.provenance = std::mem::take(&mut harvest.provenance);
        slot.report = report(job, attempt, slot.attempts, &mut harvest);
        let last = std::mem::take(&mut slot.rows);
        self.cells -= last.iter().filter(|row| row.outcome.is_some()).count();
        // Having stopped early is the failed cell's doing, and makes no other cell flaky.
        let failed = last.iter().filter(|row| row.verdict == Verdict::Fail);
        slot.earlier.extend(
            failed.filter(|row| row.error.as_deref() != Some(unreported::STOPPED_EARLY)).cloned(),
        );

        let mut rows = self.judge(job, attempt, harvest);
        let cells = rows.iter().filter(|row| row.outcome.is_some()).count();
        if self.cells + cells > limits::CELLS {
            let reason = format!(
                "the run has more than {} cells, the limit; join some with `roll_up`",
                limits::CELLS
            );
            self.slots[index].rows =
                vec![ending::failed(job, FailureKind::Configuration, &reason, "limit")];
            return Next::Stop;
        }
        self.cells += cells;
        for row in &mut rows {
            self.describe(row, index, attempt, log.as_deref());
        }
        let slot = &mut self.slots[index];
        retries::remember(&mut rows, &slot.earlier);
        if last.iter().all(|row| row.cell.is_some()) {
            slot.earlier.extend(retries::keep_passes(&mut rows, &last));
        }
        slot.rows = rows;

        let could_differ = !matches!(
            attempt.ending,
            Ending::Skipped(_) | Ending::NotStarted(_) | Ending::Interrupted
        );
        slot.next(self.suite, job, could_differ)
    }

    fn cases(&mut self, job: &Job) -> Option<Rc<Cases>> {
        let entry = job.forms.cases_from.as_ref()?;
        let slots = self.plan.jobs.iter().zip(&self.slots).filter(|(job, _)| job.entry == *entry);
        let gather = || Rc::new(Cases::of(entry, slots.flat_map(|(_, slot)| &slot.rows)));
        Some(Rc::clone(self.cases.entry(entry.clone()).or_insert_with(gather)))
    }

    fn judge(&mut self, job: &Job, attempt: &Attempt, harvest: Harvest) -> Vec<Row> {
        let cases = self.cases(job);
        let failure_status = harvest.failure_status;
        let start = names::key(&job.entry, &names::params_prefix(&job.params));
        let (cells, trouble) = ending::read(job, attempt, harvest, |cell| {
            let mut keys =
                [&cell.name].into_iter().chain(&cell.formerly).map(|name| format!("{start}{name}"));
            keys.find_map(|key| self.suite.baselines.get(&key)).is_some_and(|it| it.skipped)
        });
        let nothing_to_time = cases.as_ref().is_some_and(|cases| cases.passed().next().is_none());
        if nothing_to_time && trouble.as_ref().is_none_or(Row::is_regression) {
            let source = job.forms.cases_from.as_deref().unwrap_or_default();
            return vec![ending::skipped(job, &format!("not timed: no case passed in {source}"))];
        }
        let (suite, entry, params) = (self.suite, job.entry.as_str(), &job.params);
        let source = Source {
            suite,
            entry,
            params,
            rotating: job.rotating,
            now: self.plan.now,
            cases: cases.as_deref(),
            nested: &self.nested,
        };
        let mut rows = source.judge(cells, trouble.is_none() && job.selected.is_empty());
        let trouble = trouble
            .or_else(|| ending::beyond_expected_failures(job, attempt, failure_status, &rows));
        if !job.selected.is_empty() {
            blessed::keep_selected(&mut rows, job, trouble.is_none());
        }
        rows.extend(trouble);
        rows
    }

    fn describe(&self, row: &mut Row, index: usize, attempt: &Attempt, log: Option<&str>) {
        let job = &self.plan.jobs[index];
        row.recipe.clone_from(&job.recipe);
        row.duration_sec = attempt.elapsed.as_secs_f64();
        let selector = Selector::read(&row.details);
        row.details.shift_remove(Selector::KEY);
        if row.verdict != Verdict::Fail && row.excuse() != Some(Excuse::Flaky) {
            // Only a failure needs one, and a large suite's record stays small without.
            row.reproduce = None;
            return;
        }
        row.log = log.map(str::to_owned);
        if matches!(row.failure, Some(FailureKind::Bound | FailureKind::Timeout)) {
            row.reasons.extend(attempt.health.disturbance().map(|why| format!("meanwhile, {why}")));
        }
        let alone =
            row.outcome.and_then(|_| select::narrowed(self.suite, job, &[row.key()])?.pop());
        // A harness's own command knows nothing of baselines, so it cannot show a broken bound.
        let own_command = match (&alone, selector) {
            _ if !matches!(row.outcome, Some(Outcome::Failed | Outcome::Errored) | None) => None,
            (Some(alone), _) => Some(self.rerun.narrowed(alone, attempt, Labels::new())),
            (None, Some(Selector(env))) => Some(self.rerun.narrowed(job, attempt, env)),
            (None, None) => row.reproduce.take(),
        };
        row.reproduce = own_command.or_else(|| Some(self.rerun.job(alone.as_ref().unwrap_or(job))));
    }

    /// The run's rows. `troubles` are failures of the run itself.
    pub(crate) fn finish(self, troubles: Vec<Row>) -> Assembled {
        let rows: Vec<_> = self.slots.iter().map(|slot| &slot.rows[..]).collect();
        let sums = sums::of(self.suite, self.plan, &rows, &self.nested, self.rerun);
        let mut whole = Assembled::default();
        let mut sums = sums.into_iter().peekable();
        for (index, mut slot) in self.slots.into_iter().enumerate() {
            whole.rows.append(&mut slot.rows);
            while let Some((_, rows)) = sums.next_if(|(last_job, _)| *last_job == index) {
                whole.rows.extend(rows);
            }
            whole.jobs.extend(slot.report);
            whole.toolchain.append(&mut slot.toolchain);
            whole.provenance.append(&mut slot.provenance);
        }
        if troubles.is_empty() && self.plan.trial.is_empty() {
            let mut unanswered = Vec::new();
            if self.plan.shard.as_ref().is_none_or(|shard| shard.index == 1) {
                unanswered = blessed::orphans(self.suite, self.plan);
            }
            if self.plan.shard.is_none() {
                unanswered.extend(blessed::absent_cases(self.suite, self.plan, &whole.rows));
            }
            unanswered.iter_mut().for_each(|row| row.reproduce = Some(self.rerun.validate()));
            whole.rows.extend(unanswered);
        }
        blessed::suggest_aliases(&mut whole.rows, &self.suite.baselines);
        whole.rows.extend(troubles);
        // One shard may rightly have nothing to run; `merge` asks this of the whole.
        if self.plan.shard.is_none() {
            whole.rows.extend(nothing_ran(&whole.rows));
        }
        whole
    }
}

/// aorta's row for a run in which nothing was judged, unless another row already says why.
pub(crate) fn nothing_ran(rows: &[Row]) -> Option<Row> {
    // A sound structure must not stand in for operators that were to run and did not.
    let is_structure_only = rows.iter().all(operators::is_structure);
    let is_aside = |row: &Row| !is_structure_only && operators::is_structure(row);
    let says_nothing =
        |row: &Row| row.is_unrun() || (row.verdict != Verdict::Fail && is_aside(row));
    rows.iter().all(says_nothing).then(|| {
        let mut row = Row::about_run(
            FailureKind::NothingRan,
            "no matrix entry ran (empty matrix or all skipped -- check GPUs)",
        );
        row.error = Some("zero_work".to_owned());
        row
    })
}

fn report(job: &Job, attempt: &Attempt, attempts: u32, harvest: &mut Harvest) -> Option<JobReport> {
    let never_began = attempt.ending == Ending::Interrupted && attempt.elapsed.is_zero();
    if never_began || matches!(attempt.ending, Ending::Skipped(_)) {
        return None;
    }
    let mut report = JobReport::default();
    report.entry.clone_from(&job.entry);
    report.params.clone_from(&job.params);
    report.seconds = attempt.elapsed.as_secs_f64();
    report.timeout_sec = job.timeout.as_secs();
    report.attempts = attempts;
    report.devices.clone_from(&attempt.devices);
    report.cpu_sec = attempt.cpu.map(|cpu| cpu.as_secs_f64());
    report.peak_memory_bytes = attempt.peak_memory_bytes;
    report.queue_wait_sec = attempt.queue_wait.map(|wait| wait.as_secs_f64());
    report.node.clone_from(&attempt.node);
    report.image_digest.clone_from(&attempt.image_digest);
    report.details.clone_from(&job.details);
    report.details.append(&mut harvest.details);
    if !attempt.health.0.is_empty() {
        attempt.health.write(&mut report.details);
    }
    if let Ending::Exited(status @ 1..) = attempt.ending {
        ExitCode(status.into()).write(&mut report.details);
    }
    Some(report)
}
