# Evaluates a change of the stack. A pull request's run is a trial: it is reported, and never published.
name: Bump check

on:
  pull_request:
    paths: [config/ci/**, config/owlet.yaml]

permissions: {}

concurrency:
  group: bump-check-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  evaluate:
    # A fork's code stays off the GPU runner.
    if: github.event.pull_request.head.repo.full_name == github.repository
    uses: ./.github/workflows/evaluate.yml
    permissions:
      actions: read
      contents: read

  comment:
    needs: evaluate
    if: ${{ !cancelled() && needs.evaluate.result != 'skipped' }}
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    permissions:
      contents: read
      pull-requests: write
    steps:
      - uses: actions/checkout@v6
      - uses: ./.github/actions/owlet
      - uses: actions/download-artifact@v8
        with:
          # Unlike a name, a pattern may match nothing.
          pattern: records
          merge-multiple: true
          path: owlet-out/records
      - name: Comment on the pull request
        env:
          GITHUB_TOKEN: ${{ github.token }}
          PULL_REQUEST: ${{ github.event.pull_request.number }}
        run: |
          # A stack that does not build leaves no record. This writes one that says so, and is red.
          if ! compgen -G 'owlet-out/records/*.json' > /dev/null; then
            owlet nightly --from owlet-out || true
          fi
          owlet report owlet-out/records/*.json --remote origin --pr "$PULL_REQUEST"
