//! The text of a result file.

use std::borrow::Cow;
use std::path::Path;

use eval_model::limits;

/// Its numbers are repaired if it is JSON.
pub(crate) fn text_of(path: &Path) -> Result<String, decode::text::TextError> {
    let text = decode::text::read_lossy(path, limits::RESULT_FILE_BYTES)?;
    match is_json(&text).then(|| decode::json::repair(&text)) {
        Some(Cow::Owned(repaired)) => Ok(repaired),
        _ => Ok(text),
    }
}

/// Whether `text` begins as JSON does, and not as a log line such as `[0]:transA`.
pub(crate) fn is_json(text: &str) -> bool {
    let text = text.trim_start();
    let item = text.strip_prefix('[').map(str::trim_start);
    text.starts_with('{')
        || item.is_some_and(|item| item.is_empty() || item.starts_with(['{', ']']))
}
