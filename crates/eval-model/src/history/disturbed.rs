//! Which cells of a run were timed on a disturbed GPU.

use std::borrow::Borrow;
use std::collections::{BTreeMap, HashSet};

use crate::details::Detail;
use crate::health::Health;
use crate::plan::job_id;
use crate::{Labels, Record, Row, names};

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Disturbed {
    /// Each disturbed job's id, and why.
    jobs: Vec<(String, String)>,
    /// The place in `jobs` for the start of a job's keys, and for the whole key of a cell that sums
    /// up several jobs.
    by_key: BTreeMap<String, usize>,
}

impl Disturbed {
    pub fn of(record: &Record) -> Self {
        Self::among(record, record.rows.iter())
    }

    /// For a record that does not hold all its `rows`.
    pub(super) fn among(record: &Record, rows: impl Iterator<Item = impl Borrow<Row>>) -> Self {
        let disturbed = record.jobs.iter();
        let disturbed: Vec<_> = disturbed
            .filter_map(|job| Some((job, Health::read(&job.details)?.disturbance()?)))
            .collect();
        if disturbed.is_empty() {
            return Self::default();
        }
        let start = |entry, params| names::key(entry, &names::params_prefix(params));
        let starts = disturbed.iter().map(|(job, _)| start(&job.entry, &job.params));
        let mut by_key: BTreeMap<_, _> = starts.zip(0..).collect();
        let real: HashSet<_> = record.jobs.iter().map(|job| (&job.entry, &job.params)).collect();
        for row in rows {
            let sum = row.borrow();
            if real.contains(&(&sum.entry, &sum.params)) {
                continue;
            }
            let is_among =
                |params: &Labels| sum.params.iter().all(|(name, it)| params.get(name) == Some(it));
            let member = disturbed
                .iter()
                .position(|(job, _)| job.entry == sum.entry && is_among(&job.params));
            by_key.extend(member.map(|place| (sum.key(), place)));
        }
        let named = disturbed.into_iter().map(|(job, why)| (job_id(&job.entry, &job.params), why));
        Self { jobs: named.collect(), by_key }
    }

    /// Each disturbed job's id, and why.
    pub fn jobs(&self) -> &[(String, String)] {
        &self.jobs
    }

    /// Why the timings of this cell are in doubt.
    pub fn cell(&self, key: &str) -> Option<&str> {
        self.jobs.first()?;
        let (entry, cell) = names::split_key(key);
        let starts = names::prefixes(cell?).map(|params| &key[..entry.len() + 2 + params.len()]);
        let place = starts.chain([key]).find_map(|start| self.by_key.get(start))?;
        Some(&self.jobs[*place].1)
    }
}
