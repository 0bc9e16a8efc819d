//! Whether a suite is late.
