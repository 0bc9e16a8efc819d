//! The `rocjitsu` entry.

use eval_model::plan::Job;
use serde::Deserialize;

use crate::plan::JobContext;

/// Race checks under the rocjitsu emulator.
#[derive(Debug, Default, Deserialize, schemars::JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Settings {}

/// Gives `job` its command and results.
pub(crate) fn fill(_settings: &Settings, _job: &mut Job, context: &JobContext<'_>) -> Result<(), String> {
    let _ = (context.past, context.seeds);
    context.render("").and(Err("`rocjitsu` entries are not built yet".to_owned()))
}
