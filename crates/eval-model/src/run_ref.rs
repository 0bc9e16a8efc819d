//! How one run is referred to.

use serde::{Deserialize, Serialize};

use crate::Timestamp;
use crate::time::utc_date;

/// Enough of a run to name it and link to it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RunRef {
    /// The run's id.
    pub id: String,
    /// When it ended.
    pub generated_at: Timestamp,
    /// The commit under test.
    pub commit: Option<String>,
    /// The workflow run's web address.
    pub url: Option<String>,
}

impl RunRef {
    /// The UTC date of the run, as `YYYY-MM-DD`.
    pub fn date(&self) -> String {
        utc_date(self.generated_at)
    }
}
