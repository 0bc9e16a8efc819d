# Add this name to the workflows that start pages.yml.
name: Operators (weekly)

on:
  schedule:
    - cron: "41 1 * * 6"
  workflow_dispatch:

permissions: {}

concurrency:
  group: operators-weekly

jobs:
  cluster:
    # The runner is on the login host, and its work folder is shared with the nodes.
    runs-on: ${{ vars.SLURM_RUNNER || 'self-hosted' }}
    timeout-minutes: 720
    permissions: {contents: read}
    steps:
      - uses: actions/checkout@v6
        with: {persist-credentials: false}
      - uses: ./.github/actions/owlet
      - run: >-
          exec owlet nightly --config config/examples/operators/owlet.yaml --suite weekly
          --executor slurm --no-publish --out-dir weekly --remote origin
        env:
          GITHUB_TOKEN: ${{ github.token }} # Read-only, for the history.
      - if: always()
        uses: actions/upload-artifact@v7
        with: {name: weekly-records, path: weekly/records, overwrite: true}
      - if: always()
        uses: actions/upload-artifact@v7
        with: {name: weekly-reports, path: weekly/work/weekly/operators/report, retention-days: 90, overwrite: true}

  publish:
    needs: cluster
    if: always()
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    permissions: {contents: write, issues: write}
    steps:
      - uses: actions/checkout@v6
      - uses: ./.github/actions/owlet
      - uses: actions/download-artifact@v8
        with: {pattern: weekly-records, merge-multiple: true, path: weekly/records}
      - run: owlet nightly --config config/examples/operators/owlet.yaml --suite weekly --from weekly --remote origin
        env:
          GITHUB_TOKEN: ${{ github.token }}
