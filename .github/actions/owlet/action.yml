name: Install Owlet
description: Puts owlet on the PATH, from a release archive or built from this action's own checkout.

inputs:
  version:
    description: A released version, such as 0.1.0, to download. Without it Owlet is built, which needs Rust, and cached.
    default: ""
  repository:
    description: The owner/name whose releases hold the archives. By default, the repository of this action.
    default: ""

runs:
  using: composite
  steps:
    - id: sources
      if: inputs.version == ''
      shell: bash
      run: echo "digest=$("$GITHUB_ACTION_PATH/install.sh" digest)" >> "$GITHUB_OUTPUT"
    - id: cache
      if: inputs.version == ''
      uses: actions/cache/restore@v5
      with:
        path: ${{ runner.temp }}/owlet/bin
        key: owlet-${{ runner.os }}-${{ runner.arch }}-${{ steps.sources.outputs.digest }}
    - if: inputs.version == '' && steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: '"$GITHUB_ACTION_PATH/install.sh" build "$RUNNER_TEMP/owlet"'
    # Saved at once, so that a red night does not cost the next one a build.
    - if: inputs.version == '' && steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v5
      with:
        path: ${{ runner.temp }}/owlet/bin
        key: ${{ steps.cache.outputs.cache-primary-key }}
    - if: inputs.version != ''
      shell: bash
      env:
        RELEASES: ${{ github.server_url }}/${{ inputs.repository || github.action_repository || github.repository }}/releases/download
        VERSION: ${{ inputs.version }}
      run: '"$GITHUB_ACTION_PATH/install.sh" download "$RUNNER_TEMP/owlet" "$RELEASES" "$VERSION"'
    - shell: bash
      run: echo "$RUNNER_TEMP/owlet/bin" >> "$GITHUB_PATH"
