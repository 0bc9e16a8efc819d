# This repository's own suite, which needs no GPU. Every key is described in docs/reference/config-keys.md.
version: 1
default_suite: nightly
suites:
  nightly:
    area: CPU GEMM
    about: |
      The fp32, fp16 and bf16 problems among the first 100 of the GEMM sampler's seed 0 are multiplied on the CPU.
      Each product must match an independent reference and a checksum that is the same on every machine.
      Speeds are medians of many calls, and fail nothing. `gflops` follows the load on a shared machine, so changes
      are judged by `speedup`: the rate over that of the reference's plain loop, timed beside each call.
    sources:
      The workload: crates/cpu-gemm/src/lib.rs
      The sampling profile: crates/gemm-sampler/profiles/gfx950.json
    matrix: config/ci/nightly_eval_matrix.yaml
    baselines: config/ci/regression_baselines.yaml
    thresholds: config/ci/thresholds.json
    every_hours: 24
