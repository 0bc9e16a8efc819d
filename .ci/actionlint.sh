# shellcheck shell=bash
# Lints every workflow, those of the examples too, with the scripts in them and beside them.

conda_install actionlint
apt_install shellcheck

mapfile -t workflows < <(git ls-files '.github/workflows/*.yml' 'config/examples/*/workflows/*.yml')
"$CI_CACHE/conda/bin/actionlint" "${workflows[@]}"
shellcheck .github/actions/*/*.sh config/ci/*.sh
