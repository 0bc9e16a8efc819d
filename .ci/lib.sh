# shellcheck shell=bash
# What the component scripts share. CI_CACHE keeps installs between runs; CI_TMP is fresh each time.

CI_CACHE=${CI_CACHE:-/var/tmp/owlet-ci}
CI_TMP=$(mktemp -d /tmp/owlet-ci.XXXXXX)
mkdir -p "$CI_CACHE"
# Gitea runs as another user, inside this folder.
chmod 755 "$CI_TMP"

cleanups=()

# on_exit COMMAND...: runs when the script ends, the latest first.
on_exit() {
  cleanups=("$(printf '%q ' "$@")" "${cleanups[@]}")
}

run_cleanups() {
  local cleanup
  for cleanup in "${cleanups[@]}"; do eval "$cleanup" || true; done
  rm -rf "$CI_TMP"
}
trap run_cleanups EXIT

# apt_install PACKAGE...
apt_install() {
  local package missing=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get -o DPkg::Lock::Timeout=300 install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# conda_install PACKAGE...: each package's program of the same name lands in $CI_CACHE/conda/bin.
conda_install() {
  local package verb=create
  command -v micromamba >/dev/null || { echo "micromamba is needed to install $*" >&2; return 1; }
  for package in "$@"; do
    [[ ! -x $CI_CACHE/conda/bin/$package ]] || continue
    [[ ! -d $CI_CACHE/conda/conda-meta ]] || verb=install
    micromamba "$verb" -q -y -p "$CI_CACHE/conda" -c conda-forge "$package"
  done
}
