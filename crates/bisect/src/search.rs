//! The search: check both ends, narrow the range, and check the result.

use crate::failures::Failures;
use crate::levels::Levels;
use crate::sampler::{Contrast, Method, Sampler, Step, Stop};
use crate::{Bench, Commit, Culprit, Doubt, GitError, Outcome, Progress, Question, Tree};

/// Finds the first bad commit of the tree's range, with at most `most_runs` runs for each decision.
pub async fn search<B: Bench>(
    tree: &Tree,
    bench: &mut B,
    question: Question,
    most_runs: usize,
) -> Result<Outcome, B::Error> {
    let mut sampler = Sampler { tree, bench, most_runs, built: None };
    let culprit = match question {
        Question::Failure => find::<Failures, B>(&mut sampler, ()).await,
        Question::Level { rises } => find::<Levels, B>(&mut sampler, rises).await,
    };
    match culprit {
        Ok(culprit) => Ok(Outcome::Found(culprit)),
        Err(Stop::Doubt(doubt)) => Ok(Outcome::CannotTell(*doubt)),
        Err(Stop::Error(error)) => Err(error),
    }
}

async fn find<M: Method, B: Bench>(
    sampler: &mut Sampler<'_, B>,
    expected: M::Expected,
) -> Step<Culprit, B> {
    let tree = sampler.tree;
    let Contrast { good, bad, rule } =
        M::contrast(sampler, &tree.good, &tree.bad, expected).await?;
    let rule = rule.ok_or(Doubt::EndsAlike { good, bad })?;
    let (parent, commit) = narrow(sampler, &rule).await?;
    // Fresh runs, because those that steered the search here are biased by that very fact.
    let Contrast { good: before, bad: after, rule } =
        M::contrast(sampler, &parent, &commit, rule.expected()).await?;
    if rule.is_none() {
        return Err(Doubt::NotConfirmed { commit, before, after }.into());
    }
    let share = (after.level - before.level) / (bad.level - good.level);
    Ok(Culprit { commit, before, after, share })
}

/// The first bad commit, after a good commit to hold it against.
async fn narrow<B: Bench>(
    sampler: &mut Sampler<'_, B>,
    rule: &impl Method,
) -> Step<(Commit, Commit), B> {
    let tree = sampler.tree;
    let stop = |error: GitError| Stop::Error(B::Error::from(error));
    let (mut good, mut bad, mut skipped) = (vec![tree.good.clone()], tree.bad.clone(), Vec::new());
    let mut command =
        ["start", "--no-checkout", &bad.id, &tree.good.id, "--"].map(str::to_owned).to_vec();
    loop {
        // Asking the graph, rather than reading git's messages, works in any language and version.
        let left = tree.between(&good, &bad).await.map_err(stop)?;
        if left.len() <= 1 {
            break;
        }
        if left.iter().all(|commit| *commit == bad || skipped.contains(commit)) {
            return Err(Doubt::Among(left).into());
        }
        let words: Vec<_> = command.iter().map(String::as_str).collect();
        let commit = tree.bisect(&words).await.map_err(stop)?;
        let (mark, progress) = match rule.judge(sampler, &commit).await {
            Ok((true, summary)) => {
                bad = commit.clone();
                ("bad", Progress::Bad(summary))
            }
            Ok((false, summary)) => {
                good.push(commit.clone());
                ("good", Progress::Good(summary))
            }
            Err(Stop::Doubt(doubt)) => {
                let Doubt::Unavailable { why, .. } = *doubt else { return Err(Stop::Doubt(doubt)) };
                skipped.push(commit.clone());
                ("skip", Progress::Skipped(why))
            }
            Err(error) => return Err(error),
        };
        sampler.bench.progress(&commit, progress);
        command = vec![mark.to_owned(), commit.id];
    }
    let parent =
        tree.parents(&bad).await.map_err(stop)?.into_iter().find(|parent| good.contains(parent));
    Ok((parent.or(good.pop()).unwrap_or_else(|| tree.good.clone()), bad))
}
