//! A run that another pipeline stored.

use eval_model::Timestamp;
use eval_model::plan::Harvest;

use crate::problem::Result;

/// One stored run.
#[derive(Debug)]
pub struct PastRun {
    /// The suite that the worked examples give such runs.
    pub suite: String,
    /// The workflow run.
    pub id: String,
    pub time: Timestamp,
    pub manual: bool,
    pub commit: Option<String>,
    pub run_url: Option<String>,
    /// Whether aorta's gate held that night. Only sanitizer runs have one.
    pub gate: Option<bool>,
    /// The results by entry. The last entry is the one that measured.
    pub entries: Vec<(String, Harvest)>,
}

/// A time with an offset, or in UTC without one, or a bare date.
pub(super) fn timestamp(text: &str) -> Result<Timestamp> {
    let time =
        ["", "Z", "T00:00:00Z"].iter().find_map(|ending| format!("{text}{ending}").parse().ok());
    time.ok_or_else(|| format!("`date` is {text:?}; write it like 2026-01-31T06:00:00Z").into())
}
