#!/usr/bin/env bash
# in-stack.sh COMMAND...: runs a command of a workflow step in the image that .github/actions/stack built.
# STACK_DOCKER_ARGS adds flags for the devices, such as "--gpus all".
set -euo pipefail

read -r -a flags <<<"${STACK_DOCKER_ARGS:-}"
# By name only, which keeps the token off the command line.
for name in $(compgen -e); do
  case $name in
    CI | GITHUB_* | UPSTREAM_* | AORTA_CI_* | OWLET_* | WHEEL_FILE) flags+=(--env "$name") ;;
  esac
done
if owlet=$(command -v owlet); then
  flags+=(--volume "$owlet:/usr/local/bin/owlet:ro")
fi

# RUNNER_TEMP holds the job summary and the event.
exec docker run --rm --init --user "$(id -u):$(id -g)" --hostname "$(uname -n)" --env HOME=/tmp \
  --volume "$PWD:$PWD" --workdir "$PWD" --volume "$RUNNER_TEMP:$RUNNER_TEMP" \
  "${flags[@]}" "${STACK_IMAGE:?run .github/actions/stack first}" "$@"
