# The quality gate's part. It needs no GPU and runs no operator: it finds missing files and duplicates.
name: Operators (structure check)

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  registry:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v6
      - uses: ./.github/actions/owlet
      - run: owlet validate --config config/examples/operators/owlet.yaml
      - run: owlet registry check --registry conf/operators.yaml
