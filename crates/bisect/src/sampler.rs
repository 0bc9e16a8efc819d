//! Runs a commit's cell, checking it out and building it only when another was there.

use crate::{Bench, Commit, Doubt, Progress, Reading, Summary, Tree};

/// What cuts a step of the search short.
pub(crate) enum Stop<E> {
    Doubt(Box<Doubt>),
    Error(E),
}

impl<E> From<Doubt> for Stop<E> {
    fn from(doubt: Doubt) -> Self {
        Self::Doubt(doubt.into())
    }
}

pub(crate) type Step<T, B> = Result<T, Stop<<B as Bench>::Error>>;

pub(crate) struct Sampler<'a, B> {
    pub(crate) tree: &'a Tree,
    pub(crate) bench: &'a mut B,
    /// The most runs that one decision takes of one commit.
    pub(crate) most_runs: usize,
    pub(crate) built: Option<Commit>,
}

impl<B: Bench> Sampler<'_, B> {
    /// One run: its value, or 1 for a failure and 0 for a pass.
    pub(crate) async fn once(&mut self, commit: &Commit) -> Step<f64, B> {
        let build = self.built.take().as_ref() != Some(commit);
        if build {
            self.tree.check_out(commit).await.map_err(|error| Stop::Error(error.into()))?;
        }
        let value = match self.bench.measure(commit, build).await.map_err(Stop::Error)? {
            Reading::Value(value) => value,
            Reading::Passed => 0.0,
            Reading::Failed => 1.0,
            Reading::Unavailable(why) => {
                return Err(Doubt::Unavailable { commit: commit.clone(), why }.into());
            }
        };
        self.built = Some(commit.clone());
        Ok(value)
    }

    /// Adds runs to `values` until there are `runs`.
    pub(crate) async fn fill(
        &mut self,
        commit: &Commit,
        values: &mut Vec<f64>,
        runs: usize,
    ) -> Step<(), B> {
        while values.len() < runs {
            values.push(self.once(commit).await?);
        }
        Ok(())
    }

    pub(crate) fn measured(&mut self, commit: &Commit, summary: Summary) -> Summary {
        self.bench.progress(commit, Progress::Measured(summary));
        summary
    }
}

/// Two commits side by side.
pub(crate) struct Contrast<Rule> {
    pub(crate) good: Summary,
    pub(crate) bad: Summary,
    /// How to tell one from the other; none if they do not differ beyond doubt.
    pub(crate) rule: Option<Rule>,
}

/// One kind of [`Question`](crate::Question).
pub(crate) trait Method: Sized {
    /// What is known before the commits are measured.
    type Expected;

    /// Runs both commits afresh, as often as it takes to tell them apart.
    async fn contrast<B: Bench>(
        sampler: &mut Sampler<'_, B>,
        good: &Commit,
        bad: &Commit,
        expected: Self::Expected,
    ) -> Step<Contrast<Self>, B>;

    /// Whether a commit is bad.
    async fn judge<B: Bench>(
        &self,
        sampler: &mut Sampler<'_, B>,
        commit: &Commit,
    ) -> Step<(bool, Summary), B>;

    /// What the first bad commit and its parent should show.
    fn expected(&self) -> Self::Expected;
}
