# aorta's sanitizer nightly. See docs/guides/run-sanitizers.md.
version: 1
title: Sanitizers
suites:
  sanitizers:
    matrix: config/examples/sanitizers/matrix.yaml
    baselines: config/examples/sanitizers/verdict_baselines.json
    area: Sanitizers
    about: >-
      Three kernels run under the sanitizers: one that is clean, one with a known hazard, and one with a
      planted race. A sanitizer that no longer finds the race fails the night.
    every_hours: 24
    retention: {runs: 180, files: 30}
