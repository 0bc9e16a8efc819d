//! What a stored record says of itself, without its rows.

use eval_model::{Timestamp, names};
use serde::Deserialize;
use serde::de::IgnoredAny;

/// The folder of a suite's records.
pub fn results_dir(suite: &str) -> String {
    if suite == names::DEFAULT_SUITE { "results".to_owned() } else { format!("results/{suite}") }
}

/// The date in `<date>.json` or `<date>-<run id>.json`.
pub fn date_in(name: &str) -> Option<&str> {
    let (date, rest) = name.strip_suffix(".json")?.split_at_checked(10)?;
    let is_date = format!("{date}T00:00:00Z").parse::<Timestamp>().is_ok();
    (is_date && (rest.is_empty() || rest.starts_with('-'))).then_some(date)
}

/// Its rows are passed over, which is far quicker than reading them.
#[derive(Deserialize)]
pub(crate) struct Header {
    schema_version: u64,
    pub(crate) generated_at: Timestamp,
    #[serde(rename = "entries")]
    _entries: Vec<IgnoredAny>,
    #[serde(default)]
    pub(crate) owlet: Additions,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Additions {
    format: u64,
    suite: Option<String>,
    pub(crate) run_id: Option<String>,
    pub(crate) ordered_at: Option<Timestamp>,
    pub(crate) commit: Option<String>,
}

impl Header {
    /// None for anything but a record of this suite, in a version that we know.
    pub(crate) fn of(content: &[u8], suite: &str) -> Option<Self> {
        let mended = || decode::json::from_str(&decode::text::decode(content.to_vec()).ok()?).ok();
        let header: Self = serde_json::from_slice(content).ok().or_else(mended)?;
        let is_known = header.schema_version == 1 && header.owlet.format <= 1;
        (is_known && header.owlet.suite.as_deref().is_none_or(|own| own == suite)).then_some(header)
    }
}
