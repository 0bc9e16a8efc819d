//! The jobs that share one sweep. A record shows them as one, so that a bug is one item however
//! the sweep was split.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use eval_model::details::Detail;
use eval_model::plan::{Job, job_id};
use eval_model::{History, IndexMap, Labels, Record, Row, Verdict, names};

use super::details::{Coverage, Group, UNPROVEN};
use super::names::{Key, PART, Part, is_group_name};
use super::stored::UPDATE_EXTENSION;

/// An entry, with its parameters but for the part.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Sweep(String, Labels);

impl Sweep {
    fn of(entry: &str, params: &Labels) -> Self {
        let mut params = params.clone();
        params.retain(|name, _| name != PART);
        Self(entry.to_owned(), params)
    }

    /// None unless these parameters name a part.
    fn of_part(entry: &str, params: &Labels) -> Option<Self> {
        let part = params.get(PART).filter(|part| part.contains("-of-"))?;
        part.parse::<Part>().ok().map(|_| Self::of(entry, params))
    }

    fn has_part(&self, entry: &str, params: &Labels) -> bool {
        entry == self.0 && Self::of_part(entry, params).as_ref() == Some(self)
    }
}

/// What the parts of a sweep call their one memory.
pub fn memory_name(job: &Job) -> String {
    let Sweep(entry, params) = Sweep::of(&job.entry, &job.params);
    names::slug(&job_id(&entry, &params))
}

/// The failures that the sweep's newest record shows, each with its group. The memory lacks them
/// if that run was killed.
pub fn recalled(job: &Job, past: &History) -> BTreeMap<Key, String> {
    let sweep = Sweep::of(&job.entry, &job.params);
    let is_own = |row: &&Row| row.cell.is_some() && Sweep::of(&row.entry, &row.params) == sweep;
    let mut records = [past.latest(), past.last_measured()].into_iter().flatten();
    let newest = records.find(|record| record.rows.iter().any(|row| is_own(&row)));
    let rows = newest.into_iter().flat_map(|record| &record.rows).filter(is_own);
    let groups = rows.filter_map(|row| Some((own_name(row), Group::read(&row.details)?.keys)));
    groups.flat_map(|(name, keys)| keys.into_iter().map(|key| (key, name.to_owned()))).collect()
}

/// A cell's name without its job's parameters.
pub(super) fn own_name(row: &Row) -> &str {
    let cell = row.cell.as_deref().unwrap_or_default();
    cell.strip_prefix(&names::params_prefix(&row.params)).unwrap_or(cell)
}

pub(crate) fn join(record: &mut Record) {
    if record.shard.is_some() {
        return;
    }
    let parts = record.rows.iter().filter_map(|row| Sweep::of_part(&row.entry, &row.params));
    for sweep in parts.collect::<BTreeSet<_>>() {
        let has_broken = |row: &Row| row.cell.is_none() && sweep.has_part(&row.entry, &row.params);
        let is_broken = record.rows.iter().any(has_broken);
        if let Some(coverage) = join_coverage(record, &sweep) {
            let has_all =
                coverage.parts.iter().all(|it| it.count() as usize == coverage.parts.len());
            join_rows(record, &sweep, &coverage, has_all && !is_broken);
        }
        if is_broken {
            // Without it, the failures that such a part did not report would count as gone.
            let mut row = Row::new(&sweep.0, None, Verdict::Skip);
            row.reasons.push("one of its parts did not end".to_owned());
            row.params = sweep.1;
            record.rows.push(row);
        }
    }
}

/// The first part's report gets the sum.
fn join_coverage(record: &mut Record, sweep: &Sweep) -> Option<Coverage> {
    let jobs = record.jobs.iter_mut().filter(|job| sweep.has_part(&job.entry, &job.params));
    let mut jobs = jobs.filter_map(|job| Some((Coverage::read(&job.details)?, job)));
    let (mut sum, first) = jobs.next()?;
    for (coverage, job) in jobs {
        sum.add(coverage);
        job.details.shift_remove(Coverage::KEY);
    }
    sum.write(&mut first.details);
    Some(sum)
}

fn join_rows(record: &mut Record, sweep: &Sweep, coverage: &Coverage, is_whole: bool) {
    let is_own = |row: &Row| row.cell.is_some() && sweep.has_part(&row.entry, &row.params);
    let place = record.rows.iter().position(is_own).unwrap_or_default();
    let mut namesakes: IndexMap<String, Vec<Row>> = IndexMap::default();
    for row in record.rows.extract_if(.., |row| is_own(row)) {
        namesakes.entry(own_name(&row).to_owned()).or_default().push(row);
    }
    let joined = namesakes.into_iter().filter_map(|(name, rows)| {
        let mut row = worst_for_all(rows)?;
        row.cell = Some(names::params_prefix(&sweep.1) + &name);
        row.params.clone_from(&sweep.1);
        if name == UNPROVEN {
            row.reasons = coverage.shortfall().map_or(row.reasons, |lack| vec![lack]);
        } else if is_group_name(&name) && row.verdict == Verdict::Pass && !is_whole {
            row.verdict = Verdict::Skip;
            row.reasons = vec!["it passed where it ran, but a part is missing".to_owned()];
        }
        Some(row)
    });
    record.rows.splice(place..place, joined);
}

fn worst_for_all(mut rows: Vec<Row>) -> Option<Row> {
    rows.sort_by_cached_key(|row| {
        let example = Group::read(&row.details).and_then(|group| group.example);
        (Reverse(row.verdict), Group::rank(example))
    });
    let mut rows = rows.into_iter();
    let mut worst = rows.next()?;
    let mut group = Group::read(&worst.details);
    for row in rows {
        if let Some((group, more)) = group.as_mut().zip(Group::read(&row.details)) {
            group.add(more);
        }
        worst.files.extend(row.files.into_iter().filter(|it| it.ends_with(UPDATE_EXTENSION)));
    }
    if let Some(group) = group {
        worst.reasons = vec![group.describe()];
        group.write(&mut worst.details);
    }
    Some(worst)
}
