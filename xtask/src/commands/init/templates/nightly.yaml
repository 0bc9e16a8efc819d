# Owlet's configuration. `owlet validate` checks it, and `owlet schema` describes every key.
version: 1
default_suite: nightly
suites:
  nightly:
    matrix: config/ci/nightly_eval_matrix.yaml
    # `owlet refresh-baselines` writes this file. Until then, results are only recorded.
    baselines: config/ci/regression_baselines.yaml
    every_hours: 24
    # setup: [{name: install, command: [pip, install, .]}]
    # toolchain: {compiler: [cc, --version]}
    # owners: [some-login]
