//! How entries, jobs and cells are named, and which names may become paths.

use sha2::{Digest, Sha256};

use crate::Labels;

/// The suite of a record that names none.
pub const DEFAULT_SUITE: &str = "nightly";

/// The folder of the history branch that holds what sweeps remember.
#[doc(hidden)]
pub const SWEEPS: &str = "sweeps";

/// The entry of a row about the run itself. The name is aorta's.
pub const RUN_ENTRY: &str = "_nightly_eval";

/// The fields of aorta's `build` that make up the toolchain.
pub const AORTA_TOOLCHAIN: [&str; 3] = ["torch", "rocm", "hip"];

/// Says why `name` cannot be an entry's, if it cannot.
pub fn check_entry(name: &str) -> Result<(), String> {
    let problem = if name.trim().is_empty() {
        "is blank"
    } else if name.contains("::") || name.ends_with(':') {
        "would be split at its colons, which separate an entry from its cells"
    } else if name.contains(['/', '\\'])
        || name.starts_with(['.', '-'])
        || name.contains(char::is_control)
    {
        "cannot be a folder's name"
    } else if name == RUN_ENTRY {
        "is reserved for the run itself"
    } else {
        return Ok(());
    };
    Err(format!(
        "the entry name {name:?} {problem}; use letters, digits, `_` and `-`, starting with a letter"
    ))
}

/// `<entry>::<cell>`.
pub fn key(entry: &str, cell: &str) -> String {
    format!("{entry}::{cell}")
}

/// Splits a key at its first `::`. A key without one names a whole entry.
pub fn split_key(key: &str) -> (&str, Option<&str>) {
    key.split_once("::").map_or((key, None), |(entry, cell)| (entry, Some(cell)))
}

/// What a job's parameters put before its cells' names: `batch=4/seed=3/`.
pub fn params_prefix(params: &Labels) -> String {
    params.iter().map(|(name, value)| format!("{name}={value}/")).collect()
}

/// Every start of a cell's name that could be its job's parameters: ``, `a/`, `a/b/`.
pub fn prefixes(cell: &str) -> impl Iterator<Item = &str> {
    std::iter::once("").chain(cell.match_indices('/').map(|(end, _)| &cell[..=end]))
}

/// Every key that the row of a whole job could have, if that job gives the cell `key`.
#[doc(hidden)]
pub fn jobs_of(key: &str) -> impl Iterator<Item = String> {
    let (entry, cell) = split_key(key);
    prefixes(cell.unwrap_or_default()).map(move |params| match params {
        "" => entry.to_owned(),
        _ => format!("{entry}::{params}*"),
    })
}

/// Whether `name` can be one component of a path, a URL and a git tree as it is.
pub fn is_safe(name: &str) -> bool {
    (1..=100).contains(&name.len())
        && !name.starts_with(['.', '-'])
        && name.chars().all(is_safe_char)
}

/// A safe path component for any text. Different texts get different components.
pub fn slug(text: &str) -> String {
    if is_safe(text) {
        return text.to_owned();
    }
    let readable: String =
        text.chars().take(60).map(|c| if is_safe_char(c) { c } else { '_' }).collect();
    let readable = readable.trim_start_matches(['.', '-']);
    format!("{readable}_{}", &digest(text.as_bytes())[..12])
}

/// SHA-256, in lowercase hex.
pub fn digest(bytes: &[u8]) -> String {
    format!("{:x}", Sha256::digest(bytes))
}

fn is_safe_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '.' | '_' | '-')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_splits_at_its_first_separator() {
        assert_eq!(split_key("tests::ops.py::add"), ("tests", Some("ops.py::add")));
        assert_eq!(split_key("tests"), ("tests", None));
    }

    #[test]
    fn slugs_are_safe_and_keep_names_apart() {
        let names = ["", "..", "../keep", "a/b", "a|b", "a_b", "-rf", "é", &"x".repeat(300)];
        let slugs: std::collections::BTreeSet<_> = names.iter().map(|name| slug(name)).collect();
        assert_eq!(slugs.len(), names.len());
        assert!(slugs.iter().all(|slug| is_safe(slug)), "{slugs:?}");
    }
}
