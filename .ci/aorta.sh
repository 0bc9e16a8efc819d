# shellcheck shell=bash
# The real aorta, and its CI scripts, which only its source archive holds.

aorta=$CI_CACHE/aorta
if [[ ! -f $aorta/scripts/ci/gen_dashboard.py ]]; then
  python3 -m venv "$aorta"
  "$aorta/bin/pip" install -q --disable-pip-version-check amd-aorta==0.3.0
  "$aorta/bin/pip" download -q --disable-pip-version-check --no-deps --no-binary amd-aorta -d "$CI_TMP" amd-aorta==0.3.0
  tar xzf "$CI_TMP/amd_aorta-0.3.0.tar.gz" -C "$aorta" --strip-components=1 amd_aorta-0.3.0/scripts/ci
fi
export OWLET_TEST_AORTA=$aorta
