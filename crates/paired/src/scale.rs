//! Whether a commit is good or bad, once the difference between the two is known.

use eval_model::Row;
use eval_model::investigation::{Evidence, Symptom};

use crate::looks::risk;
use crate::pairs::{change, logarithm};
use crate::side::{Referee, Side};
use crate::tally::{Tallies, Tally};

/// The logarithm of the odds at which a commit is called good or bad: about 1,000 to 1.
const SURE: f64 = 7.0;
/// The most that one pair adds to those odds, so that no spike decides.
const ONE_PAIR: f64 = 2.5;
/// No failure is taken to be surer to happen, or not to, than this.
const LEAST_CHANCE: f64 = 0.01;

/// Wald's sequential test of the head, beside a base that is good. The symptoms hold the evidence
/// of a good and a bad commit, and the first decides when to stop.
pub struct Scale {
    tallies: Tallies,
    most_runs: usize,
}

impl Scale {
    pub fn new(symptoms: &[Symptom], most_runs: usize) -> Self {
        Self { tallies: Tallies::of(symptoms), most_runs }
    }

    /// Whether the head has each symptom, or which side tells nothing of the first. A commit that
    /// stays between the levels goes with the nearer one.
    pub fn conclude(&self) -> Result<Vec<bool>, (Side, String)> {
        let all = &self.tallies.each;
        let has = || all.iter().map(|tally| odds(tally) > 0.0).collect();
        all[0].unavailable().map_or_else(|| Ok(has()), |why| Err(why.clone()))
    }

    /// The first symptom, with the evidence of these runs.
    pub fn shown(&self) -> Symptom {
        let first = &self.tallies.each[0];
        Symptom { evidence: first.evidence(risk(1, self.most_runs)), ..first.symptom.clone() }
    }
}

impl Referee for Scale {
    fn wants(&self, _: &str) -> bool {
        let first = &self.tallies.each[0];
        self.tallies.timed() < self.most_runs
            && first.unavailable().is_none()
            && odds(first).abs() < SURE
    }

    fn add(&mut self, _: &str, rows: [&[Row]; 2]) {
        self.tallies.add(rows);
    }
}

fn odds(tally: &Tally) -> f64 {
    let ends = tally.symptom.evidence.unwrap_or_default();
    let of_pair = if tally.symptom.metric.is_some() { of_values } else { of_outcomes };
    tally.pairs.0.iter().map(|&pair| of_pair(pair, &ends)).sum()
}

fn of_values(pair: [f64; 2], ends: &Evidence) -> f64 {
    let size = ends.percent.map_or(ends.after - ends.before, logarithm);
    let noise = ends.spread.max(size.abs() / 100.0).max(f64::MIN_POSITIVE);
    let beyond_halfway = change(pair, ends.percent.is_some()) - size / 2.0;
    (beyond_halfway / noise * (size / noise)).clamp(-ONE_PAIR, ONE_PAIR)
}

/// Where the good commit fails as well, the machine may be at fault, and the pair says nothing.
fn of_outcomes([base, head]: [f64; 2], ends: &Evidence) -> f64 {
    let [good, bad] =
        [ends.before, ends.after].map(|share| share.clamp(LEAST_CHANCE, 1.0 - LEAST_CHANCE));
    match (base > 0.0, head > 0.0) {
        (true, true) => 0.0,
        (false, true) => (bad / good).ln(),
        (_, false) => ((1.0 - bad) / (1.0 - good)).ln(),
    }
}
