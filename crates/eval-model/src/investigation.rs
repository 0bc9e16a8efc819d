//! What paired runs found out about a new failure or a far-off value.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use crate::numbers::{count, percent, short, with_unit};
use crate::words::{self, Commits};
use crate::{FailureKind, Row, RunRef, Timestamp};

/// A subject or a build's last words may be of any length.
const LONGEST_WORDS: usize = 600;

/// Symptoms that have one cause, as far as it is known.
#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Investigation {
    pub cause: Cause,
    /// Where the cause was looked for, or what is left of that.
    #[serde(flatten)]
    pub range: Range,
    /// That of `range.bad`, if that commit is the cause.
    pub subject: Option<String>,
    /// Of that commit, or else of the range.
    pub url: Option<String>,
    /// What else a reader should know, such as why it got no further.
    pub note: Option<String>,
    /// Whether the next night goes on with it.
    pub unfinished: bool,
    pub last_good: RunRef,
    pub first_bad: RunRef,
    /// When the run ended after which it was last worked on.
    pub as_of: Timestamp,
    /// Worst first.
    pub symptoms: Vec<Symptom>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    /// The range's bad commit.
    Commit,
    /// One of the range's commits.
    Range,
    /// The machine or the toolchain.
    Machine,
    /// Neither commit shows it now.
    Unrepeated,
    #[default]
    #[serde(other)]
    Unknown,
}

/// The commits that lead to `bad`, but to none of `good`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct Range {
    /// In the order in which they were found to be good.
    pub good: Vec<String>,
    pub bad: String,
    /// How many they are; 0 until git was asked.
    pub commits: usize,
    /// Those that do not build, or give no result.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub skipped: Vec<String>,
}

/// A cell's failure, or the move of one of its metrics.
#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Symptom {
    pub key: String,
    /// None for a failure.
    pub metric: Option<String>,
    pub unit: Option<String>,
    /// How it failed in the night's own run, in [`manner`]'s words.
    #[serde(skip)]
    pub manner: Option<String>,
    /// What the history showed of that metric.
    pub step: Option<Step>,
    /// What paired runs showed, of the culprit and its parent or else of the range's first ends.
    pub evidence: Option<Evidence>,
    /// How much of a metric's move between those ends the culprit explains: 1 for all of it. None
    /// unless both were measured.
    pub share: Option<f64>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Step {
    pub before: f64,
    pub after: f64,
    /// Between nights.
    pub noise: f64,
}

#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Evidence {
    /// Each side's level, or the share of its runs that failed.
    pub before: f64,
    pub after: f64,
    /// Of each side.
    pub runs: usize,
    /// None for a failure, or a metric that is not always positive.
    pub percent: Option<f64>,
    pub interval: Option<[f64; 2]>,
    /// The deviation between pairs: of their log ratios, or without `percent` of their differences.
    pub spread: f64,
}

impl Investigation {
    pub fn culprit(&self) -> Option<&str> {
        (self.cause == Cause::Commit).then_some(&self.range.bad)
    }

    pub fn blames_the_code(&self) -> bool {
        matches!(self.cause, Cause::Commit | Cause::Range)
    }

    /// The commit or the range that is blamed.
    pub fn commits(&self) -> Option<Commits<'_>> {
        match self.cause {
            Cause::Commit => Some(Commits::One(&self.range.bad)),
            Cause::Range => Some(Commits::Range(self.range.good.last()?, &self.range.bad)),
            _ => None,
        }
    }

    /// What follows [`Self::commits`] in a sentence, or else stands alone.
    pub fn in_words(&self) -> String {
        let verdict = match self.cause {
            Cause::Commit => self.subject.clone().unwrap_or_default(),
            Cause::Range if self.range.commits < 2 => {
                "(one commit, which is not confirmed)".to_owned()
            }
            Cause::Range => format!("(one of {})", count(self.range.commits, "commit")),
            Cause::Machine => "the machine or the toolchain, and no commit".to_owned(),
            Cause::Unrepeated => "no commit, as it did not happen again".to_owned(),
            Cause::Unknown => "not known".to_owned(),
        };
        let next = self.unfinished.then_some("the next night goes on from there");
        let part = self.symptoms.first().and_then(Symptom::part);
        let part =
            part.map(|share| format!("it explains about {:.0}% of the change", share * 100.0));
        let parts = [Some(verdict.as_str()), part.as_deref(), self.note.as_deref(), next];
        words::clip(&parts.into_iter().flatten().collect::<Vec<_>>().join("; "), LONGEST_WORDS)
    }

    /// What the runs showed of its worst symptom.
    pub fn evidence_in_words(&self) -> Option<String> {
        let (worst, rest) = self.symptoms.split_first()?;
        let more =
            if rest.is_empty() { String::new() } else { format!("; and {} more", rest.len()) };
        Some(format!("{}: {}{more}", worst.name(), worst.shown()?))
    }

    /// Its commits and its words, as plain text.
    pub fn verdict(&self) -> String {
        let commits = self.commits().map(|commits| commits.label() + " ");
        commits.unwrap_or_default() + &self.in_words()
    }

    /// Each of its symptoms, as [`gathered`] takes them.
    pub fn parts(&self) -> impl Iterator<Item = (&Self, &Symptom)> {
        self.symptoms.iter().map(move |symptom| (self, symptom))
    }

    /// The same, of other symptoms.
    #[must_use]
    pub fn about(&self, symptoms: Vec<Symptom>) -> Self {
        Self {
            cause: self.cause,
            range: self.range.clone(),
            subject: self.subject.clone(),
            url: self.url.clone(),
            note: self.note.clone(),
            unfinished: self.unfinished,
            last_good: self.last_good.clone(),
            first_bad: self.first_bad.clone(),
            as_of: self.as_of,
            symptoms,
        }
    }
}

impl Symptom {
    /// Under this share of a change, other commits must have had a part in it.
    const WHOLE: f64 = 0.7;

    /// Its share, if the culprit explains only a part.
    pub fn part(&self) -> Option<f64> {
        self.share.filter(|share| *share < Self::WHOLE)
    }

    /// How much of what is known of `whole` this evidence shows: 1 for all of it.
    pub fn share_of(&self, whole: &Self) -> f64 {
        let size =
            |it: Evidence| it.percent.map_or(it.after - it.before, |size| it.before * size / 100.0);
        let whole = whole.evidence.map(size).or(whole.step.map(|step| step.after - step.before));
        let sizes = self.evidence.map(size).zip(whole).filter(|_| self.metric.is_some());
        sizes.map_or(1.0, |(own, whole)| own / whole)
    }

    /// `gemm::f32`, or `time_ms of gemm::f32`.
    pub fn name(&self) -> String {
        self.metric.as_ref().map_or(self.key.clone(), |metric| format!("{metric} of {}", self.key))
    }

    /// Its evidence in words, such as `4 to 4.8 ms, +20.0%, in 6 pairs of runs`.
    pub fn shown(&self) -> Option<String> {
        let Evidence { before, after, runs, percent: size, .. } = self.evidence?;
        let pairs = count(runs, "pair");
        Some(if self.metric.is_some() {
            let size = size.map(|size| format!(", {}", percent(size))).unwrap_or_default();
            let after = with_unit(&after.into(), self.unit.as_deref());
            format!("{} to {after}{size}, in {pairs} of runs", short(before))
        } else {
            let [before, after] = [before, after].map(|share| share * runs as f64);
            format!("{before:.0} failed before and {after:.0} after, in {pairs} of runs")
        })
    }
}

/// These symptoms, under one investigation for each thing that was found.
pub fn gathered<'a>(
    all: impl IntoIterator<Item = (&'a Investigation, &'a Symptom)>,
) -> Vec<Investigation> {
    let (mut gathered, mut places) = (Vec::<Investigation>::new(), HashMap::new());
    for (found, symptom) in all {
        let Investigation { cause, range, note, unfinished, first_bad, .. } = found;
        let identity = (cause, range, note, unfinished, &first_bad.id);
        let place = *places.entry(identity).or_insert(gathered.len());
        if place == gathered.len() {
            gathered.push(found.about(Vec::new()));
        }
        gathered[place].symptoms.push(symptom.clone());
    }
    gathered
}

/// How a row failed, in words that another run of the same failure would share: without numbers
/// that vary, or the paths of a work tree.
pub fn manner(row: &Row) -> String {
    let kind = words::failure(row.failure.unwrap_or(FailureKind::Workload));
    let reason = row.reasons.first().filter(|_| row.outcome.is_none() || row.metrics.is_empty());
    let words = reason.and_then(|reason| reason.lines().next()).unwrap_or_default().split(' ');
    let lasting: Vec<_> = words.filter(|word| !word.contains(['/', '.'])).collect();
    format!("{kind}: {}", lasting.join(" ")).trim_end_matches([':', ' ']).to_owned()
}
