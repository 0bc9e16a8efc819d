//! What a night means for the failures that an issue remembers. This is pure.

use std::collections::{HashMap, HashSet};

use eval_model::{FieldChange, History, IndexMap, Labels, Row, RunSummary, Timestamp, names, open};
use reports::markdown::clip;
use reports::tally;

use crate::evidence::{Evidence, Fate, job_key};
use crate::findings::OpenFindings;
use crate::hashes::{fingerprint, hash};
use crate::memory::{FLIPPING_EPISODES, Memory, Origin, Overflow, Streak, Watched};
use crate::night::{Night, within_a_week};

/// Bounds on the versions in the marker.
const MOST_TOOLS: usize = 12;
const LONGEST_VERSION: usize = 60;

#[derive(Default)]
pub(crate) struct Review<'a> {
    /// What to remember after tonight.
    pub(crate) memory: Memory,
    pub(crate) new: Vec<&'a Row>,
    pub(crate) still: Vec<(&'a Row, Streak)>,
    pub(crate) fixed: Vec<String>,
    /// Cells that keep flipping and passed tonight, with their green nights so far.
    pub(crate) on_probation: Vec<(String, u8)>,
    /// Earlier failures that tonight did not judge, by the key of the row that says why: that row,
    /// and how many.
    pub(crate) held: IndexMap<Option<String>, (Option<&'a Row>, usize)>,
    /// Earlier failures on other devices than tonight's: why, and how many.
    pub(crate) elsewhere: IndexMap<String, usize>,
    /// Some of those failed in a run that the issue never heard of.
    pub(crate) has_untold: bool,
    pub(crate) retired: usize,
    /// The failures that are too many to remember are other ones than last night.
    pub(crate) overflow_changed: bool,
    /// Some of those may be among the cells that did not run.
    pub(crate) overflow_held: bool,
    pub(crate) new_findings: bool,
    /// Remembered findings could not be checked, because the history is absent or damaged.
    pub(crate) findings_held: bool,
    pub(crate) newly_broken: bool,
    pub(crate) toolchain: Vec<FieldChange>,
}

impl<'a> Review<'a> {
    /// `is_open` is false for an issue that was closed. It then holds nothing that tonight does not
    /// show.
    pub(crate) fn of(earlier: &Memory, is_open: bool, night: &Night<'a>) -> Self {
        let record = night.record;
        let broken = !record.problems().is_empty();
        let memory = Memory {
            run_at: record.generated_at,
            run_id: record.run_id.clone(),
            night: clip(record.workflow_run.as_ref().unwrap_or(&record.run_id), 100),
            workflow_run: record.workflow_number(),
            broken_since: broken.then(|| earlier.broken_since.unwrap_or(record.generated_at)),
            silent_after: earlier.silent_after.clone(),
            ..Memory::default()
        };
        let newly_broken = broken && earlier.broken_since.is_none();
        let mut review = Self { memory, newly_broken, ..Self::default() };
        let evidence = Evidence::of(record);
        let streaks = review.follow_cells(earlier, is_open, night, &evidence);
        review.add_standing(earlier, is_open, night, &evidence);
        let unlisted = review.add_failures(&streaks, earlier.overflow.as_ref(), night, &evidence);
        review.follow_findings(earlier, is_open, night);
        review.follow_toolchain(&earlier.toolchain, night);
        review.settle_overflow(earlier.overflow.as_ref().filter(|_| is_open), &unlisted, &evidence);
        review
    }

    /// Whether tonight itself shows something wrong.
    pub(crate) fn is_red(&self) -> bool {
        self.failing() > 0
            || self.has_untold
            || self.memory.broken_since.is_some()
            || self.memory.findings.count > 0
    }

    /// Whether nothing is wrong, and all that was wrong is proven right.
    pub(crate) fn is_clear(&self) -> bool {
        !self.is_red()
            && self.held.is_empty()
            && self.elsewhere.is_empty()
            && self.on_probation.is_empty()
            && !self.overflow_held
    }

    /// Whether there is something that the readers have not been told.
    pub(crate) fn has_news(&self) -> bool {
        !self.new.is_empty()
            || self.has_untold
            || self.overflow_changed
            || self.new_findings
            || self.newly_broken
    }

    pub(crate) fn failing(&self) -> usize {
        self.new.len() + self.still.len()
    }

    /// What keeps the issue open, apart from a broken run.
    pub(crate) fn troubles(&self) -> Option<String> {
        let lasting = self.memory.findings.count;
        let held = self.held.values().map(|(_, cells)| cells);
        tally(&[
            (self.failing(), "failing"),
            (held.chain(self.elsewhere.values()).sum(), "not judged again"),
            (self.on_probation.len(), "flaky"),
            (lasting, if lasting == 1 { "lasting regression" } else { "lasting regressions" }),
        ])
    }

    /// Settles the remembered cells that do not fail tonight, and returns the streaks of those that
    /// do.
    fn follow_cells(
        &mut self,
        earlier: &Memory,
        is_open: bool,
        night: &Night<'a>,
        evidence: &Evidence<'a>,
    ) -> HashMap<String, Streak> {
        let now = night.record.generated_at;
        let renames: HashMap<_, _> = night
            .suite
            .aliases
            .iter()
            .chain(night.history.into_iter().flat_map(History::aliased))
            .map(|(old, new)| (hash(old), new))
            .collect();
        let standing: HashSet<_> =
            night.standing.iter().map(|failure| hash(&failure.since.key)).collect();
        let mut failing = HashMap::new();
        for mut cell in earlier.cells.iter().cloned() {
            if let Some(new) = renames.get(&cell.key) {
                (cell.key, cell.origin.entry) = (hash(new), hash(names::split_key(new).0));
            }
            let was_fixed = cell.streak.is_fixed();
            let fate = match evidence.fate(&cell) {
                Fate::Passed(row) if hash(&row.key()) != cell.key => {
                    let skip = night
                        .history
                        .and_then(|history| evidence.new_skip(row, history, cell.streak.since));
                    skip.map_or(Fate::Passed(row), |skip| Fate::Unjudged(Some(skip)))
                }
                fate => fate,
            };
            match fate {
                _ if was_fixed && !within_a_week(cell.streak.since, now) => {}
                Fate::Failed => drop(failing.insert(cell.key, cell.streak)),
                _ if standing.contains(&cell.key) => {}
                _ if was_fixed => self.memory.cells.push(cell),
                _ if !is_open => {}
                Fate::Passed(row) => {
                    self.count_green(cell, row, earlier.night == self.memory.night)
                }
                Fate::Unjudged(why) => self.hold(cell, why),
                Fate::Retired => self.retired += 1,
            }
        }
        failing
    }

    /// The history knows every failure that stands, however little the issue has room for.
    fn add_standing(
        &mut self,
        earlier: &Memory,
        is_open: bool,
        night: &Night<'a>,
        evidence: &Evidence<'a>,
    ) {
        let streaks: HashMap<_, _> =
            earlier.cells.iter().map(|cell| (&cell.key, cell.streak)).collect();
        for failure in night.standing {
            let is_untold = night.told_until.is_none_or(|until| failure.run.generated_at > until);
            let key = hash(&failure.since.key);
            let known = streaks.get(&key).filter(|streak| !streak.is_fixed());
            let streak =
                known.copied().unwrap_or(Streak::first(failure.since.first_bad.generated_at));
            let streak = Streak { greens: 0, by_baseline: failure.by_baseline, ..streak };
            let cell = Watched { key, origin: Origin::of(&failure.row), streak };
            match evidence.fate(&cell) {
                Fate::Failed => continue,
                // Whoever closed the issue by hand knew of it.
                _ if !is_open && !is_untold => continue,
                _ if let Some(why) = failure.elsewhere(night.record.machine.device.as_deref()) => {
                    *self.elsewhere.entry(why).or_default() += 1;
                    self.memory.cells.push(cell);
                }
                Fate::Unjudged(why) => self.hold(cell, why),
                Fate::Passed(_) | Fate::Retired => self.hold(cell, None),
            }
            self.has_untold |= is_untold && known.is_none();
        }
    }

    fn hold(&mut self, cell: Watched, why: Option<&'a Row>) {
        self.held.entry(why.map(Row::key)).or_insert((why, 0)).1 += 1;
        self.memory.cells.push(cell);
    }

    fn count_green(&mut self, mut cell: Watched, row: &Row, same_night: bool) {
        // It is listed as what it now is, and not as fixed.
        if row.excuse().is_some() {
            return;
        }
        cell.streak.greens += u8::from(!same_night || cell.streak.greens == 0);
        let name = if hash(&row.key()) == cell.key { row.key() } else { job_key(row) };
        if cell.streak.is_fixed() {
            cell.streak.since = self.memory.run_at;
            self.fixed.push(name);
        } else {
            self.on_probation.push((name, cell.streak.greens));
        }
        self.memory.cells.push(cell);
    }

    /// Sorts tonight's failures into new and old. Returns the keys of those that the memory did not
    /// list.
    fn add_failures(
        &mut self,
        streaks: &HashMap<String, Streak>,
        overflow: Option<&Overflow>,
        night: &Night<'a>,
        evidence: &Evidence<'a>,
    ) -> Vec<String> {
        let now = night.record.generated_at;
        let flaky: HashSet<_> = night.analysis.flaky.iter().map(|flaky| hash(&flaky.key)).collect();
        let overflow_since = overflow.and_then(|overflow| overflow.since);
        let mut unlisted = Vec::new();
        for (key, row) in &evidence.failures {
            let again = |old: &Streak| old.episodes.saturating_add(u8::from(old.greens > 0));
            let (mut streak, is_new) = match streaks.get(key) {
                Some(old) if old.is_fixed() => {
                    (Streak { episodes: again(old), ..Streak::first(now) }, true)
                }
                Some(old) => (Streak { episodes: again(old), greens: 0, ..*old }, false),
                None => (Streak::first(overflow_since.unwrap_or(now)), overflow_since.is_none()),
            };
            streak.by_baseline |= open::failed_by_baseline(row);
            if flaky.contains(key) {
                streak.episodes = streak.episodes.max(FLIPPING_EPISODES);
            }
            if is_new {
                self.new.push(row)
            } else {
                self.still.push((row, streak))
            }
            let cell = Watched { key: key.clone(), origin: Origin::of(row), streak };
            if streaks.contains_key(key) {
                self.memory.cells.push(cell)
            } else {
                unlisted.push(cell)
            }
        }
        // Last, so that the cells that were listed stay listed.
        let keys = unlisted.iter().map(|cell| cell.key.clone()).collect();
        self.memory.cells.extend(unlisted);
        keys
    }

    fn settle_overflow(
        &mut self,
        earlier: Option<&Overflow>,
        unlisted: &[String],
        evidence: &Evidence<'_>,
    ) {
        let hidden = earlier.filter(|earlier| {
            !(evidence.ran && [0, earlier.unjudged].contains(&evidence.unjudged))
        });
        self.overflow_held = hidden.is_some();
        self.overflow_changed = earlier.is_some_and(|earlier| {
            !unlisted.is_empty()
                && unlisted.len() >= earlier.count
                && fingerprint(unlisted) != earlier.fingerprint
        });
        let shed = self.memory.shed();
        let all_fail = || shed.iter().all(|cell| matches!(evidence.fate(cell), Fate::Failed));
        let unjudged = match hidden {
            Some(hidden) if shed.is_empty() => hidden.unjudged,
            None if all_fail() => evidence.unjudged,
            _ => 0,
        };
        self.memory.overflow = match hidden {
            Some(hidden) if shed.len() < hidden.count || shed.is_empty() => {
                Some(Overflow { unjudged, ..hidden.clone() })
            }
            None if shed.is_empty() => None,
            _ => Some(Overflow {
                count: shed.len(),
                fingerprint: fingerprint(shed.iter().map(|cell| &cell.key)),
                since: shed.iter().map(|cell| cell.streak.since).min(),
                unjudged,
            }),
        };
    }

    fn follow_findings(&mut self, earlier: &Memory, is_open: bool, night: &Night<'_>) {
        let known = &earlier.findings;
        let Night { history, analysis, .. } = night;
        let tonight = history.map(|it| OpenFindings::of(it, analysis, known)).unwrap_or_default();
        let unchecked = history.is_none_or(|history| known.is_lost_in(history, analysis));
        self.new_findings = tonight.has_news();
        self.findings_held = is_open && known.count > 0 && unchecked;
        (self.memory.findings, self.memory.watch) = if self.findings_held {
            (known.with(&tonight), earlier.watch.clone())
        } else {
            (tonight, night.watch.clone())
        };
    }

    /// The history knows what changed when each failure began. Without it, the issue knows its own
    /// last night.
    fn follow_toolchain(&mut self, earlier: &Labels, night: &Night<'_>) {
        let tools = night.record.toolchain.iter().take(MOST_TOOLS);
        let tools: Labels =
            tools.map(|(name, version)| (clip(name, 30), clip(version, LONGEST_VERSION))).collect();
        let failing = night.analysis.failing.iter();
        let mut changes: Vec<_> = failing.flat_map(|failing| &failing.coincides).cloned().collect();
        if night.history.is_none() {
            let with = |toolchain: &Labels| {
                let mut run = RunSummary::of(night.record);
                run.toolchain = toolchain.clone();
                run
            };
            changes = with(earlier).changes(&with(&tools));
        }
        changes.sort_by(|a, b| (&a.name, &a.before, &a.after).cmp(&(&b.name, &b.before, &b.after)));
        changes.dedup();
        self.toolchain = changes;
        self.memory.toolchain = if tools.is_empty() { earlier.clone() } else { tools };
    }

    /// When the oldest trouble that the issue remembers began.
    pub(crate) fn since(&self) -> Option<Timestamp> {
        let unfixed = self.memory.cells.iter().filter(|cell| !cell.streak.is_fixed());
        unfixed.map(|cell| cell.streak.since).chain(self.memory.broken_since).min()
    }
}
