//! A sanitizer report against its baseline.
