name: @TITLE@

on:
  schedule:
    - cron: "@CRON@"
  workflow_dispatch:

permissions: {}

concurrency:
  group: owlet-@SUITE@-${{ github.ref_name }}

jobs:
  # The job that runs your code cannot write to the repository.
  run:
    runs-on: ${{ vars.GPU_RUNNER || 'ubuntu-24.04' }}
    timeout-minutes: 360
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v6
        with: {persist-credentials: false}
      - uses: @ACTION@
      # Install what the suite needs here, or under its `setup` in config/owlet.yaml.
      - run: exec owlet nightly --suite @SUITE@ --no-publish --remote origin
@MAY_FAIL@
        env:
          GITHUB_TOKEN: ${{ github.token }} # Read-only, for the history.
      - if: always()
        uses: actions/upload-artifact@v7
        with: {name: records, path: .owlet/records, include-hidden-files: true, overwrite: true}

  # This follows a red or a dead run too, so that neither goes unnoticed.
  publish:
    needs: run
    if: always()
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    permissions:
      contents: write
      issues: write
    steps:
      - uses: actions/checkout@v6
      - uses: @ACTION@
      - uses: actions/download-artifact@v8
        with: {pattern: records, merge-multiple: true, path: .owlet/records}
      - run: owlet nightly --suite @SUITE@ --from .owlet --remote origin
@MAY_FAIL@
        env:
          GITHUB_TOKEN: ${{ github.token }}
