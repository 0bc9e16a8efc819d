//! Telling two levels of a noisy metric apart.

use eval_model::numbers::median;

use crate::sampler::{Contrast, Method, Sampler, Step};
use crate::{Bench, Commit, Summary};

/// Each commit of a contrast starts with this many runs, which double while there is doubt.
const FIRST_RUNS: usize = 6;
/// The difference that sets two commits apart, in standard errors.
const LEAST_EVIDENCE: f64 = 5.0;
/// The logarithm of the odds at which a commit is called good or bad.
const SURE: f64 = 7.0;
/// The most that one run adds to those odds, so that no spike decides.
const ONE_RUN: f64 = 2.5;

pub(crate) struct Levels {
    good: f64,
    bad: f64,
    noise: f64,
}

impl Method for Levels {
    /// Whether the metric rises, if that is known.
    type Expected = Option<bool>;

    async fn contrast<B: Bench>(
        sampler: &mut Sampler<'_, B>,
        good: &Commit,
        bad: &Commit,
        rises: Option<bool>,
    ) -> Step<Contrast<Self>, B> {
        let mut sides = [(good, Vec::new()), (bad, Vec::new())];
        let mut runs = FIRST_RUNS;
        loop {
            // Starting with the one that is built saves a build, and evens out a machine's drift.
            let first = usize::from(sampler.built.as_ref() == Some(bad));
            for side in [first, 1 - first] {
                let (commit, values) = &mut sides[side];
                sampler.fill(commit, values, runs).await?;
            }
            let [good, bad] =
                sides.each_ref().map(|(commit, values)| sampler.measured(commit, summary(values)));
            let levels =
                Self { good: good.level, bad: bad.level, noise: noise(&sides[0].1, &sides[1].1) };
            let differ = (bad.level - good.level).abs()
                > LEAST_EVIDENCE * levels.noise * (2.0 / runs as f64).sqrt();
            if differ || runs >= sampler.most_runs || levels.noise == 0.0 {
                let as_expected = rises.is_none_or(|rises| rises == (bad.level > good.level));
                return Ok(Contrast { good, bad, rule: (differ && as_expected).then_some(levels) });
            }
            runs = sampler.most_runs.min(2 * runs);
        }
    }

    /// Wald's sequential test. A commit that stays between the levels goes with the nearer one.
    async fn judge<B: Bench>(
        &self,
        sampler: &mut Sampler<'_, B>,
        commit: &Commit,
    ) -> Step<(bool, Summary), B> {
        let size = self.bad - self.good;
        let noise = self.noise.max(size.abs() / 100.0);
        let (mut values, mut odds) = (Vec::new(), 0.0_f64);
        while odds.abs() < SURE && values.len() < sampler.most_runs {
            let value = sampler.once(commit).await?;
            odds += ((value - self.good.midpoint(self.bad)) / noise * (size / noise))
                .clamp(-ONE_RUN, ONE_RUN);
            values.push(value);
        }
        Ok((odds > 0.0, summary(&values)))
    }

    fn expected(&self) -> Option<bool> {
        Some(self.bad > self.good)
    }
}

fn pairs(values: &[f64]) -> impl Iterator<Item = (f64, f64)> {
    values.iter().enumerate().flat_map(|(index, &a)| values[..index].iter().map(move |&b| (a, b)))
}

/// Hodges and Lehmann's level: nearly as precise as the mean, and unmoved by a spike.
fn summary(values: &[f64]) -> Summary {
    let mut middles: Vec<f64> =
        pairs(values).map(|(a, b)| a.midpoint(b)).chain(values.iter().copied()).collect();
    Summary { runs: values.len(), level: median(&mut middles).unwrap_or_default() }
}

/// The standard deviation between runs of one commit, from the distances between them. The noisier
/// commit counts: a quiet good commit says little about a bad one.
fn noise(good: &[f64], bad: &[f64]) -> f64 {
    let of = |values: &[f64]| {
        let mut distances: Vec<f64> = pairs(values).map(|(a, b)| (a - b).abs()).collect();
        let mean = distances.iter().sum::<f64>() / distances.len() as f64;
        // With a coarse timer most distances are zero, though the runs vary.
        median(&mut distances).filter(|&usual| usual > 0.0).unwrap_or(mean) / 0.954
    };
    of(good).max(of(bad))
}
