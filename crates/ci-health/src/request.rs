//! What to collect.

use eval_model::Timestamp;
use eval_model::ci_health::{Settings, Snapshot};

pub struct Request<'a> {
    pub settings: &'a Settings,
    pub default_branch: &'a str,
    /// Its finished runs are not read again.
    pub previous: Option<&'a Snapshot>,
    pub now: Timestamp,
}
