//! The direction of a metric.

use serde::{Deserialize, Serialize};

/// Which way a metric should move.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Better {
    /// Times, sizes and cycles.
    Lower,
    /// Rates and speedups.
    Higher,
    /// Checksums, which should not move at all.
    Equal,
}
