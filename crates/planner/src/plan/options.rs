//! What the caller says about a run.

use std::path::PathBuf;

use eval_model::{Labels, Timestamp};

use super::shard::ShardChoice;

#[derive(Debug, Clone, Default)]
pub struct PlanOptions {
    /// Where jobs start: an absolute path, or an empty one for this process's folder.
    pub root: PathBuf,
    /// What every job gets, unless its entry says otherwise.
    pub variables: Labels,
    /// Where jobs get their output folders and logs.
    pub work_dir: PathBuf,
    /// Decides the seeds of rotating entries.
    pub now: Timestamp,
    /// Globs on entry names and job ids. With none, every job is selected.
    pub only: Vec<String>,
    pub shard: Option<ShardChoice>,
}
