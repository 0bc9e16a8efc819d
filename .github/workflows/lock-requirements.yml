# Proposes the versions that pip resolves today as config/ci/ci-constraints.txt.
name: Lock requirements

on:
  workflow_dispatch:

permissions: {}

concurrency:
  group: lock-requirements-${{ github.ref_name }}

jobs:
  # Installing runs other people's code, so this job cannot write. A large image may need the GPU runner's disk.
  resolve:
    runs-on: ${{ vars.GPU_RUNNER || 'ubuntu-24.04' }}
    timeout-minutes: 60
    permissions:
      actions: read
      contents: read
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: ./.github/actions/stack
        with:
          workflow: ${{ vars.UPSTREAM_WORKFLOW }}
          artifact: ${{ vars.UPSTREAM_ARTIFACT || 'wheels' }}
          locked: false
      - run: config/ci/in-stack.sh python3 -m pip freeze > freeze.txt
      - uses: actions/upload-artifact@v7
        with:
          name: freeze
          path: freeze.txt
          overwrite: true
          retention-days: 30

  propose:
    needs: resolve
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write
      pull-requests: write
    steps:
      - uses: actions/checkout@v6
      - uses: actions/download-artifact@v8
        with:
          name: freeze
      - name: Open or update the pull request
        env:
          GH_TOKEN: ${{ github.token }}
          BRANCH: ci/refresh-constraints${{ github.ref_name != github.event.repository.default_branch && format('-for-{0}', github.ref_name) || '' }}
        run: |
          config/ci/lock-requirements.sh < freeze.txt
          if git diff --quiet config/ci/ci-constraints.txt; then
            echo "The constraints are up to date."
            exit 0
          fi
          git -c user.name=Owlet -c user.email=owlet@localhost commit -m "Lock the nightly's requirements" config/ci/ci-constraints.txt
          git push --force origin "HEAD:refs/heads/$BRANCH"
          open=$(gh pr list --head "$BRANCH" --base "$GITHUB_REF_NAME" --json isCrossRepository --jq '.[] | select(.isCrossRepository | not)')
          if [[ -z $open ]]; then
            gh pr create --head "$BRANCH" --base "$GITHUB_REF_NAME" --title "Lock the nightly's requirements" \
              --body "These are the versions that pip resolves today. The bump check evaluates them."
          fi
