//! Baselines files: aorta's `regression_baselines.yaml`, and its `verdict_baselines.json` for
//! sanitizers.

mod bound;
mod read;
mod refresh;
mod write;

use std::path::Path;

use decode::yaml::Document;
use eval_model::Baselines;
pub(crate) use read::{BaselinesFile, decode};
pub use refresh::refreshed_baselines_text;
pub use write::baselines_text;

use crate::error::{Error, faultless, is_absent, open};

/// Reads baselines of either kind. A missing file is an error.
pub fn read_baselines(path: &Path) -> Result<Baselines, Error> {
    faultless(&open(path), decode).map(without_lines)
}

/// Reads a file that is about to be written again. One that is missing or empty holds no baselines.
///
/// Any other fault is still an error, because writing over it would lose its gates.
pub fn read_baselines_to_refresh(path: &Path) -> Result<Baselines, Error> {
    let is_device = path.metadata().is_ok_and(|found| !found.is_file() && !found.is_dir());
    if is_absent(path) || is_device {
        return Ok(Baselines::new());
    }
    let decode =
        |document: &_| if Document::is_empty(document) { Vec::new() } else { decode(document) };
    faultless(&open(path), decode).map(without_lines)
}

pub(crate) fn without_lines(baselines: Vec<read::Placed>) -> Baselines {
    baselines.into_iter().map(|placed| (placed.key, placed.baseline)).collect()
}
