# Proposes new baselines for the branch that it is started on: the default branch, or a bump's.
name: Refresh baselines

on:
  workflow_dispatch:
    inputs:
      suite:
        description: The suite; by default the configuration's default_suite
        type: string
      perf-gate:
        description: Also bound times and rates
        type: boolean
        default: false
      step-time-margin:
        description: The room above a time, as a fraction
        type: string
        default: "0.25"
      throughput-margin:
        description: The room below a rate, as a fraction
        type: string
        default: "0.15"

permissions: {}

concurrency:
  group: refresh-baselines-${{ github.ref_name }}-${{ inputs.suite }}

jobs:
  evaluate:
    uses: ./.github/workflows/evaluate.yml
    permissions:
      actions: read
      contents: read
    with:
      suite: ${{ inputs.suite }}
      # Missing the old baselines is the usual reason to be here. A run that cannot be blessed fails below.
      may-fail: true

  propose:
    needs: evaluate
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    permissions:
      contents: write
      pull-requests: write
    steps:
      - uses: actions/checkout@v6
      - uses: ./.github/actions/owlet
      - uses: actions/download-artifact@v8
        with:
          name: records
          path: owlet-out/records
      - name: Open or update the pull request
        env:
          GITHUB_TOKEN: ${{ github.token }}
          SUITE: ${{ inputs.suite }}
          PERF_GATE: ${{ inputs.perf-gate && 'yes' || '' }}
          STEP_TIME_MARGIN: ${{ inputs.step-time-margin }}
          THROUGHPUT_MARGIN: ${{ inputs.throughput-margin }}
        run: |
          owlet refresh-baselines --from owlet-out/records/*.json --pr --remote origin --base "$GITHUB_REF_NAME" \
            --step-time-margin "$STEP_TIME_MARGIN" --throughput-margin "$THROUGHPUT_MARGIN" \
            ${PERF_GATE:+--perf-gate} ${SUITE:+--suite "$SUITE"}
