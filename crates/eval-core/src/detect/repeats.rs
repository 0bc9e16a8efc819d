//! Which of a series' steps one night's repeats speak of.

use eval_model::Shape;

use super::evidence::head;
use super::noise::middle;
use super::series::Change;
use super::sudden::Usual;

/// The first nights of a step, which give its level before any other step can.
const FIRST_NIGHTS: usize = 3;

pub(super) struct Repeats<'a> {
    /// One for each night of the series.
    pub(super) values: &'a [f64],
    pub(super) night: usize,
    pub(super) measured: Vec<f64>,
    /// 1 if higher is worse, -1 if lower is.
    pub(super) worse: f64,
}

impl<'a> Repeats<'a> {
    /// Marks the step that they agree on, or adds it. `changes` are in order, and stay so.
    pub(super) fn confirm(&self, usual: Usual<'a>, changes: &mut Vec<(Change, bool)>) {
        let Self { values, night, .. } = *self;
        let same =
            changes.iter().position(|(it, _)| self.is_near(it) && !self.is_apart(it, &usual));
        let place = changes.partition_point(|(change, _)| change.first_bad <= night);
        let next = (place..changes.len()).find(|&at| Some(at) != same);
        let previous =
            place.checked_sub(1).filter(|&at| same.is_none() && self.is_near(&changes[at].0));
        let usual = match previous {
            Some(at) => usual.since(&values[changes[at].0.first_bad..night]),
            None => usual,
        };
        let end = next.map_or(values.len(), |at| changes[at].0.first_bad);
        let Some(step) = usual.confirmed(night, &self.measured, &values[night + 1..end]) else {
            return;
        };
        if let Some((change, confirmed)) = same.map(|at| &mut changes[at]) {
            *confirmed = change.shape == Shape::Step;
            change.surprise = change.surprise.max(step.surprise);
            return;
        }
        // A neighbour may have been taken for both steps, since a level needs some nights to show.
        if let Some(at) = previous {
            let Change { after, plausible, .. } = &mut changes[at].0;
            (*after, *plausible) =
                (step.before, *plausible.start()..=(night - 1).min(*plausible.end()));
        }
        if let Some(at) = next.filter(|&at| self.is_near(&changes[at].0)) {
            let Change { before, plausible, .. } = &mut changes[at].0;
            (*before, *plausible) =
                (step.after, (night + 1).max(*plausible.start())..=*plausible.end());
        }
        changes.insert(place, (step, true));
    }

    fn is_near(&self, change: &Change) -> bool {
        change.is_near(self.night) && (change.after - change.before) * self.worse > 0.0
    }

    /// Whether the nights between that change and this one have a level of their own.
    fn is_apart(&self, change: &Change, usual: &Usual<'_>) -> bool {
        let (between, beyond) = match change.first_bad {
            first if first <= self.night => (first..self.night, self.measured.as_slice()),
            second => (self.night..second, head(&self.values[second..], FIRST_NIGHTS)),
        };
        change.shape == Shape::Step
            && !between.is_empty()
            && usual.is_a_step(middle(&self.values[between]), middle(beyond))
    }
}
