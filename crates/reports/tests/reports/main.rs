//! The reports, read back with a Markdown parser where that is the point.

mod markdown;
mod runs;
