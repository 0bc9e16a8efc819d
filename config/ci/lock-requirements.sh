#!/usr/bin/env bash
# Rewrites ci-constraints.txt from the output of `pip freeze`, given on standard input.
set -euo pipefail

constraints=$(dirname "$0")/ci-constraints.txt
header=$(head -n 1 "$constraints")
# Only plain pins: the wheels under test and editable installs are listed by path, and must stay free.
pins=$(awk '/^[A-Za-z0-9][A-Za-z0-9._-]*==[^ ]+$/' | LC_ALL=C sort -f)
printf '%s\n' "$header" ${pins:+"$pins"} >"$constraints"
