//! Speedups by operator.
