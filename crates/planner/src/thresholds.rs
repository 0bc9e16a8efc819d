//! The thresholds file, in both of mlir-aie's forms.

use std::path::Path;

use decode::yaml::Document;
use eval_model::{Threshold, Thresholds};

use crate::error::{Error, reading, strictly};
use crate::field::Table;

pub(crate) type ThresholdsFile = Table<Threshold>;

/// Reads thresholds from JSON or YAML. Keys that start with `_` are comments.
pub fn read_thresholds(path: &Path) -> Result<Thresholds, Error> {
    strictly(|faults| reading(path, faults, decode))
}

pub(crate) fn decode(document: &mut Document) -> Thresholds {
    if document.is_empty() {
        document.fault(0, "the file is empty; write `{}` for no thresholds");
    }
    document.drop_keys(|key| key.starts_with('_'));
    let file: ThresholdsFile = document.decode().unwrap_or_default();
    let checked = |(line, metric, threshold): (usize, &String, &Threshold)| {
        for (key, size) in [("pct", threshold.pct), ("abs", threshold.abs), ("mad", threshold.mad)]
        {
            if size.is_some_and(|size| size < 0.0) {
                document.fault(
                    line,
                    format!(
                        "`{key}` of `{metric}` is negative; it is the size of a move either way"
                    ),
                );
            }
        }
        (metric.clone(), threshold.clone())
    };
    file.pairs(document).map(checked).collect()
}
