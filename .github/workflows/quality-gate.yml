name: Quality gate

on:
  pull_request:
  push:
    branches: [main]
  schedule:
    - cron: "17 5 * * 1"

permissions: {}

concurrency:
  group: quality-gate-${{ github.event_name }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

defaults:
  run:
    shell: bash

jobs:
  # Every check runs, whatever became of the others.
  checks:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - name: Install the oldest Rust that Owlet supports
        run: |
          version=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
          rustup toolchain install "$version" --profile minimal --component clippy,rustfmt
          rustup default "$version"
      - uses: actions/cache@v5
        with:
          path: |
            ~/.cargo/registry
            target/debug
          key: quality-gate-${{ hashFiles('Cargo.lock', 'Cargo.toml') }}
      - id: yaml
        if: ${{ !cancelled() }}
        run: |
          git ls-files -z '*.yml' '*.yaml' | xargs -0 yamllint --config-data '{rules: {key-duplicates: enable}}'
      - id: whitespace
        if: ${{ !cancelled() }}
        run: git diff --check "$(git hash-object -t tree /dev/null)" HEAD -- . ':!fixtures' ':!*.snap'
      - id: format
        if: ${{ !cancelled() }}
        run: cargo fmt --all --check
      - id: clippy
        if: ${{ !cancelled() }}
        run: cargo clippy --locked --workspace --all-targets -- --deny warnings
      - id: tests
        if: ${{ !cancelled() }}
        run: cargo test --locked --workspace --no-fail-fast 2>&1 | tee "$RUNNER_TEMP/tests.log"
      - id: configuration
        if: ${{ !cancelled() }}
        run: cargo xtask validate
      - id: registry
        if: ${{ !cancelled() && hashFiles('conf/operators.yaml') != '' }}
        run: cargo xtask registry check
      - id: packaging
        if: ${{ !cancelled() }}
        run: cargo package --locked --workspace
      - name: Summarise
        if: ${{ !cancelled() }}
        env:
          STEPS: ${{ toJSON(steps) }}
        run: |
          jq -r '"| Check | Result |", "| --- | --- |", (to_entries[] | "| \(.key) | \(.value.outcome) |")' \
            <<< "$STEPS" >> "$GITHUB_STEP_SUMMARY"
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: test-log
          path: ${{ runner.temp }}/tests.log
          overwrite: true
          retention-days: ${{ github.event_name == 'schedule' && 90 || 30 }}
