# Copy this file to .github/workflows/, and name it in the `workflow_run` list of pages.yml.
# In another repository, Owlet's action is OWNER/owlet/.github/actions/owlet@vX.Y.Z.
name: Router checks

on:
  schedule:
    - cron: "43 3 * * *"
  workflow_dispatch:
    inputs:
      first-seed:
        description: Replay the range that starts here. Such a run is reported, and not published.
        type: string

permissions: {}

# A run takes the seeds after those of the last one that was published.
concurrency: router-checks

jobs:
  # These checks need no device, so one hosted job runs and publishes. Owlet keeps the token from the checks.
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    permissions:
      contents: write
      issues: write
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: ./.github/actions/owlet
      - name: Run, publish and alert
        env:
          GITHUB_TOKEN: ${{ github.token }}
          FIRST_SEED: ${{ inputs.first-seed }}
        run: >-
          exec owlet nightly --config config/examples/rotating/owlet.yaml
          --remote origin ${FIRST_SEED:+--set "first_seed=$FIRST_SEED"}
