# The job that touches the GPU, shared by the nightly, the bump check and the baseline refresh.
# It cannot write to the repository: it leaves an artifact named "records" for a hosted job.
name: Evaluate

on:
  workflow_call:
    inputs:
      suite:
        description: The suite; by default the configuration's default_suite
        type: string
        default: ""
      upstream-run-id:
        description: The run whose wheels are installed; by default the newest good one of UPSTREAM_WORKFLOW, if that is set
        type: string
        default: ""
      trial:
        description: A reason why the run is only reported, and never published
        type: string
        default: ""
      may-fail:
        description: Whether the job stays green when the run is red
        type: boolean
        default: false

permissions: {}

jobs:
  run:
    runs-on: ${{ vars.GPU_RUNNER || 'ubuntu-24.04' }}
    timeout-minutes: 150
    permissions:
      actions: read
      contents: read
    steps:
      - uses: actions/checkout@v6
        with:
          ref: ${{ github.event.workflow_run.head_sha }}
          persist-credentials: false
      - uses: ./.github/actions/owlet
      - uses: ./.github/actions/stack
        with:
          run-id: ${{ inputs.upstream-run-id }}
          workflow: ${{ vars.UPSTREAM_WORKFLOW }}
          artifact: ${{ vars.UPSTREAM_ARTIFACT || 'wheels' }}
      - name: Run the suite
        continue-on-error: ${{ inputs.may-fail }}
        env:
          # Read-only, for the history. Owlet keeps it from the workloads.
          GITHUB_TOKEN: ${{ github.token }}
          STACK_DOCKER_ARGS: ${{ vars.STACK_DOCKER_ARGS }}
          SUITE: ${{ inputs.suite }}
          TRIAL: ${{ inputs.trial }}
        run: |
          exec config/ci/in-stack.sh owlet nightly --no-publish --out-dir owlet-out --remote origin \
            --trial "$TRIAL" ${SUITE:+--suite "$SUITE"}
      - if: always()
        uses: actions/upload-artifact@v7
        with:
          name: records
          path: owlet-out/records
          overwrite: true
          retention-days: ${{ github.event_name == 'pull_request' && 30 || 90 }}
