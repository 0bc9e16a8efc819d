name: Nightly eval

on:
  # Keep one of these two: name the workflow that builds your wheels, or stay with the clock.
  workflow_run:
    workflows: [Nightly wheels]
    types: [completed]
  schedule:
    - cron: "23 3 * * *"
  workflow_dispatch:
    inputs:
      upstream-run-id:
        description: The id of a run whose wheels to evaluate, as a trial that is not published
        type: string

permissions: {}

concurrency:
  # An upstream run that is ignored below must not displace a night that is waiting.
  group: nightly-eval-${{ github.event.workflow_run.head_branch || github.ref_name }}-${{ github.event.workflow_run.conclusion || 'success' }}

jobs:
  evaluate:
    if: >-
      github.event_name != 'workflow_run' || (
        github.event.workflow_run.conclusion == 'success' &&
        github.event.workflow_run.head_repository.full_name == github.repository &&
        github.event.workflow_run.head_branch == github.event.repository.default_branch
      )
    uses: ./.github/workflows/evaluate.yml
    permissions:
      actions: read
      contents: read
    with:
      upstream-run-id: ${{ format('{0}', github.event.workflow_run.id || inputs.upstream-run-id) }}
      trial: ${{ inputs.upstream-run-id && 'its wheels were chosen by hand' || '' }}

  publish:
    needs: evaluate
    # Also after a red or a dead job. With no record to download, Owlet writes one that says so.
    if: always() && needs.evaluate.result != 'skipped' && !inputs.upstream-run-id
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    permissions:
      contents: write
      issues: write
    steps:
      - uses: actions/checkout@v6
      - uses: ./.github/actions/owlet
      - uses: actions/download-artifact@v8
        with:
          # Unlike a name, a pattern may match nothing.
          pattern: records
          merge-multiple: true
          path: owlet-out/records
      - name: Publish and alert
        env:
          GITHUB_TOKEN: ${{ github.token }}
          UPSTREAM_HEAD_SHA: ${{ github.event.workflow_run.head_sha }}
        run: owlet nightly --from owlet-out --remote origin
