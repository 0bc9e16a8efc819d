//! A run that another pipeline stored.

use eval_model::Timestamp;
use eval_model::plan::Harvest;

use crate::problem::Result;

/// One stored run.
#[derive(Debug)]
pub struct PastRun {
    /// The suite that the worked examples give such runs; or else the group of benchmarks, or the
    /// machine.
    pub suite: String,
    pub naming: Naming,
    /// The workflow run, if that is known.
    pub id: String,
    pub time: Timestamp,
    pub manual: bool,
    pub commit: Option<String>,
    pub run_url: Option<String>,
    pub repo_url: Option<String>,
    /// Whether aorta's gate held that night. Only sanitizer runs have one.
    pub gate: Option<bool>,
    /// The results by entry. The last entry is the one that measured.
    pub entries: Vec<(String, Harvest)>,
}

/// Whether a run's source tells what its suite and its entry are called in Owlet.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Naming {
    Known,
    /// `is_alone` says that the source has no other group of benchmarks, or machine.
    Unknown {
        is_alone: bool,
    },
}

impl PastRun {
    /// A scheduled run, of which nothing else is known.
    pub(super) fn new(
        suite: &str,
        id: &str,
        time: Timestamp,
        entries: Vec<(String, Harvest)>,
    ) -> Self {
        let (suite, id, naming) = (suite.to_owned(), id.to_owned(), Naming::Known);
        Self {
            suite,
            naming,
            id,
            time,
            manual: false,
            commit: None,
            run_url: None,
            repo_url: None,
            gate: None,
            entries,
        }
    }
}

pub(super) fn from_milliseconds(count: u64) -> Result<Timestamp> {
    // Seconds would read as January 1970.
    let time = i64::try_from(count).ok().filter(|&count| count > 100_000_000_000);
    let time = time.and_then(|count| Timestamp::from_millisecond(count).ok());
    time.ok_or_else(|| format!("`date` is {count}; write it in milliseconds since 1970").into())
}

/// A time with an offset, or in UTC without one, or a bare date.
pub(super) fn timestamp(text: &str) -> Result<Timestamp> {
    let time =
        ["", "Z", "T00:00:00Z"].iter().find_map(|ending| format!("{text}{ending}").parse().ok());
    time.ok_or_else(|| format!("`date` is {text:?}; write it like 2026-01-31T06:00:00Z").into())
}
