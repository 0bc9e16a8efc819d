//! A repeatable stream of GEMM problems.
