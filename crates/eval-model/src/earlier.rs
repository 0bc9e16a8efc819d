//! What a history must know of the runs before its first.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{FailingSince, RunRef, Timestamp};

/// It is stored with what is open.
#[doc(hidden)]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Earlier {
    pub grading: Option<Grading>,
    /// The long streaks of failure that the newest run added to.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub streaks: Vec<FailingSince>,
    /// Where that run stands.
    pub order: Option<Timestamp>,
    /// Since when a baseline has allowed for each cell, where that is long.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub excused: BTreeMap<String, RunRef>,
}

/// Whether the last sound run was held to baselines, and where it stands.
#[doc(hidden)]
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Grading {
    pub order: Timestamp,
    pub is_graded: bool,
}
