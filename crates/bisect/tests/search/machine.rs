//! A seeded stand-in for a machine: 2% noise a run, 2% spikes of 30%, a wander of 5%, and a 1% gain
//! for a commit that runs twice in a row.

use std::fmt;

use eval_model::investigation::Symptom;
use eval_model::{Cell, Metric, Outcome, Row, names};
use owlet_bisect::{Bench, Commit, GitError, Progress};
use paired::{Referee, Side};
use rand_mt::Mt64;

/// What a commit does to a cell.
#[derive(Clone, Copy)]
pub(crate) enum Code {
    Takes(f64),
    /// With this chance.
    Fails(f64),
    DoesNotBuild,
}

pub(crate) struct Machine<F> {
    /// Of a commit's number and a cell's key.
    code: F,
    random: Mt64,
    load: f64,
    last: usize,
    pub(crate) runs: usize,
    pub(crate) most_runs: usize,
    pub(crate) steps: usize,
}

pub(crate) struct Stopped(String);

impl From<GitError> for Stopped {
    fn from(error: GitError) -> Self {
        Self(error.to_string())
    }
}

impl fmt::Display for Stopped {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl<F: Fn(usize, &str) -> Code> Machine<F> {
    pub(crate) fn new(seed: u64, code: F) -> Self {
        let mut machine = Self {
            code,
            random: Mt64::new(seed),
            load: 0.0,
            last: 0,
            runs: 0,
            most_runs: usize::MAX,
            steps: 0,
        };
        machine.load = 0.05 * machine.normal();
        machine
    }

    fn uniform(&mut self) -> f64 {
        (self.random.next_u64() >> 11) as f64 / (1u64 << 53) as f64
    }

    fn normal(&mut self) -> f64 {
        (-2.0 * (1.0 - self.uniform()).ln()).sqrt() * (std::f64::consts::TAU * self.uniform()).cos()
    }

    /// None if it does not build.
    pub(crate) fn run<'k>(
        &mut self,
        commit: usize,
        keys: impl Iterator<Item = &'k String>,
    ) -> Option<Vec<Row>> {
        self.runs += 1;
        self.load = 0.95 * self.load + 0.05 * (1.0 - 0.95_f64.powi(2)).sqrt() * self.normal();
        let warm = if std::mem::replace(&mut self.last, commit) == commit { 0.99 } else { 1.0 };
        let row = |key: &String| {
            let (time, outcome) = match (self.code)(commit, key) {
                Code::Takes(time) => (time, Outcome::Passed),
                Code::Fails(chance) if self.uniform() < chance => (1.0, Outcome::Failed),
                Code::Fails(_) => (1.0, Outcome::Passed),
                Code::DoesNotBuild => return None,
            };
            let spike = if self.uniform() < 0.02 { 1.3 } else { 1.0 };
            let time = time * self.load.exp() * warm * spike * (1.0 + 0.02 * self.normal());
            let (entry, cell) = names::split_key(key);
            let cell = Cell::new(cell?, outcome).with_metric("time_ms", Metric::new(time));
            Some(eval_core::judge(entry, cell, None))
        };
        keys.map(row).collect()
    }
}

impl<F: Fn(usize, &str) -> Code> Bench for Machine<F> {
    type Error = Stopped;

    async fn pair(
        &mut self,
        commits: [&Commit; 2],
        symptoms: &[Symptom],
        referee: &mut dyn Referee,
    ) -> Result<Option<(Side, String)>, Stopped> {
        for pair in 0.. {
            if self.is_over() {
                return Err(Stopped("stopped".to_owned()));
            }
            let mut rows = [Vec::new(), Vec::new()];
            for side in Side::order(pair) {
                let commit = commits[side as usize].subject.parse().unwrap();
                let Some(ran) = self.run(commit, symptoms.iter().map(|symptom| &symptom.key))
                else {
                    return Ok(Some((side, "it does not build".to_owned())));
                };
                rows[side as usize] = ran;
            }
            referee.add("", [&rows[0], &rows[1]]);
            if !referee.wants("") {
                break;
            }
        }
        Ok(None)
    }

    fn run_whole_job(&mut self, _: &[Symptom], _: bool) -> bool {
        false
    }

    fn is_over(&self) -> bool {
        self.runs >= self.most_runs
    }

    fn progress(&mut self, _: &Commit, progress: Progress<'_>) {
        self.steps += usize::from(!matches!(progress, Progress::Checked(_)));
    }
}
