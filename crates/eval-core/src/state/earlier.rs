//! Since when something has lasted, where that is longer than the runs that were read.

use std::collections::HashMap;

use eval_model::open::{Failure, Open};
use eval_model::{CellHistory, Earlier, Excused, FailingSince, History, Verdict};

use crate::detect::nights::Nights;

/// Anything shorter is well within the runs that are read, and is not stored.
const LONG_NIGHTS: usize = 30;

/// Dates failures and excuses back by what the history carries, and stores them anew in `open`.
pub(super) fn carry_on(
    nights: &Nights,
    open: &mut Open,
    failing: &mut [FailingSince],
    excused: &mut [Excused],
) {
    let history = nights.history;
    let carried = &history.carried.earlier;
    let standing = history.carried.failures.iter().map(|it| (&it.since, Some(it.order)));
    let streaks: HashMap<_, _> = standing
        .chain(carried.streaks.iter().map(|since| (since, carried.order)))
        .map(|(since, order)| (history.current_key(&since.key), (since, order)))
        .collect();
    for since in failing.iter_mut().chain(open.failures.iter_mut().map(|it| &mut it.since)) {
        let key = history.current_key(&since.key);
        let known = streaks.get(key).zip(history.cells().get(key));
        let Some((&(earlier, order), cell)) = known else { continue };
        if since.last_good.is_none()
            && earlier.first_bad.generated_at <= since.first_bad.generated_at
        {
            let is_later = |&run: &usize| Some(history.runs()[run].place.order) > order;
            let later = (0..nights.len()).map(|night| nights.attempts(night)[0]).filter(is_later);
            let failed = later.filter(|&run| cell.verdict(run) == Some(Verdict::Fail)).count();
            let key = std::mem::take(&mut since.key);
            *since = earlier.clone();
            (since.key, since.nights) = (key, earlier.nights + failed);
        }
    }
    excused.iter_mut().for_each(|excused| date_back(excused, history));

    let is_long = |since: &&FailingSince| since.nights >= LONG_NIGHTS;
    let old = excused.iter().filter(|excused| excused.days >= LONG_NIGHTS as i64);
    open.earlier = Earlier {
        grading: history.grading(),
        streaks: failing.iter().filter(is_long).cloned().collect(),
        order: history.runs().last().map(|newest| newest.place.order),
        excused: old.filter_map(|it| Some((it.key.clone(), it.since.clone()?))).collect(),
    };
}

fn date_back(excused: &mut Excused, history: &History) {
    let earlier = history.carried.earlier.excused.get(&excused.key);
    let Some((earlier, since)) = earlier.zip(excused.since.as_ref()) else { return };
    let was_never_sound = |cell: &CellHistory| {
        let is_sound = |run| {
            cell.verdict(run).is_some_and(|it| it != Verdict::Fail) && !cell.has_expectation(run)
        };
        !(0..history.runs().len()).any(is_sound)
    };
    let seconds = since.generated_at.as_second() - earlier.generated_at.as_second();
    if seconds > 0
        && history.cells().get(history.current_key(&excused.key)).is_some_and(was_never_sound)
    {
        excused.days += (seconds + 43_200) / 86_400;
        excused.since = Some(earlier.clone());
    }
}

/// The failures of the newest run, which otherwise only its record holds.
pub(super) fn newest_failures(history: &History, failing: &[FailingSince]) -> Vec<Failure> {
    let Some(newest) = history.runs().len().checked_sub(1) else { return Vec::new() };
    let run = &history.runs()[newest];
    let failure = |since: &FailingSince| {
        let key = history.current_key(&since.key);
        let cell = history.cells().get(key)?;
        let mut since = since.clone();
        key.clone_into(&mut since.key);
        let (row, by_baseline) = (cell.last_failure()?.clone(), cell.failed_by_baseline(newest));
        let devices = Vec::from_iter(run.conditions.device.clone());
        Some(Failure {
            row,
            run: run.run.clone(),
            order: run.place.order,
            by_baseline,
            devices,
            since,
        })
    };
    failing.iter().filter(|_| run.is_decisive).filter_map(failure).collect()
}
