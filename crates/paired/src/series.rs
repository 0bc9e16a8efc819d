//! One metric of one cell, over the pairs of runs.

use eval_model::{Better, Move, MoveKind, names};

use crate::interval::Interval;
use crate::pairs::{Pairs, percent};
use crate::side::Side;

pub(crate) struct Series {
    /// In `unit`.
    pub(crate) pairs: Pairs,
    pub(crate) unit: Option<String>,
    pub(crate) better: Option<Better>,
    pub(crate) margin_percent: f64,
    /// In `unit`. A move must pass both margins.
    pub(crate) margin_abs: f64,
    pub(crate) gated: bool,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Answer {
    Moved,
    Same,
    CannotTell,
}

impl Series {
    /// A move is surely not zero, and likelier beyond the margin than within it.
    pub(crate) fn answer(&self, interval: Interval) -> Answer {
        let is_relative = self.pairs.is_relative();
        let margin = self.margin();
        let is_within = |change: f64| {
            if is_relative {
                percent(change).abs() <= margin
            } else {
                change.abs() <= self.margin_abs
            }
        };
        if interval.centre.abs() > interval.reach && !is_within(interval.centre) {
            Answer::Moved
        } else if interval.ends().into_iter().all(is_within) {
            Answer::Same
        } else {
            Answer::CannotTell
        }
    }

    /// In percent.
    pub(crate) fn margin(&self) -> f64 {
        self.margin_percent.max(100.0 * self.margin_abs / self.pairs.level(Side::Base))
    }

    /// 1 if a rise is for the worse, and -1 if a fall is.
    pub(crate) fn worse_sign(&self) -> Option<f64> {
        match self.better? {
            Better::Lower => Some(1.0),
            Better::Higher => Some(-1.0),
            _ => None,
        }
    }

    pub(crate) fn to_move(&self, key: &str, metric: &str, interval: Interval) -> Move {
        let (entry, cell) = names::split_key(key);
        let mut moved = Move::new(
            entry,
            cell.unwrap_or_default(),
            metric,
            self.pairs.level(Side::Base).into(),
            self.pairs.level(Side::Head).into(),
        );
        (moved.unit, moved.gated) = (self.unit.clone(), self.gated);
        moved.percent = self.pairs.is_relative().then(|| percent(interval.centre));
        moved.interval = self.pairs.in_percent(interval);
        moved.kind = match self.worse_sign() {
            Some(sign) if sign * interval.centre > 0.0 => MoveKind::Regression,
            Some(_) => MoveKind::Improvement,
            None => MoveKind::Change,
        };
        moved
    }
}
