# Kernel checks on two devices: one suite for each, over one matrix. See docs/guides/check-kernels.md.
version: 1
title: Kernel checks
default_suite: kernels-npu1
suites:
  kernels-npu1: &kernels
    matrix: config/examples/kernels/matrix.yaml
    baselines: config/examples/kernels/baselines-npu1.yaml
    thresholds: config/examples/kernels/thresholds.json
    vars: {npu: npu1, sane_min: 200, sane_max: 1050}
    area: Kernels
    about: >-
      Every kernel is checked on several inputs and seeds, and the cases that are correct are timed.
      Nothing is timed unless the device is in turbo mode and a plain copy takes its usual cycles.
    every_hours: 24
    retention: {runs: 400, weekly_after_days: 90}
    preflight:
      - name: power mode
        command: [sh, -c, "xrt-smi examine --report platform | sed -n 's/.*Power Mode *: *//p' | tr A-Z a-z"]
        expect: turbo
    # The compiler, driver and runtime versions come from the harness's meta.json.
    provenance: {kernel: [uname, -r]}
  kernels-npu2:
    <<: *kernels
    baselines: config/examples/kernels/baselines-npu2.yaml
    vars: {npu: npu2, sane_min: 105, sane_max: 550}
