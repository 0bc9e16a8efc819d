//! Baselines files: aorta's `regression_baselines.yaml`, and its `verdict_baselines.json` for
//! sanitizers.

mod read;
mod refresh;
mod write;

use std::path::Path;

use eval_model::Baselines;
pub(crate) use read::{BaselinesFile, decode};
pub use refresh::refreshed_baselines_text;
pub use write::baselines_text;

use crate::error::{Error, is_absent, open, reading, strictly};

/// Reads baselines of either kind. A missing file is an error.
pub fn read_baselines(path: &Path) -> Result<Baselines, Error> {
    strictly(|faults| reading(path, faults, |document| without_lines(decode(document))))
}

/// Reads a file that is about to be written again. One that is missing or empty holds no baselines.
///
/// Any other fault is still an error, because writing over it would lose its gates.
pub fn read_baselines_to_refresh(path: &Path) -> Result<Baselines, Error> {
    let is_device = path.metadata().is_ok_and(|found| !found.is_file() && !found.is_dir());
    if is_absent(path) || is_device {
        return Ok(Baselines::new());
    }
    let document = open(path);
    strictly(|faults| {
        let baselines = if document.is_empty() { Vec::new() } else { decode(&document) };
        faults.extend(document.take_faults());
        without_lines(baselines)
    })
}

pub(crate) fn without_lines(baselines: Vec<read::Placed>) -> Baselines {
    baselines.into_iter().map(|placed| (placed.key, placed.baseline)).collect()
}
