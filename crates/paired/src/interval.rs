//! How large a change is, from the differences within pairs of runs.

use statrs::distribution::{ContinuousCDF, StudentsT};

/// One difference in this many is cut from each end, so that no spike decides.
const TRIM: usize = 10;
const FEWEST: usize = 3;

#[derive(Debug, Clone, Copy)]
pub(crate) struct Interval {
    pub(crate) centre: f64,
    /// Infinite with too few differences.
    pub(crate) reach: f64,
    /// The deviation between the differences, with their ends held in.
    pub(crate) spread: f64,
}

impl Interval {
    /// Tukey and McLaughlin's, around the trimmed mean. It misses the truth with the chance `risk`.
    pub(crate) fn of(mut differences: Vec<f64>, risk: f64) -> Self {
        differences.sort_by(f64::total_cmp);
        let (count, cut) = (differences.len(), differences.len() / TRIM);
        let kept = &differences[cut..count - cut];
        let (centre, size) = (mean(kept), kept.len() as f64);
        let Some(student) = StudentsT::new(0.0, 1.0, size - 1.0).ok().filter(|_| count >= FEWEST)
        else {
            return Self { centre, reach: f64::INFINITY, spread: 0.0 };
        };
        let held: Vec<_> =
            differences.iter().map(|it| it.clamp(kept[0], kept[kept.len() - 1])).collect();
        let middle = mean(&held);
        let squares: f64 = held.iter().map(|it| (it - middle).powi(2)).sum();
        let error = (squares / (size * (size - 1.0))).sqrt();
        let reach = student.inverse_cdf(1.0 - risk / 2.0) * error;
        Self { centre, reach, spread: error * (count as f64).sqrt() }
    }

    pub(crate) fn ends(self) -> [f64; 2] {
        [self.centre - self.reach, self.centre + self.reach]
    }
}

pub(crate) fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}
