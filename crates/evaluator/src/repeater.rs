//! Runs the jobs of a finished run again, on the machine that it prepared.

use eval_model::Row;
use eval_model::plan::{Job, Plan};
use gpu_runner::Executor;

use crate::assemble::Assembly;
use crate::conceal;
use crate::session::{Session, Surroundings};

pub(crate) struct Repeater<'a> {
    pub(crate) plan: &'a Plan,
    pub(crate) executor: &'a Executor,
    pub(crate) surroundings: &'a Surroundings<'a>,
    pub(crate) assembly: Assembly<'a>,
}

impl Repeater<'_> {
    /// Runs `jobs` for the plan's at these positions. What they need has run already.
    pub(crate) async fn run(&mut self, positions: &[usize], jobs: &[Job]) {
        positions.iter().for_each(|&position| self.assembly.forget(position));
        let jobs: Vec<_> =
            jobs.iter().map(|job| Job { needs: Vec::new(), ..job.clone() }).collect();
        let placed = positions.iter().copied().zip(&jobs).collect();
        let mut session = Session::new(&mut self.assembly, placed, self.surroundings, None);
        self.executor.run(&jobs, &mut session).await;
    }

    /// Of the last run of these jobs, with those that sum them up. They are masked.
    pub(crate) fn rows(&self, positions: &[usize]) -> Vec<Row> {
        let mut rows = self.assembly.rows_and_sums(positions);
        rows.iter_mut().for_each(|row| conceal::row(row, &self.surroundings.secrets));
        rows
    }

    pub(crate) fn has_run(&self, position: usize) -> bool {
        self.assembly.has_run(position)
    }

    pub(crate) fn is_disturbed(&self, position: usize) -> bool {
        self.assembly.is_disturbed(position)
    }

    pub(crate) fn is_interrupted(&self) -> bool {
        self.surroundings.interrupt.is_raised()
    }
}
