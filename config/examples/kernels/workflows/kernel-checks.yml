# Copy this file to .github/workflows/, and name it in the `workflow_run` list of pages.yml.
# In another repository, Owlet's action is OWNER/owlet/.github/actions/owlet@vX.Y.Z.
name: Kernel checks

on:
  schedule:
    - cron: "11 6 * * *"
  workflow_dispatch:

permissions: {}

jobs:
  check:
    strategy:
      fail-fast: false
      matrix:
        npu: [npu1, npu2]
    # Each machine carries its device as a label.
    runs-on: ${{ fromJSON(format('["self-hosted", "{0}"]', matrix.npu)) }}
    timeout-minutes: 150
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
          SUITE: kernels-${{ matrix.npu }}
        run: >-
          exec owlet nightly --config config/examples/kernels/owlet.yaml --suite "$SUITE"
          --no-publish --out-dir owlet-out --remote origin
      - if: always()
        uses: actions/upload-artifact@v7
        with:
          name: records-${{ matrix.npu }}
          path: owlet-out/records
          overwrite: true

  publish:
    needs: check
    # A red night is published too, and so is one that left no record.
    if: always()
    strategy:
      fail-fast: false
      matrix:
        npu: [npu1, npu2]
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
          pattern: records-${{ matrix.npu }}
          merge-multiple: true
          path: owlet-out/records
      - name: Publish and alert
        env:
          GITHUB_TOKEN: ${{ github.token }}
          SUITE: kernels-${{ matrix.npu }}
        run: >-
          owlet nightly --config config/examples/kernels/owlet.yaml --suite "$SUITE"
          --from owlet-out --remote origin
