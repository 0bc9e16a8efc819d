# What the suite runs. Each test is a cell; once it is blessed, it fails if it is skipped or gone.
version: 1
entries:
  - name: tests
    command: [python3, -m, pytest, "--junitxml={{ out }}/junit.xml"]
    results: [{format: junit, path: junit.xml}]

  # With pytest-benchmark, timings get trends too:
  # - name: benchmarks
  #   command: [python3, -m, pytest, --benchmark-only, "--benchmark-json={{ out }}/bench.json"]
  #   results: [{format: pytest-benchmark, path: bench.json}]
