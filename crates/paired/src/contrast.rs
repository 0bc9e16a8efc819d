//! Whether the head has symptoms that the base has not.

use eval_model::Row;
use eval_model::investigation::Symptom;
use eval_model::paired::Failures;

use crate::looks::{FIRST_LOOK, MARGIN_PERCENT, is_look, risk};
use crate::outcomes::is_proven;
use crate::pairs::{change, logarithm};
use crate::side::{Referee, Side};
use crate::tally::{Tallies, Tally};

/// The timed pairs for which symptoms other than the first keep the runs going.
const PAIRS_FOR_THE_REST: usize = 12;

#[derive(Debug, Clone, Copy)]
pub struct Effort {
    /// The most timed runs of each side.
    pub most_runs: usize,
    /// The passes in a row after which a failure is taken not to recur.
    pub patience: usize,
    /// How many symptoms share the risk of a false alarm.
    pub among: usize,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Answer {
    Worse,
    /// The head is no worse than the base, or by much less than the symptom's step.
    Alike,
    CannotTell,
    /// This side tells nothing, for this reason.
    Unavailable(Side, String),
}

/// The symptoms are those of one job, worst first.
pub struct Contrast {
    effort: Effort,
    tallies: Tallies,
    answers: Vec<Answer>,
}

impl Contrast {
    pub fn new(symptoms: &[Symptom], effort: Effort) -> Self {
        let answers = vec![Answer::CannotTell; symptoms.len()];
        Self { effort, tallies: Tallies::of(symptoms), answers }
    }

    /// Each symptom with the evidence of these runs, and its answer.
    pub fn conclude(self) -> Vec<(Symptom, Answer)> {
        let risk = risk(self.effort.among, self.effort.most_runs);
        let shown = |tally: Tally| Symptom { evidence: tally.evidence(risk), ..tally.symptom };
        self.tallies.each.into_iter().map(shown).zip(self.answers).collect()
    }
}

impl Referee for Contrast {
    fn wants(&self, _: &str) -> bool {
        let timed = self.tallies.timed();
        let waited_for = if timed < PAIRS_FOR_THE_REST { self.answers.len() } else { 1 };
        timed < self.effort.most_runs && self.answers[..waited_for].contains(&Answer::CannotTell)
    }

    fn add(&mut self, _: &str, rows: [&[Row]; 2]) {
        self.tallies.add(rows);
        let is_look = is_look(self.tallies.timed(), self.effort.most_runs);
        let all = self.tallies.each.iter().zip(&mut self.answers);
        for (tally, answer) in all.filter(|(_, answer)| **answer == Answer::CannotTell) {
            *answer = match tally.unavailable() {
                Some((side, why)) => Answer::Unavailable(*side, why.clone()),
                None if tally.symptom.metric.is_none() => of_failure(tally, self.effort),
                None if is_look && !tally.pairs.0.is_empty() => of_metric(tally, self.effort),
                None => Answer::CannotTell,
            };
        }
    }
}

fn of_failure(tally: &Tally, effort: Effort) -> Answer {
    let [base, head] = [Side::Base, Side::Head].map(|side| tally.failures(side));
    let runs = tally.pairs.0.len();
    let failures = Failures { base, head, runs: runs as u64, ..Failures::default() };
    // A work tree may lack something that the night's own checkout had.
    let ours = tally.symptom.manner.as_ref().or(tally.manners[1].as_ref());
    match &tally.manners {
        _ if is_proven(&failures) => Answer::Worse,
        [None, None] if runs >= effort.patience => Answer::Alike,
        [Some(its), _] if runs > FIRST_LOOK && base == runs as u64 && Some(its) != ours => {
            Answer::Unavailable(Side::Base, format!("it fails too, but in another way ({its})"))
        }
        [Some(_), _] if runs > FIRST_LOOK && base >= head => Answer::Alike,
        [Some(_), _] if runs >= effort.patience && 2 * base > head => Answer::Alike,
        _ => Answer::CannotTell,
    }
}

/// The night that showed the step may have overstated it, so a small part of it is enough.
fn of_metric(tally: &Tally, effort: Effort) -> Answer {
    let is_relative = tally.pairs.is_relative();
    let interval = tally.pairs.interval(risk(effort.among, effort.most_runs));
    let step = tally.symptom.step.map(|step| change([step.before, step.after], is_relative));
    let worse = step.map_or(interval.centre.abs(), |step| interval.centre * step.signum());
    let third = step.unwrap_or_default().abs() / 3.0;
    let margin = if is_relative { third.min(logarithm(MARGIN_PERCENT)) } else { third };
    if worse > margin.max(interval.reach) {
        Answer::Worse
    } else if worse <= margin && worse + interval.reach <= third {
        Answer::Alike
    } else {
        Answer::CannotTell
    }
}
