# Copy this file to .github/workflows/, and name it in the `workflow_run` list of pages.yml.
# In another repository, Owlet's action is OWNER/owlet/.github/actions/owlet@vX.Y.Z.
name: Sanitizers

on:
  schedule:
    - cron: "7 12 * * *"
  workflow_dispatch:

permissions: {}

jobs:
  sanitize:
    runs-on: [self-hosted, linux]
    timeout-minutes: 90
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
        run: >-
          exec owlet nightly --config config/examples/sanitizers/owlet.yaml
          --no-publish --out-dir owlet-out --remote origin
      - if: always()
        uses: actions/upload-artifact@v7
        with:
          name: records
          path: owlet-out/records
          overwrite: true

  publish:
    needs: sanitize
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
          owlet nightly --config config/examples/sanitizers/owlet.yaml
          --from owlet-out --remote origin
