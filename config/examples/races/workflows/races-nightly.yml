# Add this name to the workflow_run list of pages.yml, so that the site follows.
name: Nightly races

on:
  workflow_run:
    # The workflow that builds the library each night.
    workflows: [Nightly build]
    types: [completed]
  workflow_dispatch:
    inputs:
      run-id:
        description: The id of a finished run whose library to check, as a trial that is not published
        type: string
        required: true
      count:
        description: How many GEMMs to sample
        type: string
        default: "100"
        required: true
      seed:
        description: Any whole number
        type: string
        default: "0"
        required: true

permissions: {}

concurrency:
  # Neither a trial nor an upstream run that is ignored below may displace a night that is waiting.
  group: races-${{ github.event.workflow_run.head_branch || github.run_id }}-${{ github.event.workflow_run.conclusion }}

jobs:
  check:
    # A build that is red for one of its tests still has a library. One that has none is recorded as that.
    if: >-
      github.event_name != 'workflow_run' || (
        contains(fromJSON('["success", "failure", "timed_out"]'), github.event.workflow_run.conclusion) &&
        github.event.workflow_run.head_repository.full_name == github.repository &&
        github.event.workflow_run.head_branch == github.event.repository.default_branch
      )
    strategy:
      fail-fast: false
      matrix: &targets
        target: [gfx950]
        # A trial by hand only samples.
        workload: ${{ fromJSON(github.event_name == 'workflow_run' && '["random-gemms", "sweep"]' || '["random-gemms"]') }}
    uses: ./.github/workflows/race-check.yml
    permissions:
      actions: read
      contents: read
    with:
      workload: ${{ matrix.workload }}
      target: ${{ matrix.target }}
      run-id: ${{ format('{0}', github.event.workflow_run.id || inputs.run-id) }}
      head-sha: ${{ github.event.workflow_run.head_sha || '' }}
      count: ${{ inputs.count || '' }}
      seed: ${{ inputs.seed || '0' }}
      # Whoever starts a trial wants to see it fail.
      advisory: ${{ github.event_name == 'workflow_run' }}

  publish:
    needs: check
    # Also after a red or a dead job. With no record to download, Owlet writes one that says so.
    if: always() && needs.check.result != 'skipped' && github.event_name == 'workflow_run'
    strategy:
      fail-fast: false
      matrix: *targets
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    permissions:
      contents: write
      issues: write
    env:
      CONFIG: config/examples/races/owlet.yaml
      SUITE: ${{ matrix.workload == 'sweep' && 'sweep' || 'races' }}-${{ matrix.target }}
    steps:
      - uses: actions/checkout@v6
      - uses: ./.github/actions/owlet
      - uses: actions/download-artifact@v8
        with:
          # Unlike a name, a pattern may match nothing.
          pattern: records-${{ env.SUITE }}
          merge-multiple: true
          path: owlet-out/records
      - name: Publish
        env:
          GITHUB_TOKEN: ${{ github.token }}
          UPSTREAM_HEAD_SHA: ${{ github.event.workflow_run.head_sha }}
        # A finding (status 1) is advisory. A broken setup or a failed publish (status 2) is not.
        run: |
          trap 'exit $(($? == 1 ? 0 : $?))' EXIT
          owlet nightly --config "$CONFIG" --suite "$SUITE" --from owlet-out --remote origin
