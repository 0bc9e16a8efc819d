# shellcheck shell=bash
# pandas and DuckDB, which must read what `owlet export` writes.

apt_install python3-venv
notebooks=$CI_CACHE/notebooks
if ! "$notebooks/bin/python3" -c 'import duckdb, pandas' 2>/dev/null; then
  python3 -m venv --clear "$notebooks"
  "$notebooks/bin/pip" install --quiet --disable-pip-version-check duckdb pandas
fi
export OWLET_TEST_NOTEBOOK_PYTHON=$notebooks/bin/python3
