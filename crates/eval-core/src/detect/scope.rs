//! Finds what separates a finding's cells from the rest of the suite.

use std::collections::HashSet;

use eval_model::numbers::median;
use eval_model::{Finding, IndexMap, Scope, Shift, ShiftState};

use super::families::{Families, LEAST_CELLS};
use super::nights::Nights;

/// A family names a finding if, of the cells that are in either, this share is in both.
const LEAST_MATCH: f64 = 0.6;

/// It speaks of the open shifts, or else of those of the worst kind. The shifts are sorted.
pub(super) fn of(finding: &Finding, nights: &Nights, families: &Families) -> Scope {
    let mut scope = Scope::default();
    let Some(worst) = finding.shifts.first() else { return scope };
    let rank = |shift: &Shift| (shift.state == ShiftState::Open, shift.kind);
    let shifts = || finding.shifts.iter().take_while(|shift| rank(shift) == rank(worst));
    let metrics: HashSet<&str> = shifts().map(|shift| &*shift.metric).collect();
    let mut seen = HashSet::new();
    let keys: Vec<&str> =
        shifts().map(|shift| &*shift.key).filter(|key| seen.insert(*key)).collect();
    // A time that rises and a rate that falls would cancel out.
    let same_way = shifts().filter(|it| (it.after > it.before) == (worst.after > worst.before));
    scope.percent = median(&mut same_way.filter_map(|shift| shift.percent).collect::<Vec<_>>());
    scope.cells = keys.len();
    if let [key] = keys[..] {
        scope.cell = Some(key.to_owned());
        return scope;
    }

    let history = nights.history;
    let run = history.runs().iter().rposition(|run| run.run.id == finding.first_bad.id);
    let newest = nights.len().checked_sub(1).map(|night| nights.attempts(night)[0]);
    let could_move = |&&cell: &&usize| {
        let (key, cell) = history.cells().get_index(cell).expect("families hold its cells");
        let has_value = |metric: &&str| cell.series.get(*metric)?.number(run.or(newest)?);
        seen.contains(key.as_str()) || metrics.iter().any(|metric| has_value(metric).is_some())
    };
    let mut moved = IndexMap::<usize, usize>::new();
    for &family in keys.iter().flat_map(|key| families.of_cell(key)) {
        *moved.entry(family).or_default() += 1;
    }
    let mut best = LEAST_MATCH;
    for (family, moved) in moved {
        if moved as f64 <= best * keys.len() as f64 {
            continue;
        }
        let (shared, cells) = families.get(family);
        let size = cells.iter().filter(could_move).count();
        let matching = moved as f64 / (size + keys.len() - moved) as f64;
        if matching > best && size >= LEAST_CELLS {
            best = matching;
            (scope.cells, scope.family, scope.others) = (moved, Some(size), keys.len() - moved);
            scope.entry = shared.entry.map(str::to_owned);
            let star = if shared.is_start { "*" } else { "" };
            scope.part = shared.part.map(|part| format!("{part}{star}"));
        }
    }
    let device = |run: usize| history.runs()[run].conditions.device.as_ref();
    let own = run.and_then(device);
    let mut devices = (0..nights.len()).filter_map(|night| device(nights.attempts(night)[0]));
    scope.device = own.filter(|&own| devices.any(|other| other != own)).cloned();
    scope
}
