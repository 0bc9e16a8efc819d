//! The lasting regressions that keep an issue open.

use std::collections::{BTreeSet, HashSet};

use eval_core::watch::{Novelty, Told};
use eval_model::{Analysis, Finding, History, Shift, ShiftState, open};
use serde::{Deserialize, Serialize};

use crate::hashes::hash;

const MOST_SERIES: usize = 400;
const MOST_TOLD: usize = 400;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct OpenFindings {
    /// How many findings are open. Without `told`, how many shifts are.
    pub(crate) count: usize,
    /// How bad the newest of them were when they were last news.
    #[serde(skip_serializing_if = "Option::is_none")]
    told: Option<Told>,
    /// The lowest hashes of their series: of many, the same sample on every night.
    series: BTreeSet<String>,
    /// The size of the history that showed them, and its unusable files.
    runs: usize,
    set_aside: usize,
    /// The ids of those that are news tonight.
    #[serde(skip)]
    news: Vec<(String, Novelty)>,
}

impl OpenFindings {
    pub(crate) fn of(history: &History, analysis: &Analysis, earlier: &Self) -> Self {
        let open: Vec<_> = open_findings(analysis).collect();
        let series: BTreeSet<_> =
            open.iter().flat_map(|it| open_shifts(it)).map(series_hash).collect();
        let told = earlier.told_of(&open);
        let news = open.iter().filter_map(|it| Some((it.id.clone(), told.novelty(it)?)));
        Self {
            count: open.len(),
            told: (!open.is_empty()).then(|| told.after(open.iter().copied().take(MOST_TOLD))),
            series: series.into_iter().take(MOST_SERIES).collect(),
            runs: history.runs().len(),
            set_aside: history.set_aside.len(),
            news: news.collect(),
        }
    }

    /// What has been told of `open`, which come newest first. Where this memory has no ids, or had
    /// no room for them, a finding is known by its series.
    fn told_of(&self, open: &[&Finding]) -> Told {
        let unlisted = match &self.told {
            Some(told) if self.count <= MOST_TOLD => return told.clone(),
            Some(_) => &open[open.len().min(MOST_TOLD / 2)..],
            None => open,
        };
        let sample_end = self.series.last().filter(|_| self.series.len() == MOST_SERIES);
        // Unless some series had several regressions, each speaks for its oldest alone.
        let (had_several, mut used) = (self.count > self.series.len(), HashSet::new());
        let mut speaks = |series: String| {
            (self.series.contains(&series) || sample_end.is_some_and(|end| series > *end))
                && (used.insert(series) || had_several)
        };
        let known = unlisted.iter().rev().copied().filter(|finding| {
            open_shifts(finding).map(series_hash).fold(false, |any, series| speaks(series) | any)
        });
        Told::default().after(known).with(&self.told.clone().unwrap_or_default())
    }

    pub(crate) fn has_news(&self) -> bool {
        !self.news.is_empty()
    }

    /// Why `finding` is news tonight, if it is.
    pub(crate) fn novelty(&self, finding: &Finding) -> Option<Novelty> {
        self.news.iter().find(|(id, _)| *id == finding.id).map(|&(_, novelty)| novelty)
    }

    /// Whether one of these is missing from `analysis` perhaps only because part of the history is.
    pub(crate) fn is_lost_in(&self, history: &History, analysis: &Analysis) -> bool {
        if history.carried.file == open::File::Read {
            return false;
        }
        let shrank =
            history.runs().len() * 2 <= self.runs || history.set_aside.len() > self.set_aside;
        let accounted = shifts(analysis).filter(|shift| shift.state != ShiftState::Noted);
        let accounted: BTreeSet<_> = accounted.map(series_hash).collect();
        shrank && !self.series.is_subset(&accounted)
    }

    /// These, and those of `other` too.
    pub(crate) fn with(&self, other: &Self) -> Self {
        let series: BTreeSet<_> =
            self.series.union(&other.series).take(MOST_SERIES).cloned().collect();
        let both = self.told.iter().chain(&other.told).cloned().reduce(|old, new| old.with(&new));
        // A memory without ids must go on being read by its series.
        let told = both.filter(|_| self.told.is_some());
        let news = other.news.clone();
        Self { count: self.count.max(other.count), told, series, news, ..self.clone() }
    }

    pub(crate) fn holds(&self, shift: &Shift) -> bool {
        self.series.contains(&series_hash(shift))
    }
}

pub(crate) fn shifts(analysis: &Analysis) -> impl Iterator<Item = &Shift> {
    analysis.findings.iter().flat_map(|finding| &finding.shifts)
}

pub(crate) fn open_findings(analysis: &Analysis) -> impl Iterator<Item = &Finding> {
    analysis.findings.iter().filter(|finding| finding.is_open())
}

pub(crate) fn open_shifts(finding: &Finding) -> impl Iterator<Item = &Shift> {
    finding.shifts.iter().filter(|shift| shift.state == ShiftState::Open)
}

fn series_hash(shift: &Shift) -> String {
    hash(&format!("{}\0{}", shift.key, shift.metric))
}
