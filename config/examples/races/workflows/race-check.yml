# One workload on one target. It has no write token; races-nightly.yml publishes its record.
name: Race check

on:
  workflow_call:
    inputs:
      workload:
        description: smoke, random-gemms or sweep
        type: string
        required: true
      target:
        description: The emulated architecture, which must have a suite in owlet.yaml
        type: string
        required: true
      run-id:
        description: The workflow run that built the library. By default, the calling run.
        type: string
        default: ""
      head-sha:
        description: The commit that it built, if that is not the calling run's
        type: string
        default: ""
      count:
        description: With a seed, samples this many GEMMs as a trial, in place of the nightly's
        type: string
        default: ""
      seed:
        description: The seed of that trial
        type: string
        default: "0"
      advisory:
        description: Whether the calling workflow stays green when the check fails
        type: boolean
        default: true

permissions: {}

jobs:
  check:
    name: ${{ inputs.workload }} on ${{ inputs.target }}
    # Eight workers want eight cores.
    runs-on: ${{ vars.RACE_RUNNER || 'ubuntu-24.04' }}
    timeout-minutes: 350
    continue-on-error: ${{ inputs.advisory }}
    permissions:
      actions: read
      contents: read
    env:
      CONFIG: config/examples/races/owlet.yaml
      SUITE: ${{ inputs.workload == 'random-gemms' && 'races' || inputs.workload }}-${{ inputs.target }}
      UPSTREAM_RUN_ID: ${{ inputs.run-id || github.run_id }}
      UPSTREAM_HEAD_SHA: ${{ inputs.head-sha }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: ./.github/actions/owlet
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - name: Install what the emulator's build needs
        run: sudo apt-get update && sudo apt-get install --yes build-essential cmake libdrm-dev ninja-build
      - name: Fetch the library
        # Whatever becomes of this, the suite's first stage records it.
        continue-on-error: true
        timeout-minutes: 30
        env:
          GITHUB_TOKEN: ${{ github.token }}
        run: sh config/examples/races/setup.sh prefetch "$CONFIG" "$SUITE"
      - name: Run the suite
        if: inputs.count == ''
        env:
          # It only reads the history, for what the search and the sweep remember.
          GITHUB_TOKEN: ${{ github.token }}
        run: owlet nightly --config "$CONFIG" --suite "$SUITE" --no-publish --remote origin --out-dir owlet-out
      - name: Run a chosen sample
        if: inputs.count != ''
        env:
          COUNT: ${{ inputs.count }}
          SEED: ${{ inputs.seed }}
        run: owlet nightly --config "$CONFIG" --suite "$SUITE" --no-publish --out-dir owlet-out --only random-gemms --set "count=$COUNT" --set "seed=$SEED"
      - uses: actions/upload-artifact@v7
        if: always()
        with:
          name: records-${{ env.SUITE }}
          path: owlet-out/records
          overwrite: true
          retention-days: ${{ github.event_name == 'pull_request' && 30 || 90 }}
      - uses: actions/upload-artifact@v7
        if: always()
        with:
          name: reports-${{ env.SUITE }}
          path: owlet-out/work
          overwrite: true
          retention-days: ${{ github.event_name == 'pull_request' && 30 || 90 }}
