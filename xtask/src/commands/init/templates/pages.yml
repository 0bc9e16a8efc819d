name: Owlet dashboard

on:
  workflow_run:
    workflows: [@WORKFLOWS@]
    types: [completed]
  workflow_dispatch:

permissions: {}

concurrency:
  group: pages

jobs:
  # A deploy replaces the repository's whole Pages site.
  deploy:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    permissions:
      contents: read
      id-token: write
      pages: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - uses: actions/checkout@v6
      - uses: @ACTION@
      - run: owlet dashboard --remote origin --out-dir _site
      - uses: actions/upload-pages-artifact@v5
        with: {path: _site}
      - id: deploy
        uses: actions/deploy-pages@v5
