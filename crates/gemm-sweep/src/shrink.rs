//! The search for the smallest size at which a solution still fails.

use std::collections::HashMap;

use workloads::sweep::Size;

use crate::solution::Solution;

const MOST_TRIALS: usize = 100;

/// Ask for [`Self::next_trial`], run it, and [`Self::learn`] the answer.
pub struct Shrinker<'a> {
    solution: &'a Solution,
    start: Size,
    /// Whether each size that was tried failed in the same way.
    answers: HashMap<Size, bool>,
}

impl<'a> Shrinker<'a> {
    pub fn new(solution: &'a Solution, failing: Size) -> Self {
        Self { solution, start: failing, answers: [(failing, true)].into() }
    }

    pub fn next_trial(&self) -> Option<Size> {
        self.search().err().filter(|_| self.answers.len() <= MOST_TRIALS)
    }

    pub fn learn(&mut self, size: Size, fails: bool) {
        self.answers.insert(size, fails);
    }

    /// It has been seen to fail, however early the search was left.
    pub fn smallest(&self) -> Size {
        let failing = self.answers.iter().filter(|(_, fails)| **fails).map(|(size, _)| *size);
        failing.min_by_key(|size| (size.volume(), *size)).unwrap_or(self.start)
    }

    /// The whole search, from the answers so far. The error is the first size that has none.
    fn search(&self) -> Result<(), Size> {
        let Some(least) = self.solution.bounds.fit([1; 3]) else { return Ok(()) };
        let multiples = self.solution.bounds.multiples();
        let mut size = if self.fails(least)? { least } else { self.start };
        loop {
            let before = size;
            for side in [2, 0, 1] {
                // Whole tiles go first. That keeps the remainder, on which most faults depend.
                let tile = self.solution.tile[side].checked_next_multiple_of(multiples[side]);
                for step in tile.into_iter().chain([multiples[side]]) {
                    size = self.lowered(size, side, least.0[side], step)?;
                }
            }
            if size == before {
                return Ok(());
            }
        }
    }

    /// Takes as many steps off one side as still fail, by bisection.
    fn lowered(&self, size: Size, side: usize, least: u32, step: u32) -> Result<Size, Size> {
        let after = |steps: u32| {
            let mut lower = size;
            lower.0[side] -= steps * step;
            lower
        };
        let (mut failing, mut passing) = (0, size.0[side].saturating_sub(least) / step);
        if self.fails(after(passing))? {
            return Ok(after(passing));
        }
        while passing - failing > 1 {
            let middle = failing.midpoint(passing);
            *(if self.fails(after(middle))? { &mut failing } else { &mut passing }) = middle;
        }
        Ok(after(failing))
    }

    fn fails(&self, size: Size) -> Result<bool, Size> {
        self.answers.get(&size).copied().ok_or(size)
    }
}
