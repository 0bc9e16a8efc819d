//! One batch: it is run, what it leaves in doubt runs alone, and what fails is shrunk.

use std::time::{Duration, Instant};

use gemm_sweep::{Fault, Name, Problem, Shrinker, Solution, Verdict};

use super::bench::{Bench, Trial};
use super::judge::{Hearing, WRONG_NUMBERS};
use crate::Result;

/// Of one group. The others are the same bug, and each would cost dozens of processes.
const MOST_SHRUNK: usize = 4;
const LONGEST_SHRINKING: Duration = Duration::from_secs(20 * 60);

impl Bench {
    /// A problem that a stop left undecided has no verdict.
    pub(super) async fn settle(&self, batch: &[Problem]) -> Result<Vec<(Problem, Verdict)>> {
        let verdicts = match batch {
            [only] => vec![self.alone(*only, false).await?],
            _ => self.together(batch).await?,
        };
        Ok(batch.iter().zip(verdicts).filter_map(|(it, verdict)| Some((*it, verdict?))).collect())
    }

    fn solution(&self, problem: &Problem) -> &Solution {
        &self.library.solutions[problem.solution]
    }

    async fn together(&self, batch: &[Problem]) -> Result<Vec<Option<Verdict>>> {
        let trial = self.run(batch, false).await?;
        let hearing = Hearing::of(&trial.launched, &self.known);
        let is_sound = hearing.taints().is_empty() && trial.launched.verdict.is_ok();
        let (mut firsts, mut verdicts) = (Vec::new(), Vec::new());
        for problem in batch {
            let first = hearing.verdict(self.solution(problem), problem.size);
            verdicts.push(match first {
                Verdict::Passed if is_sound => Some(Verdict::Passed),
                _ if self.must_stop() => None,
                _ => self.alone(*problem, matches!(first, Verdict::Refused(_))).await?,
            });
            firsts.push(first);
        }
        // What went wrong in the batch stands, even if it does not happen again.
        for (member, mut fault) in self.unexplained(batch, &hearing, &firsts, &verdicts) {
            let own = verdicts[member].as_ref().and_then(Verdict::fault);
            if own.is_none_or(|own| hearing.is_excused(own) && !hearing.is_excused(&fault)) {
                let how = if verdicts[member].is_some() { "but not alone" } else { "not isolated" };
                fault.cause = format!("in a batch, {how}: {}", fault.cause);
                fault.folder = self.keep(&trial, self.tallies.count_failure(&fault.group) == 0);
                verdicts[member] = Some(Verdict::Failed(fault.into()));
            }
        }
        Ok(verdicts)
    }

    /// The batch's faults, each with a member that it may be due to. `firsts` are the members'
    /// verdicts within the batch.
    fn unexplained(
        &self,
        batch: &[Problem],
        hearing: &Hearing<'_>,
        firsts: &[Verdict],
        verdicts: &[Option<Verdict>],
    ) -> Vec<(usize, Fault)> {
        let members = || (0..batch.len()).map(|member| (member, self.solution(&batch[member])));
        let is_refused = |member: usize| matches!(verdicts[member], Some(Verdict::Refused(_)));
        let (taints, mut suspects) = (hearing.taints(), Vec::new());
        for fault in &taints {
            let kernel = fault.race.as_ref().and_then(|race| race.kernel.as_deref()).map(Name::of);
            let owner = members().find(|(_, solution)| Some(solution.kernel) == kernel);
            let mut alone = verdicts.iter().flatten().filter_map(Verdict::fault);
            // One problem may have several faults, of which its verdict names one.
            let explains = |other: &Fault| {
                other.group == fault.group
                    || hearing.is_excused(fault)
                    || (!hearing.is_excused(other)
                        && taints.iter().any(|it| it.group == other.group))
            };
            if owner.is_none() && alone.any(explains) {
                continue;
            }
            // The client takes its records in order, so a crash is that of the first without a row.
            let is_ending = fault.race.is_none() && !fault.group.starts_with("diagnostic/");
            let unanswered = |(member, solution): &(usize, &Solution)| {
                is_ending && !hearing.has_row(solution) && !is_refused(*member)
            };
            let suspect = owner.or_else(|| members().find(unanswered)).map(|(member, _)| member);
            let all =
                (0..batch.len()).filter(|&it| suspect.map_or(!is_refused(it), |one| one == it));
            suspects.extend(all.map(|member| (member, fault.clone())));
        }
        let of_rows = firsts.iter().enumerate().filter_map(|(member, first)| {
            Some((member, first.fault().filter(|fault| fault.group == WRONG_NUMBERS)?.clone()))
        });
        suspects.extend(of_rows);
        suspects
    }

    /// With `explain`, a refusal is expected.
    async fn alone(&self, problem: Problem, explain: bool) -> Result<Option<Verdict>> {
        let (mut trial, mut verdict) = self.try_once(problem, explain).await?;
        if !explain
            && trial.launched.output.refusals > 0
            && matches!(verdict, Some(Verdict::Refused(_)))
        {
            (trial, verdict) = self.try_once(problem, true).await?;
        }
        let Some(Verdict::Failed(mut fault)) = verdict else { return Ok(verdict) };
        let is_among_first = self.tallies.count_failure(&fault.group) < MOST_SHRUNK;
        fault.folder = self.keep(&trial, is_among_first);
        // Before any kernel has run, the fault is more likely the machine's.
        if is_among_first && problem.shape.is_some() && self.tallies.has_reached.get() {
            self.shrink(problem, &mut fault).await?;
        }
        Ok(Some(Verdict::Failed(fault)))
    }

    async fn try_once(&self, problem: Problem, explain: bool) -> Result<(Trial, Option<Verdict>)> {
        let trial = self.run(&[problem], explain).await?;
        let hearing = Hearing::of(&trial.launched, &self.known);
        let own = || hearing.verdict(self.solution(&problem), problem.size);
        let verdict = match hearing.taints().into_iter().next() {
            // A process that ran to its end still owes its numbers and its proof.
            Some(fault) if hearing.is_excused(&fault) && trial.launched.ended.is_ok() => {
                let more = Some(own()).filter(|it| it.fault().is_some());
                more.or(Some(Verdict::Failed(fault.into())))
            }
            Some(fault) => Some(Verdict::Failed(fault.into())),
            None if trial.was_interrupted() => None,
            None => match own() {
                Verdict::Passed if trial.launched.verdict.is_err() => None,
                verdict => Some(verdict),
            },
        };
        Ok((trial, verdict))
    }

    /// The fault then tells of the smallest size, and has its logs.
    async fn shrink(&self, problem: Problem, fault: &mut Fault) -> Result<()> {
        let (mut shrinker, start) =
            (Shrinker::new(self.solution(&problem), problem.size), Instant::now());
        let mut smallest = None;
        while let Some(size) = shrinker.next_trial() {
            if self.must_stop() || start.elapsed() > LONGEST_SHRINKING {
                break;
            }
            let (trial, verdict) = self.try_once(Problem { size, ..problem }, false).await?;
            let alike =
                verdict.as_ref().and_then(Verdict::fault).filter(|it| it.group == fault.group);
            shrinker.learn(size, alike.is_some());
            if let Some(alike) = alike.filter(|_| shrinker.smallest() == size) {
                smallest = Some((alike.clone(), trial));
            }
        }
        if let Some((alike, trial)) = smallest {
            *fault = Fault { folder: self.keep(&trial, true), ..alike };
        }
        fault.shrunk = Some(shrinker.smallest());
        Ok(())
    }
}
