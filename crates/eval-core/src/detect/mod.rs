//! Lasting changes in a history.
