//! A family as one series: the median of how far its members are from their levels.

use std::sync::Arc;

use super::families::{LEAST_CELLS, MOST_SAMPLED, sample};
use super::line::{FIRST_NIGHTS, Line, Onset};
use super::noise::middle;

/// A step is a family's if this share of its members went at least half as far.
const FOLLOWING: f64 = 0.75;

pub(super) struct Family {
    /// Places among the lines, in order.
    pub(super) members: Arc<[usize]>,
    sample: Vec<usize>,
    /// Its members follow their own levels, so its own stays at zero.
    pub(super) line: Line,
}

impl Family {
    pub(super) fn of(members: &[usize]) -> Self {
        Self { members: members.into(), sample: sample(members), line: Line::default() }
    }

    /// Whether it is larger than `others`, and has them all.
    pub(super) fn exceeds(&self, others: &[usize]) -> bool {
        self.members.len() > others.len()
            && others.iter().all(|it| self.members.binary_search(it).is_ok())
    }

    /// Whether most of it took the step, rather than a few that sway its median.
    pub(super) fn shares(&self, step: &Onset, lines: &[Line]) -> bool {
        let moves: Vec<_> =
            self.members.iter().filter_map(|&it| lines[it].move_since(step.night)).collect();
        let following = moves.iter().filter(|&&size| size / step.size >= 0.5).count();
        following >= LEAST_CELLS && following as f64 >= FOLLOWING * moves.len() as f64
    }

    /// Adds the night that `lines` have just had.
    pub(super) fn catch_up(&mut self, lines: &[Line], night: usize) {
        let has_level = |line: &&Line| line.len() >= FIRST_NIGHTS;
        if self.line.len() == 0 {
            // Its members' first nights have only now been held against a level.
            let first = self.sample.iter().map(|&it| &lines[it]).find(has_level);
            for &earlier in first.iter().flat_map(|it| it.nights()).filter(|&&it| it < night) {
                self.add(lines, earlier);
            }
        }
        self.add(lines, night);
    }

    fn add(&mut self, lines: &[Line], night: usize) {
        if let Some((off, is_disturbed)) = self.median(lines, night) {
            self.line.push(night, off, is_disturbed);
        }
    }

    /// Takes in that members have had other levels since that night.
    pub(super) fn measure_again(&mut self, lines: &[Line], since: usize) {
        let from = self.line.place(since);
        for at in from..self.line.len() {
            if let Some((off, _)) = self.median(lines, self.line.nights()[at]) {
                self.line.correct(at, off);
            }
        }
        self.line.measure_from(from);
    }

    /// With whether most of them were disturbed. None if too few have a value.
    fn median(&self, lines: &[Line], night: usize) -> Option<(f64, bool)> {
        let (mut offs, mut count, mut disturbed) = ([0.0; MOST_SAMPLED], 0, 0);
        for line in self.sample.iter().map(|&it| &lines[it]).filter(|it| it.len() >= FIRST_NIGHTS) {
            let Some(at) = line.position(night) else { continue };
            (offs[count], count) = (line.offs[at], count + 1);
            disturbed += usize::from(line.is_disturbed(at));
        }
        (count >= LEAST_CELLS).then(|| (middle(&offs[..count]), 2 * disturbed > count))
    }
}
