//! The one place where the time is read.

use anyhow::Context;
use eval_model::Timestamp;

/// Now, or the time in `OWLET_NOW`, which lets a test or a backfill play any night.
pub(crate) fn now() -> anyhow::Result<Timestamp> {
    let time = match std::env::var("OWLET_NOW") {
        Ok(text) => text.parse().with_context(|| {
            format!("OWLET_NOW is {text:?}; write it like 2026-01-31T06:00:00Z")
        })?,
        Err(_) => Timestamp::now(),
    };
    // Records store microseconds.
    Ok(Timestamp::from_microsecond(time.as_microsecond())?)
}
