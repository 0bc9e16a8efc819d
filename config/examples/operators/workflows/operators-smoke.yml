name: Operators (smoke)

on:
  pull_request:

permissions:
  contents: read

concurrency:
  group: operators-smoke-${{ github.ref }}
  cancel-in-progress: true

jobs:
  smoke:
    # A fork's code must not reach the GPU runner.
    if: github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ${{ vars.GPU_RUNNER || 'self-hosted' }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v6
        with: {persist-credentials: false}
      - uses: ./.github/actions/owlet
      - name: Run the tier, as advice
        continue-on-error: true
        run: exec owlet run --config config/examples/operators/owlet.yaml --suite smoke --out smoke.json --work-dir work
      - if: always()
        uses: actions/upload-artifact@v7
        with: {name: smoke-reports, path: work/operators/report, retention-days: 30, overwrite: true}
