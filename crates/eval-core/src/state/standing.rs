//! Earlier failures that no run has cleared.

use std::collections::HashMap;

use eval_model::open::{Failure, is_elsewhere};
use eval_model::{CellHistory, History, Timestamp, Verdict};

use super::Sighting;
use crate::detect::failures::{Members, streak};
use crate::detect::nights::Nights;

/// So long after a failure, its devices are taken to have left the suite, and any may clear it.
const RETIRED_SECONDS: i64 = 7 * 86_400;

/// The most recent first.
pub(super) fn failures(nights: &Nights) -> Vec<Failure> {
    let history = nights.history;
    let members = Members::of(history);
    let earlier = history.carried.failures.iter();
    let mut carried: HashMap<_, _> =
        earlier.map(|failure| (history.current_key(&failure.since.key), failure)).collect();
    let mut standing = Vec::new();
    for (key, cell) in history.cells() {
        let earlier = carried.remove(key.as_str());
        if earlier.is_some() || cell.last_failure().is_some() {
            let past = Past { nights, key, cell, members: members.of_row(key, cell) };
            standing.extend(past.standing(earlier));
        }
    }
    for (key, earlier) in carried {
        let members = if earlier.row.cell.is_none() { members.of_job(key) } else { Vec::new() };
        let past = Past { nights, key, cell: &CellHistory::default(), members };
        standing.extend(past.standing(Some(earlier)));
    }
    standing.sort_by(|a, b| b.order.cmp(&a.order).then_with(|| a.since.key.cmp(&b.since.key)));
    standing
}

/// One cell or job, over the whole history.
struct Past<'a> {
    nights: &'a Nights<'a>,
    key: &'a str,
    cell: &'a CellHistory,
    members: Vec<&'a CellHistory>,
}

/// A failure while it is open.
#[derive(Default)]
struct Uncleared {
    by_baseline: bool,
    devices: Vec<String>,
    last_seen: Timestamp,
    /// Its last run, unless that is no longer here.
    run: Option<usize>,
}

impl Past<'_> {
    fn standing(&self, earlier: Option<&Failure>) -> Option<Failure> {
        let history = self.nights.history;
        let runs = history.runs();
        let is_later =
            |run: &usize| earlier.is_none_or(|earlier| runs[*run].place.order > earlier.order);
        let mut open = earlier.map(|earlier| Uncleared {
            by_baseline: earlier.by_baseline,
            devices: earlier.devices.clone(),
            last_seen: earlier.order,
            run: None,
        });
        for run in (0..runs.len()).filter(is_later).filter(|&run| runs[run].is_decisive) {
            let (device, now) = (&runs[run].conditions.device, runs[run].place.order);
            if self.cell.verdict(run) == Some(Verdict::Fail) {
                let open = open.get_or_insert_default();
                open.by_baseline |= self.cell.failed_by_baseline(run);
                open.devices.extend(device.clone().filter(|it| !open.devices.contains(it)));
                (open.last_seen, open.run) = (now, Some(run));
                continue;
            }
            open.take_if(|open| {
                let awaits_its_device = is_elsewhere(&open.devices, device.as_deref())
                    && now.as_second() - open.last_seen.as_second() < RETIRED_SECONDS;
                !awaits_its_device && self.sighting(history, run).clears(open.by_baseline)
            });
        }
        let Uncleared { by_baseline, devices, run: Some(run), .. } = open? else {
            let mut earlier = earlier?.clone();
            self.key.clone_into(&mut earlier.since.key);
            return Some(earlier);
        };
        (run + 1 < runs.len()).then_some(())?;
        Some(Failure {
            row: self.cell.last_failure()?.clone(),
            run: runs[run].run.clone(),
            order: runs[run].place.order,
            by_baseline,
            devices,
            since: streak(self.nights, run, self.key, self.cell, &self.members),
        })
    }

    fn sighting(&self, history: &History, run: usize) -> Sighting {
        let members = self.members.iter().filter_map(|cell| cell.verdict(run));
        let of_job = |verdict| if verdict == Verdict::Skip { verdict } else { Verdict::Pass };
        let by_members = || members.map(of_job).min();
        match self.cell.verdict(run).or_else(by_members) {
            Some(_) if self.cell.excuse(run).is_some() => Sighting::Judged(Verdict::Pass),
            Some(verdict) => Sighting::Judged(verdict),
            None if history.proves_absence(self.key, run) => {
                Sighting::Gone { is_graded: history.runs()[run].is_graded }
            }
            None => Sighting::NotReached,
        }
    }
}
