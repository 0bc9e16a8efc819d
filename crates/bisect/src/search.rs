//! One search: check both ends, narrow the range, and check the result.

use eval_model::investigation::{Range, Symptom};
use paired::{Answer, Contrast, Effort, Scale, Side};

use crate::{Bench, Commit, Progress, Repository};

pub struct Search<'a, B> {
    pub repository: &'a Repository,
    pub bench: &'a mut B,
    pub effort: Effort,
}

/// How narrowing a range ended.
#[derive(Debug, Clone, PartialEq)]
pub enum Outcome {
    /// Fresh runs of the range's last commit and its parent, with each symptom's answer.
    Checked { parent: Commit, commit: Commit, answers: Vec<(Symptom, Answer)> },
    /// All of the range but its bad commit had to be skipped.
    Skipped,
    /// The good commit, which the others are held against, tells nothing any more.
    NoGood(Commit, String),
}

impl<B: Bench> Search<'_, B> {
    /// Whether the range's bad end has each of the symptoms, which are of one job, and its good end
    /// has not. A cell that shows nothing alone is tried within its whole job.
    pub async fn ends(
        &mut self,
        range: &Range,
        symptoms: &[Symptom],
    ) -> Result<Vec<(Symptom, Answer)>, B::Error> {
        let good = self.repository.commit(&range.good[0]).await?;
        let bad = self.repository.commit(&range.bad).await?;
        self.bench.run_whole_job(symptoms, false);
        let answers = self.contrast([&good, &bad], symptoms).await?;
        if answers[0].1 != Answer::Worse && self.bench.run_whole_job(symptoms, true) {
            return self.contrast([&good, &bad], symptoms).await;
        }
        Ok(answers)
    }

    pub(crate) async fn contrast(
        &mut self,
        commits: [&Commit; 2],
        symptoms: &[Symptom],
    ) -> Result<Vec<(Symptom, Answer)>, B::Error> {
        let mut contrast = Contrast::new(symptoms, self.effort);
        let unbuilt = self.bench.pair(commits, symptoms, &mut contrast).await?;
        let mut answers = contrast.conclude();
        match unbuilt {
            Some((side, why)) => {
                answers.iter_mut().for_each(|(_, it)| *it = Answer::Unavailable(side, why.clone()))
            }
            None => self.bench.progress(commits[1], Progress::Checked(&answers[0].0)),
        }
        Ok(answers)
    }

    /// Narrows the range down to where the first symptom began. The symptoms hold the evidence of
    /// its ends, and `follows` says of each whether it has gone with the first at every commit.
    /// Both keep what was learnt when an error ends the search.
    pub async fn narrow(
        &mut self,
        range: &mut Range,
        symptoms: &[Symptom],
        follows: &mut [bool],
    ) -> Result<Outcome, B::Error> {
        let good = self.repository.commit(&range.good[0]).await?;
        let (descendants, mut skips) = (self.repository.descendants(range).await?, 0);
        loop {
            let mut left = self.repository.candidates(range).await?;
            range.commits = left.len();
            left.retain(|commit| *commit != range.bad && !range.skipped.contains(commit));
            if left.is_empty() {
                break;
            }
            if left.iter().any(|commit| descendants.contains(commit)) {
                left.retain(|commit| descendants.contains(commit));
            }
            // A broken build seldom comes alone, so each skip in a row moves further away.
            let commit = self.repository.commit(&left[skips * skips * 2 % left.len()]).await?;
            let mut scale = Scale::new(symptoms, self.effort.most_runs);
            let unbuilt = self.bench.pair([&good, &commit], symptoms, &mut scale).await?;
            match unbuilt.map_or_else(|| scale.conclude(), Err) {
                Err((Side::Base, why)) => return Ok(Outcome::NoGood(good, why)),
                Err((Side::Head, why)) => {
                    self.bench.progress(&commit, Progress::Skipped(&why));
                    range.skipped.push(commit.id);
                    skips += 1;
                }
                Ok(has) => {
                    let word = if has[0] { Progress::Bad } else { Progress::Good };
                    self.bench.progress(&commit, word(&scale.shown()));
                    follows
                        .iter_mut()
                        .zip(&has)
                        .for_each(|(follows, it)| *follows &= *it == has[0]);
                    if has[0] {
                        range.bad = commit.id
                    } else {
                        range.good.push(commit.id)
                    }
                    skips = 0;
                }
            }
        }
        if range.commits > 1 {
            return Ok(Outcome::Skipped);
        }
        // Fresh runs, because those that steered the search here are biased by that very fact.
        let parent = self.repository.parent(range).await?;
        let commit = self.repository.commit(&range.bad).await?;
        let answers = self.contrast([&parent, &commit], symptoms).await?;
        Ok(Outcome::Checked { parent, commit, answers })
    }
}
