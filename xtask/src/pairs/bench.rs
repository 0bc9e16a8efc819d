//! What a search measures with: one job of the suite, in two work trees.

use anyhow::Context;
use bisect::{Bench, Commit, Progress};
use eval_model::investigation::Symptom;
use eval_model::names;
use eval_model::plan::Job;
use eval_model::suite::Suite;
use evaluator::{Selection, Turns, Unbuilt};
use paired::{Referee, Side};
use process::Interrupt;

use super::Sides;

pub(crate) struct SuiteBench<'a> {
    pub(crate) sides: Sides<'a>,
    suite: &'a Suite,
    interrupt: &'a Interrupt,
    /// Whether a cell that could run alone runs within its job.
    is_whole: bool,
}

impl<'a> SuiteBench<'a> {
    pub(crate) fn new(sides: Sides<'a>, suite: &'a Suite, interrupt: &'a Interrupt) -> Self {
        Self { sides, suite, interrupt, is_whole: false }
    }

    /// Holds cells to their baselines under their old names too.
    pub(crate) fn follow_aliases(suite: &mut Suite, keys: &[&str]) {
        for (old, current) in suite.aliases.iter().filter(|(_, it)| keys.contains(&it.as_str())) {
            if let Some(baseline) = suite.baselines.get(current).cloned() {
                suite.baselines.insert(old.clone(), baseline);
            }
        }
    }

    /// The job that gives the cell; none if that sums up the jobs of its entry.
    pub(crate) fn job_of(&self, key: &str) -> anyhow::Result<Option<&Job>> {
        let (entry, name) = names::split_key(key);
        let jobs = || self.sides.pairing.plan().jobs.iter().filter(|job| job.entry == entry);
        let prefix = |job: &Job| names::params_prefix(&job.params);
        let job = jobs().find(|job| name.unwrap_or_default().starts_with(&prefix(job)));
        anyhow::ensure!(
            !jobs().any(|job| job.rotating) || !self.suite.set.is_empty(),
            "the inputs of {entry} change each night; fix them with the --set of the failure's reproduction command"
        );
        let is_sum = jobs().any(|job| !job.forms.across.is_empty());
        (job.is_some() || is_sum).then_some(job).with_context(|| {
            let prefix = jobs().next().map(prefix).unwrap_or_default();
            format!("no job gives the cell {key}; write it in full, like {entry}::{prefix}<cell>")
        })
    }

    /// The key of the one cell that the symptoms are of, if it can run without the rest of its job.
    fn alone<'s>(&self, symptoms: &'s [Symptom]) -> Option<&'s String> {
        let key = &symptoms[0].key;
        let job = self.job_of(key).ok()??;
        let is_one = symptoms.iter().all(|symptom| symptom.key == *key);
        // An older commit may know the cell by another name, which the filter would miss.
        let is_renamed =
            self.suite.aliases.values().any(|it| eval_model::pattern::captures(it, key).is_some());
        (is_one && !is_renamed && evaluator::can_select(self.suite, job, key)).then_some(key)
    }
}

impl Bench for SuiteBench<'_> {
    type Error = anyhow::Error;

    async fn pair(
        &mut self,
        commits: [&Commit; 2],
        symptoms: &[Symptom],
        referee: &mut dyn Referee,
    ) -> anyhow::Result<Option<(Side, String)>> {
        let entry = names::split_key(&symptoms[0].key).0.to_owned();
        let only = self.job_of(&symptoms[0].key)?.map_or(entry.clone(), Job::id);
        let cell = self.alone(symptoms).filter(|_| !self.is_whole).cloned();
        let selection = Selection { only: vec![evaluator::glob_of(&only)], shard: None, cell };
        let turns = Turns { selection, entry: Some(entry), budget: None };
        let sides = self.sides.check_out(&commits).await?;
        match self.sides.pairing.run([&sides[0], &sides[1]], &turns, referee).await {
            Ok(()) => Ok(None),
            Err(error) => error.downcast().map(|Unbuilt { side, why, .. }| Some((side, why))),
        }
    }

    fn run_whole_job(&mut self, symptoms: &[Symptom], whole: bool) -> bool {
        std::mem::replace(&mut self.is_whole, whole) != whole && self.alone(symptoms).is_some()
    }

    fn is_over(&self) -> bool {
        self.interrupt.is_raised()
    }

    fn progress(&mut self, commit: &Commit, progress: Progress<'_>) {
        let (word, detail) = match progress {
            Progress::Checked(symptom) => ("check", symptom.shown()),
            Progress::Good(symptom) => ("good", symptom.shown()),
            Progress::Bad(symptom) => ("bad", symptom.shown()),
            Progress::Skipped(why) => ("skip", Some(why.to_owned())),
        };
        tell!("{word:5}  {commit}: {}", detail.as_deref().unwrap_or("no result"));
    }
}
