//! A night's investigations, worst first, for as long as the bench has time.

use std::collections::VecDeque;
use std::path::PathBuf;

use eval_model::investigation::{Cause, Investigation, Range, Symptom, gathered};
use paired::{Answer, Effort, Side};

use crate::reverts::{self, follows_a_revert};
use crate::{Bench, Commit, GitError, Outcome, Repository, Search};

const SAME_COMMIT: &str = "both runs tested the same commit";

/// Takes each lead, whose symptoms are of one job, as far as it can. What it did not get to is left
/// out. `settings` are the suite's own files.
pub async fn investigate<B: Bench>(
    repository: &Repository,
    bench: &mut B,
    leads: Vec<Investigation>,
    settings: &[PathBuf],
) -> Vec<Investigation> {
    let among = leads.iter().map(|lead| lead.symptoms.len()).sum();
    let effort = Effort { most_runs: 32, patience: 12, among };
    let search = Search { repository, bench, effort };
    let mut night = Night { search, settings, waiting: leads.into(), done: Vec::new() };
    while let Some(mut lead) = night.waiting.pop_front() {
        let is_late = night.search.bench.is_over() && !night.done.is_empty();
        let taken = match lead.cause {
            // What is proven is kept, though there is no time to narrow it.
            Cause::Unknown if is_late && !follows_a_revert(&lead) => continue,
            Cause::Range => night.narrow(&mut lead).await,
            _ => night.compare_ends(&mut lead).await,
        };
        if let Err(error) = taken {
            let is_over = night.search.bench.is_over();
            lead.note = Some(match (is_over, lead.blames_the_code()) {
                (true, true) => "the time ran out".to_owned(),
                (true, false) => {
                    "the time ran out before anything was known, so `minutes` may be too few"
                        .to_owned()
                }
                (false, _) => format!("{error:#}"),
            });
            lead.unfinished = true;
            night.done.push(lead);
        }
    }
    gathered(night.done.iter().flat_map(Investigation::parts))
}

struct Night<'a, B> {
    search: Search<'a, B>,
    settings: &'a [PathBuf],
    waiting: VecDeque<Investigation>,
    done: Vec<Investigation>,
}

impl<B: Bench> Night<'_, B> {
    fn conclude(&mut self, lead: &Investigation, cause: Cause, note: String, symptom: Symptom) {
        let lead = lead.about(vec![symptom]);
        self.done.push(Investigation { cause, note: Some(note), unfinished: false, ..lead });
    }

    /// Is it the code?
    async fn compare_ends(&mut self, lead: &mut Investigation) -> Result<(), B::Error> {
        let repository = self.search.repository;
        let is_empty = lead.range.good[0] == lead.range.bad;
        // A failure is still worth its builds, which tell a flaky cell from a broken machine.
        if is_empty && lead.symptoms.iter().all(|symptom| symptom.metric.is_some()) {
            for symptom in lead.symptoms.clone() {
                self.conclude(lead, Cause::Machine, SAME_COMMIT.to_owned(), symptom);
            }
            return Ok(());
        }
        if !is_empty {
            lead.range = match repository.range(&lead.range.good[0], &lead.range.bad).await {
                Err(GitError::NotAncestor { .. } | GitError::UnknownCommit(_)) => {
                    let note = Some(
                        "the branch was rewritten or rolled back since the last good run"
                            .to_owned(),
                    );
                    self.done.push(Investigation { note, unfinished: false, ..lead.clone() });
                    return Ok(());
                }
                range => range?,
            };
        }
        let ends = [lead.range.good[0].as_str(), &lead.range.bad];
        let edited = repository.changed(ends, self.settings).await.join(" and ");
        let answers = self.search.ends(&lead.range, &lead.symptoms).await?;
        let (mut proven, mut undecided) = (Vec::new(), Vec::new());
        for (rank, (symptom, answer)) in answers.into_iter().enumerate() {
            let (cause, note) = match answer {
                Answer::Worse if is_empty => (Cause::Unknown, SAME_COMMIT.to_owned()),
                Answer::Worse => {
                    proven.push(symptom);
                    continue;
                }
                Answer::CannotTell if rank > 0 => {
                    undecided.push(symptom);
                    continue;
                }
                Answer::CannotTell => (Cause::Unknown, "its runs vary too much to tell".to_owned()),
                Answer::Unavailable(side, why) => {
                    let commit = if side == Side::Base { "last good" } else { "bad" };
                    (Cause::Unknown, format!("the {commit} commit gives no result: {why}"))
                }
                Answer::Alike if !is_bad_on_the_base(&symptom) => {
                    (Cause::Unrepeated, "both commits are good now".to_owned())
                }
                Answer::Alike if follows_a_revert(lead) => (
                    Cause::Unknown,
                    format!("it still fails at {:.10}, which reverts its first cause", ends[0]),
                ),
                Answer::Alike if edited.is_empty() => {
                    (Cause::Machine, "the last good commit is now just as bad".to_owned())
                }
                // Both sides ran today's settings.
                Answer::Alike => (
                    Cause::Unknown,
                    format!(
                        "the last good commit is now just as bad, so it is the machine, the toolchain or the change to {edited}"
                    ),
                ),
            };
            self.conclude(lead, cause, note, symptom);
        }
        self.wait(lead.about(undecided));
        self.wait(Investigation { cause: Cause::Range, ..lead.about(proven) });
        Ok(())
    }

    fn wait(&mut self, lead: Investigation) {
        if !lead.symptoms.is_empty() {
            self.waiting.push_front(lead);
        }
    }

    /// Which commit is it?
    async fn narrow(&mut self, lead: &mut Investigation) -> Result<(), B::Error> {
        self.search.repository.complete(&lead.range).await?;
        let (whole, mut follows) = (lead.about(Vec::new()), vec![true; lead.symptoms.len()]);
        let outcome = self.search.narrow(&mut lead.range, &lead.symptoms, &mut follows).await;
        if let Ok(Outcome::Checked { parent, commit, answers }) = &outcome
            && answers[0].1 == Answer::Worse
        {
            let rest = self.blame(lead, commit, answers.clone(), true).await;
            self.wait(whole.about(rest));
            self.blame_for_other_jobs(lead, [parent, commit]).await;
            return Ok(());
        }
        let all = std::mem::take(&mut lead.symptoms).into_iter().zip(follows);
        let (along, apart): (Vec<_>, Vec<_>) = all.partition(|(_, follows)| *follows);
        lead.symptoms = along.into_iter().map(|(symptom, _)| symptom).collect();
        self.wait(whole.about(apart.into_iter().map(|(symptom, _)| symptom).collect()));
        let note = match outcome? {
            Outcome::Skipped => "the others do not build, or give no result".to_owned(),
            Outcome::NoGood(good, why) => format!("{good} gives no result any more: {why}"),
            Outcome::Checked { commit, .. } => {
                lead.range =
                    self.search.repository.range(&whole.range.good[0], &whole.range.bad).await?;
                format!(
                    "the search ended at {commit}, but fresh runs do not set it apart from its parent"
                )
            }
        };
        self.done.push(Investigation { note: Some(note), unfinished: false, ..lead.clone() });
        Ok(())
    }

    /// One search serves all that moved together: each lead with the same good run is tried on the
    /// culprit before it gets a search of its own.
    async fn blame_for_other_jobs(&mut self, solved: &Investigation, commits: [&Commit; 2]) {
        for mut lead in std::mem::take(&mut self.waiting) {
            let is_tried = lead.symptoms.iter().any(|it| solved.symptoms.contains(it));
            if lead.last_good == solved.last_good && !is_tried && !self.search.bench.is_over() {
                self.search.bench.run_whole_job(&lead.symptoms, true);
                // After an error, the lead's own turn says what is wrong.
                if let Ok(answers) = self.search.contrast(commits, &lead.symptoms).await {
                    let found = Investigation { range: solved.range.clone(), ..lead.clone() };
                    lead.symptoms = self.blame(&found, commits[1], answers, false).await;
                }
            }
            self.waiting.extend((!lead.symptoms.is_empty()).then_some(lead));
        }
    }

    /// Gives back, as they were, the symptoms that the commit does not explain.
    async fn blame(
        &mut self,
        lead: &Investigation,
        commit: &Commit,
        answers: Vec<(Symptom, Answer)>,
        led_the_search: bool,
    ) -> Vec<Symptom> {
        let range = Range { skipped: Vec::new(), ..lead.range.clone() };
        let found = Investigation {
            cause: Cause::Commit,
            range,
            subject: Some(commit.subject.clone()),
            unfinished: false,
            ..lead.about(Vec::new())
        };
        let (mut explained, mut rest) = (Vec::new(), Vec::new());
        for (rank, ((shown, answer), before)) in answers.into_iter().zip(&lead.symptoms).enumerate()
        {
            let share = shown.share_of(before);
            if answer == Answer::Worse && (share >= 0.5 || (led_the_search && rank == 0)) {
                // One night's step is too rough a whole to take a share of.
                let is_measured = before.metric.is_some() && before.evidence.is_some();
                explained.push(Symptom { share: is_measured.then_some(share), ..shown });
            } else {
                rest.push(before.clone());
            }
        }
        let (failures, moves) = explained.into_iter().partition(|it| it.metric.is_none());
        let failures = found.about(failures);
        match reverts::search_after(self.search.repository, &failures).await {
            Some(again) => self.waiting.push_back(again),
            None => self.done.push(failures),
        }
        self.done.push(found.about(moves));
        rest
    }
}

/// Whether the good commit is now nearer to the symptom than to how it was.
fn is_bad_on_the_base(symptom: &Symptom) -> bool {
    let now = symptom.evidence.unwrap_or_default().before;
    symptom
        .step
        .map_or(now > 0.0, |step| (now - step.before) / (step.after - step.before) > 1.0 / 3.0)
}
