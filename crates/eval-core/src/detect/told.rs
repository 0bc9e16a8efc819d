//! Whether a finding is news: once, and again only if it gets clearly worse.

use std::collections::{BTreeMap, HashSet};

use eval_model::{Finding, Shift, ShiftState};
use serde::{Deserialize, Serialize};

/// By how many noise units a size may be off.
const DOUBT: f64 = 3.0;
/// It is clearly worse once it has grown by as much again as was told, kept within these bounds.
const GROWTH: [f64; 2] = [0.12, 0.25];
/// Or once it has so many times the cells, and at least so many more.
const SPREAD_FACTOR: usize = 4;
const SPREAD_CELLS: usize = 10;

/// Why a finding is news.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Novelty {
    /// It was not open the night before.
    New,
    /// It has grown, or spread, well past what was told.
    Worse,
}

/// How bad each open finding was when it was last news, by its id.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Told(BTreeMap<String, Extent>);

/// A finding's worst open regression, in percent of the smaller level, and its open cells.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
struct Extent(u32, usize);

impl Told {
    /// None if it is not open, or is no news.
    pub fn novelty(&self, finding: &Finding) -> Option<Novelty> {
        let extent = Extent::of(finding, DOUBT)?;
        match self.0.get(&finding.id) {
            None => Some(Novelty::New),
            Some(&told) => extent.is_clearly_worse(told).then_some(Novelty::Worse),
        }
    }

    /// What has been told once tonight's news is out. A finding that has closed is forgotten.
    pub fn after<'a>(&self, findings: impl IntoIterator<Item = &'a Finding>) -> Self {
        let extents = findings.into_iter().filter_map(|finding| {
            let extent = Extent::of(finding, 0.0)?;
            let told = self.0.get(&finding.id).filter(|_| self.novelty(finding).is_none());
            Some((finding.id.clone(), told.copied().unwrap_or(extent)))
        });
        Self(extents.collect())
    }

    /// All that either has told, with `later`'s word on what both have.
    pub fn with(&self, later: &Self) -> Self {
        Self(self.0.clone().into_iter().chain(later.0.clone()).collect())
    }
}

impl Extent {
    /// Each size is less `doubt` times its noise.
    fn of(finding: &Finding, doubt: f64) -> Option<Self> {
        let open = || finding.shifts.iter().filter(|shift| shift.state == ShiftState::Open);
        let ratio = |shift: &Shift| {
            let size = (shift.after - shift.before).abs() - doubt * shift.noise;
            1.0 + size.max(0.0) / shift.before.abs().min(shift.after.abs())
        };
        let mut ratios: Vec<_> = open().map(ratio).filter(|it| !it.is_nan()).collect();
        ratios.sort_unstable_by(|a, b| b.total_cmp(a));
        // Among many series, the very worst is one with a second mode.
        let worst = ratios.get(ratios.len() / 10).unwrap_or(&1.0);
        let cells: HashSet<_> = open().map(|shift| &shift.key).collect();
        (!cells.is_empty()).then(|| Self(((worst - 1.0) * 100.0).round() as u32, cells.len()))
    }

    fn is_clearly_worse(self, told: Self) -> bool {
        let [now, then] = [self, told].map(|extent| 1.0 + f64::from(extent.0) / 100.0);
        now / then - 1.0 >= (then - 1.0).clamp(GROWTH[0], GROWTH[1])
            || self.1 >= (told.1 * SPREAD_FACTOR).max(told.1 + SPREAD_CELLS)
    }
}
