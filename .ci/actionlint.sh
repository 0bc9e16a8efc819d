# shellcheck shell=bash
# Lints every workflow, those of the examples too, with the scripts in them and beside them.

conda_install actionlint
apt_install shellcheck

export OWLET_TEST_ACTIONLINT=$CI_CACHE/conda/bin/actionlint
"$OWLET_TEST_ACTIONLINT"
# An example's workflows call each other where a user puts them.
for example in config/examples/*/workflows; do
  copy=$(mktemp -d -p "$CI_TMP")
  git init --quiet "$copy"
  cp -r .github "$copy"
  cp "$example"/*.yml "$copy/.github/workflows"
  (cd "$copy" && "$OWLET_TEST_ACTIONLINT") || { echo "in $example" >&2; false; }
done
git ls-files -z '.github/*.sh' 'config/*.sh' | xargs -0 shellcheck
