# This repository's own suite, which needs no GPU. Every key is described in docs/configuration.md.
version: 1
default_suite: nightly
suites:
  nightly:
    area: CPU GEMM
    about: |
      The fp32, fp16 and bf16 problems among the first 100 of the GEMM sampler's seed 0 are multiplied on the CPU.
      Each product must match an independent reference and a checksum that is the same on every machine.
      A speed is that of the fastest of many calls. It is shown as a trend, and fails nothing.
    sources:
      The workload: crates/cpu-gemm/src/lib.rs
      The sampling profile: crates/gemm-sampler/profiles/gfx950.json
    matrix: config/ci/nightly_eval_matrix.yaml
    baselines: config/ci/regression_baselines.yaml
    every_hours: 24
