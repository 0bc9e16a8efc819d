//! The library's errors in our words, each with a remedy.

use serde_saphyr::budget::BudgetBreach::ScalarBytes;
use serde_saphyr::{DefaultMessageFormatter, Error, Location, MessageFormatter};

use super::fault::{excerpt, suggestion};

/// Usual slips, by a text that gives them away. Most of them cannot be seen.
const SLIPS: [(&str, &str); 6] = [
    ("\0", "save the file as UTF-8"),
    ("\t", "indent with spaces, not tabs"),
    ("```", "remove the Markdown fence"),
    ("<<<<<<<", "resolve the merge conflict"),
    ("\u{a0}", "replace the no-break space there with a plain one"),
    ("{{", "put a value that holds `{{` in quotes"),
];

pub(super) fn too_large(max_bytes: usize) -> String {
    let limit = max_bytes >> 20;
    format!("its aliases expand beyond the limit of {limit} MiB; repeat less, or split the file")
}

/// The line and the message for what stopped the decoding.
pub(super) fn misfit(error: &Error, source: &str, max_bytes: usize) -> (usize, String) {
    let place = error.location().unwrap_or(Location::UNKNOWN);
    let line = place.line() as usize;
    let must_be = |kind: &str| must_be(kind, source, place);
    let unknown = |what: &str, name: &str, known: &[&str]| {
        format!("unknown {what} `{}`; {}", excerpt(name), suggestion(name, known.iter().copied()))
    };
    let message = match error {
        Error::SerdeUnknownField { field, expected, .. } => unknown("key", field, expected),
        Error::SerdeUnknownVariant { variant, expected, .. } => unknown("value", variant, expected),
        Error::SerdeMissingField { field, .. } => format!("this lacks the key `{field}`; add it"),
        Error::DuplicateMappingKey { key: Some(key), .. } => {
            format!("duplicate key `{}`; keep one of them", excerpt(key))
        }
        Error::Message { msg, .. } => msg.clone(),
        Error::MultipleDocuments { .. } => "a second document starts; remove the `---`".to_owned(),
        Error::RecursiveReferencesRequireWeakTypes { .. } => "an alias holds itself".to_owned(),
        Error::Budget { breach: ScalarBytes { .. }, .. } => too_large(max_bytes),
        Error::Budget { .. } => "it is nested too deeply; flatten it".to_owned(),
        Error::SerdeInvalidType { expected, .. } => format!("this must be {expected}"),
        Error::InvalidScalar { ty: "boolean", .. } => must_be("true or false, without quotes"),
        Error::InvalidScalar { ty: "floating point", .. } => must_be("a number"),
        Error::InvalidScalar { ty: "i64", .. } => must_be("a whole number"),
        Error::InvalidScalar { ty: "u32" | "u64", .. } => must_be("a whole number, 0 or more"),
        Error::Unexpected { expected: "mapping start", .. } => must_be("a mapping"),
        Error::Unexpected { expected: "sequence start", .. } => must_be("a list such as `[a, b]`"),
        Error::Unexpected { expected: "string scalar", .. } | Error::NullIntoString { .. } => {
            must_be("one value (in quotes, if it starts with `{{` or reads as null)")
        }
        _ => {
            let near = source.lines().take(line).skip(line.saturating_sub(2));
            let slip = near.flat_map(|it| SLIPS.iter().find(|slip| it.contains(slip.0))).last();
            let remedy = slip.map_or("check its indentation, quotes and brackets", |slip| slip.1);
            format!("not valid YAML: {}; {remedy}", DefaultMessageFormatter.format_message(error))
        }
    };
    (line, message)
}

fn must_be(kind: &str, source: &str, place: Location) -> String {
    let (before, written) = around(source, place);
    let key =
        before.trim_end().strip_suffix(':').and_then(|it| it.rsplit([' ', '\n', '{', ',']).next());
    let subject =
        key.map_or("this".to_owned(), |key| format!("`{}`", excerpt(key.trim_matches('"'))));
    match written {
        _ if written.contains('\u{a0}') => "replace the no-break space with a plain one".to_owned(),
        "" | "[" | "{" => format!("{subject} must be {kind}"),
        _ => format!("{subject} must be {kind}, but is `{}`", excerpt(written)),
    }
}

/// The text before a place, and the text at it.
pub(super) fn around(source: &str, place: Location) -> (&str, &str) {
    let [start, length] = [place.span().byte_offset(), place.span().byte_len()];
    let (before, rest) = source.split_at_checked(start.unwrap_or(0) as usize).unwrap_or_default();
    (before, rest.get(..length.unwrap_or(0) as usize).unwrap_or_default())
}
