# Stores a snapshot of the repository's CI figures, and opens the issue of a suite that has gone silent.
name: CI health

on:
  schedule:
    - cron: "41 */6 * * *"
  workflow_dispatch:

permissions: {}

concurrency:
  group: ci-health

jobs:
  collect:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    permissions:
      actions: read
      checks: read
      contents: write
      issues: write
      pull-requests: read
    steps:
      - uses: actions/checkout@v6
      - uses: ./.github/actions/owlet
      - name: Collect
        env:
          GITHUB_TOKEN: ${{ github.token }}
        run: owlet ci-health --remote origin
