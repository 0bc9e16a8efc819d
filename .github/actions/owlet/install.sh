#!/usr/bin/env bash
# install.sh digest                         a cache key for a build of these sources on this system
# install.sh build ROOT                     builds ROOT/bin/owlet
# install.sh download ROOT RELEASES VERSION takes it from a release archive, checked against its .sha256
set -euo pipefail

sources=$(cd "$(dirname "$0")/../../.." && pwd)

fail() {
  echo "error: $*" >&2
  exit 2
}

sha256() {
  if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi | cut -d ' ' -f 1
}

# A binary that was linked on a newer system does not start on an older one.
digest() {
  cd "$sources"
  {
    getconf GNU_LIBC_VERSION 2>/dev/null || uname -r
    find Cargo.toml Cargo.lock crates xtask -type f | LC_ALL=C sort | tr '\n' '\0' | xargs -0 cat
  } | sha256
}

build() {
  command -v cargo >/dev/null || fail "building Owlet needs Rust; install it on this runner, or set the action's version"
  cargo install --locked --force --path "$sources/xtask" --bin owlet --root "$1"
}

target() {
  local processor
  processor=$(uname -m)
  case $(uname -s) in
    Linux) echo "${processor/arm64/aarch64}-unknown-linux-gnu" ;;
    Darwin) echo "${processor/arm64/aarch64}-apple-darwin" ;;
    *) fail "Owlet runs on Linux and macOS, not on $(uname -s)" ;;
  esac
}

download() {
  local root=$1 releases=$2 version=${3#v} archive file
  archive=owlet-$version-$(target).tar.gz
  rm -rf "$root/download"
  mkdir -p "$root/download" "$root/bin"
  cd "$root/download"
  for file in "$archive" "$archive.sha256"; do
    curl --fail --silent --show-error --location --retry 3 --output "$file" "$releases/v$version/$file" ||
      fail "cannot download $releases/v$version/$file; check the action's version and repository"
  done
  [[ $(sha256 <"$archive") == "$(cut -d ' ' -f 1 "$archive.sha256")" ]] || fail "$archive does not match its .sha256"
  tar -xzf "$archive"
  install -m 755 "$(find . -type f -name owlet -perm -u+x | head -n 1)" "$root/bin/owlet"
}

case ${1:-} in
  digest | build | download) "$@" ;;
  *) fail "give digest, build or download" ;;
esac
