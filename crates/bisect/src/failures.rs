//! Telling a commit that fails, perhaps only now and then, from one that does not.

use crate::sampler::{Contrast, Method, Sampler, Step};
use crate::{Bench, Commit, Summary};

/// A commit that fails this many times in a row is taken to fail always.
const FIRST_RUNS: usize = 4;
/// The accepted chance that a bad commit passes all its runs.
const RISK: f64 = 0.001;

pub(crate) struct Failures {
    /// The passes in a row that show a commit to be good.
    passes: usize,
}

impl Method for Failures {
    type Expected = ();

    async fn contrast<B: Bench>(
        sampler: &mut Sampler<'_, B>,
        good: &Commit,
        bad: &Commit,
        (): (),
    ) -> Step<Contrast<Self>, B> {
        let mut runs = Vec::new();
        sampler.fill(bad, &mut runs, FIRST_RUNS).await?;
        if runs.contains(&0.0) {
            sampler.fill(bad, &mut runs, sampler.most_runs).await?;
        }
        let bad = sampler.measured(bad, summary(&runs));
        let passes = if bad.level == 1.0 { 2.0 } else { (RISK.ln() / (-bad.level).ln_1p()).ceil() };
        // A failure that is too rare for the runs allowed cannot be told from none.
        let is_reproduced = bad.level > 0.0 && passes <= sampler.most_runs as f64;
        let failures = Self { passes: if is_reproduced { passes as usize } else { 1 } };
        let (good_fails, summary) =
            Self { passes: failures.passes.max(FIRST_RUNS) }.judge(sampler, good).await?;
        let good = sampler.measured(good, summary);
        Ok(Contrast { good, bad, rule: (is_reproduced && !good_fails).then_some(failures) })
    }

    async fn judge<B: Bench>(
        &self,
        sampler: &mut Sampler<'_, B>,
        commit: &Commit,
    ) -> Step<(bool, Summary), B> {
        let mut runs = Vec::new();
        while runs.len() < self.passes && !runs.contains(&1.0) {
            runs.push(sampler.once(commit).await?);
        }
        Ok((runs.contains(&1.0), summary(&runs)))
    }

    fn expected(&self) {}
}

fn summary(runs: &[f64]) -> Summary {
    Summary { runs: runs.len(), level: runs.iter().sum::<f64>() / runs.len() as f64 }
}
