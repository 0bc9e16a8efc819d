//! What the pairs of runs have given for each of some symptoms.

use eval_model::Row;
use eval_model::investigation::{Evidence, Symptom};

use crate::pairs::{Pairs, percent};
use crate::reading::{Reading, Run};
use crate::side::Side;

pub(crate) struct Tally {
    pub(crate) symptom: Symptom,
    /// For a failure, 1 where it failed and 0 where it passed.
    pub(crate) pairs: Pairs,
    /// How each side last failed.
    pub(crate) manners: [Option<String>; 2],
    /// The pairs in which a side told nothing, and the last such side with its reason.
    blanks: usize,
    last_blank: Option<(Side, String)>,
}

pub(crate) struct Tallies {
    pub(crate) each: Vec<Tally>,
    /// The warm-up included.
    pub(crate) pairs: usize,
}

impl Tallies {
    pub(crate) fn of(symptoms: &[Symptom]) -> Self {
        let tally = |symptom: &Symptom| Tally {
            symptom: symptom.clone(),
            pairs: Pairs::default(),
            manners: [None, None],
            blanks: 0,
            last_blank: None,
        };
        Self { each: symptoms.iter().map(tally).collect(), pairs: 0 }
    }

    pub(crate) fn add(&mut self, rows: [&[Row]; 2]) {
        let runs = rows.map(Run::of);
        for tally in &mut self.each {
            // Where neither side tells anything, the base has the last word.
            let head = tally.read(Side::Head, &runs[1]);
            match [tally.read(Side::Base, &runs[0]), head] {
                [Some(_), Some(_)] if self.pairs == 0 && tally.symptom.metric.is_some() => {}
                [Some(base), Some(head)] => tally.pairs.0.push([base, head]),
                _ => tally.blanks += 1,
            }
        }
        self.pairs += 1;
    }

    pub(crate) fn timed(&self) -> usize {
        self.pairs.saturating_sub(1)
    }
}

impl Tally {
    fn read(&mut self, side: Side, run: &Run) -> Option<f64> {
        let mut unit = self.symptom.unit.take();
        let reading = run.read(&self.symptom, &mut unit);
        self.symptom.unit = unit;
        match reading {
            Ok(Reading::Value(value)) => return Some(value),
            Ok(Reading::Passed) => return Some(0.0),
            Ok(Reading::Failed(manner)) => {
                self.manners[side as usize] = Some(manner);
                return Some(1.0);
            }
            Err(why) => self.last_blank = Some((side, why)),
        }
        None
    }

    /// The side that mostly tells nothing, and why. One mishap is forgiven.
    pub(crate) fn unavailable(&self) -> Option<&(Side, String)> {
        self.last_blank.as_ref().filter(|_| self.blanks > self.pairs.0.len().max(1))
    }

    pub(crate) fn failures(&self, side: Side) -> u64 {
        self.pairs.0.iter().filter(|pair| pair[side as usize] > 0.0).count() as u64
    }

    pub(crate) fn evidence(&self, risk: f64) -> Option<Evidence> {
        let runs = Some(self.pairs.0.len()).filter(|runs| *runs > 0)?;
        let sides = [Side::Base, Side::Head];
        if self.symptom.metric.is_none() {
            let [before, after] = sides.map(|side| self.failures(side) as f64 / runs as f64);
            return Some(Evidence { before, after, runs, ..Evidence::default() });
        }
        let ([before, after], interval) =
            (sides.map(|side| self.pairs.level(side)), self.pairs.interval(risk));
        Some(Evidence {
            before,
            after,
            runs,
            percent: self.pairs.is_relative().then(|| percent(interval.centre)),
            interval: self.pairs.in_percent(interval),
            spread: interval.spread,
        })
    }
}
