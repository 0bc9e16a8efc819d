# Copy this file to .github/workflows/, and name it in the `workflow_run` list of pages.yml.
# In another repository, Owlet's action is OWNER/owlet/.github/actions/owlet@vX.Y.Z.
name: Seeded checks

on:
  schedule:
    - cron: "31 3 * * *"
  workflow_dispatch:
    inputs:
      seed:
        description: Run only this seed. Such a run is reported, and not published.
        type: string

permissions: {}

jobs:
  check:
    runs-on: [self-hosted, linux]
    timeout-minutes: 300
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: ./.github/actions/owlet
      - name: Run the suite
        env:
          GITHUB_TOKEN: ${{ github.token }}
          SEED: ${{ inputs.seed }}
        run: >-
          exec owlet nightly --config config/examples/seeds/owlet.yaml
          --no-publish --out-dir owlet-out --remote origin ${SEED:+--set "seed=$SEED"}
      - if: always()
        uses: actions/upload-artifact@v7
        with:
          name: records
          path: owlet-out/records
          overwrite: true

  publish:
    needs: check
    # A red night is published too, and so is one that left no record.
    if: always()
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
          pattern: records
          merge-multiple: true
          path: owlet-out/records
      - name: Publish and alert
        env:
          GITHUB_TOKEN: ${{ github.token }}
        run: >-
          owlet nightly --config config/examples/seeds/owlet.yaml
          --from owlet-out --remote origin
