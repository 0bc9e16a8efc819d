//! A failure that outlasts its culprit's revert has another cause.

use std::collections::HashSet;

use eval_model::investigation::{Cause, Investigation, Range, Symptom};

use crate::{Commit, GitError, Repository};

/// Of the files that a culprit changed, these many are enough to find who changed them back.
const MOST_FILES: usize = 100;

/// The leads that need a search. One that names a culprit does only once that is reverted.
pub async fn unsolved(repository: &Repository, leads: Vec<Investigation>) -> Vec<Investigation> {
    let mut unsolved = Vec::new();
    for lead in leads {
        unsolved.extend(match lead.cause {
            Cause::Commit => search_after(repository, &lead).await,
            _ => Some(lead),
        });
    }
    unsolved
}

/// For failures of the checkout's commit, a lead from their culprit's revert up to there. Where git
/// cannot say, the culprit stands until the next night asks again.
pub(crate) async fn search_after(
    repository: &Repository,
    solved: &Investigation,
) -> Option<Investigation> {
    let culprit = solved.culprit().filter(|_| !solved.symptoms.is_empty())?;
    let since = repository.range(culprit, "HEAD").await.ok()?;
    let revert = revert_in(repository, &since).await.ok()??;
    let unproven = |symptom: &Symptom| Symptom { evidence: None, ..symptom.clone() };
    Some(Investigation {
        cause: Cause::Unknown,
        range: Range { good: vec![revert.id], bad: since.bad, ..Range::default() },
        subject: None,
        ..solved.about(solved.symptoms.iter().map(unproven).collect())
    })
}

/// Whether its good end is a revert, which no night has shown to be good.
pub(crate) fn follows_a_revert(lead: &Investigation) -> bool {
    lead.last_good.commit.as_ref().is_some_and(|commit| !lead.range.good[0].starts_with(commit))
}

/// The commit that says it reverts the range's good end, or that put all of its files back.
async fn revert_in(repository: &Repository, range: &Range) -> Result<Option<Commit>, GitError> {
    let (git, culprit) = (&repository.git, &range.good[0]);
    let (since, parent) = (format!("{culprit}..{}", range.bad), format!("{culprit}^"));
    let words = format!("--grep=This reverts commit {culprit}");
    if let Some(revert) = git.list(["--max-count=1", &words, &since]).await?.pop() {
        return Ok(Some(revert));
    }
    let own = git.differing([&*parent, culprit]).await?;
    let still: HashSet<_> = git.differing([&*parent, &range.bad]).await?.into_iter().collect();
    if own.is_empty() || own.iter().any(|file| still.contains(file)) {
        return Ok(None);
    }
    let files = own.iter().take(MOST_FILES).map(|file| format!(":(top,literal){file}"));
    let last = ["rev-list", "--max-count=1", &since, "--"].map(str::to_owned);
    git.commit(&git.run(last.into_iter().chain(files)).await?).await.map(Some)
}
