# A deploy replaces the whole site, so this is the only workflow that deploys, and it builds every suite.
name: Pages

on:
  push:
    branches: [main]
  workflow_run:
    # Add the name of every other workflow that publishes a suite.
    workflows: [Nightly eval, CI health]
    types: [completed]
  workflow_dispatch:

permissions: {}

concurrency:
  group: pages

jobs:
  build:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v6
        with:
          ref: ${{ github.event.repository.default_branch }}
      - uses: ./.github/actions/owlet
      - name: Build the site
        run: owlet dashboard --remote origin --out-dir _site
      - uses: actions/upload-pages-artifact@v5
        with:
          path: _site

  deploy:
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      id-token: write
      pages: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - id: deploy
        uses: actions/deploy-pages@v5
