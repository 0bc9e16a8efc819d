# Add this name to the workflows that start pages.yml.
name: Operators (acceptance)

on:
  schedule:
    - cron: "7 2 * * 0"
  workflow_dispatch:
    inputs:
      category:
        description: Only this category. The run is then a trial, which is reported and not published
        type: string
      mode:
        description: Only operators with this mode (kernel, operator or wrapper), timed in it. Also a trial
        type: string

permissions: {}

concurrency:
  group: operators-acceptance-${{ github.ref_name }}

jobs:
  accept:
    runs-on: ${{ vars.GPU_RUNNER || 'self-hosted' }}
    timeout-minutes: 360
    permissions: {contents: read}
    steps:
      - uses: actions/checkout@v6
        with: {persist-credentials: false}
      - uses: ./.github/actions/owlet
      - env:
          CATEGORY: ${{ inputs.category }}
          GITHUB_TOKEN: ${{ github.token }} # Read-only, for the history.
          MODE: ${{ inputs.mode }}
        run: |
          exec owlet nightly --config config/examples/operators/owlet.yaml --suite acceptance \
            --no-publish --out-dir acceptance --remote origin \
            ${CATEGORY:+--set "category=$CATEGORY"} ${MODE:+--set "mode=$MODE"}
      - if: always()
        uses: actions/upload-artifact@v7
        with: {name: acceptance-records, path: acceptance/records, overwrite: true}
      - if: always()
        uses: actions/upload-artifact@v7
        with:
          name: acceptance-reports
          path: acceptance/work/acceptance/operators/report
          retention-days: 90
          overwrite: true

  publish:
    needs: accept
    if: always()
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    permissions: {contents: write, issues: write}
    steps:
      - uses: actions/checkout@v6
      - uses: ./.github/actions/owlet
      - uses: actions/download-artifact@v8
        with: {pattern: acceptance-records, merge-multiple: true, path: acceptance/records}
      - run: owlet nightly --config config/examples/operators/owlet.yaml --suite acceptance --from acceptance --remote origin
        env:
          GITHUB_TOKEN: ${{ github.token }}
