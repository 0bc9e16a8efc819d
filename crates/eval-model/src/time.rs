//! Times as they are stored.

use jiff::Timestamp;

/// As aorta writes it, whose dashboard sorts runs by this text.
pub(crate) fn time_text(time: Timestamp) -> String {
    format!("{}+00:00", format!("{time:.6}").trim_end_matches('Z'))
}

pub(crate) fn utc_date(time: Timestamp) -> String {
    time_text(time).split('T').next().unwrap_or_default().to_owned()
}
