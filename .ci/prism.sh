# shellcheck shell=bash
# Prism on loopback, which checks requests against GitHub's OpenAPI description.

command -v npm >/dev/null || apt_install nodejs npm
prism_home=$CI_CACHE/prism
if [[ ! -e $prism_home/installed ]]; then
  mkdir -p "$prism_home"
  # Prism 5.16 needs Node 24.
  npm install --prefix "$prism_home" --ignore-scripts --no-audit --no-fund --loglevel=error \
    @octokit/openapi@24.0.0 @stoplight/prism-cli@5.14.2
  touch "$prism_home/installed"
fi
python3 .ci/prism-spec.py "$prism_home/node_modules/@octokit/openapi/generated/api.github.com.json" >"$CI_TMP/github-api.json"

export OWLET_TEST_PRISM_LOG=$CI_TMP/prism.log
"$prism_home/node_modules/.bin/prism" mock -h 127.0.0.1 -p 0 "$CI_TMP/github-api.json" >"$OWLET_TEST_PRISM_LOG" 2>&1 &
on_exit kill $!
for _ in {1..600}; do
  OWLET_TEST_PRISM=$(sed -n 's/.*listening on \(http:[0-9./:]*\).*/\1/p' "$OWLET_TEST_PRISM_LOG")
  [[ -z $OWLET_TEST_PRISM ]] || break
  sleep 0.2
done
[[ -n $OWLET_TEST_PRISM ]] || { cat "$OWLET_TEST_PRISM_LOG"; echo "Prism did not start" >&2; exit 1; }
export OWLET_TEST_PRISM
