#!/bin/sh
# One stage of setting up a race check, under .races/. It needs git, python3, cmake, ninja and libdrm-dev.
#
#   setup.sh library THEROCK_REVISION FAMILY    the library that workflow run $UPSTREAM_RUN_ID built
#   setup.sh source ROCJITSU_REVISION           the emulator's source
#   setup.sh configure
#   setup.sh build
set -eu

root=$PWD/.races
rocm=$root/rocm
build=$root/build

# fetch URL REVISION FOLDER PATH...: the top-level files and these paths of one commit.
fetch() {
    url=$1 revision=$2 folder=$3
    shift 3
    git init --quiet "$folder"
    git -C "$folder" config remote.origin.url "$url"
    git -C "$folder" sparse-checkout set --cone "$@"
    git -C "$folder" fetch --quiet --depth=1 --filter=blob:none origin "$revision"
    git -C "$folder" checkout --quiet --force --detach FETCH_HEAD
}

use_rocm() {
    export ROCM_PATH="$rocm" PATH="$rocm/bin:$rocm/lib/llvm/bin:$PATH"
    libraries=$rocm/lib:$rocm/lib/rocm_sysdeps/lib:$rocm/lib/llvm/lib:$rocm/lib/llvm/lib/$(uname -m)-unknown-linux-gnu
    export LD_LIBRARY_PATH="$libraries${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
}

case ${1:-} in
library)
    run=${UPSTREAM_RUN_ID:?set it to the id of the workflow run that built the library}
    fetch https://github.com/ROCm/TheRock.git "$2" "$root/TheRock" build_tools cmake
    python3 -m pip install --quiet PyYAML msgpack -r "$root/TheRock/requirements.txt"
    # An earlier run's kernels must not pass for this one's.
    rm -rf "$rocm"
    python3 "$root/TheRock/build_tools/install_rocm_from_artifacts.py" \
        --run-id "$run" --amdgpu-family "$3" --blas --tests --output-dir "$rocm"
    for wheel in "$rocm"/share/hipblaslt/tensilelite/wheels/*.whl; do
        [ ! -f "$wheel" ] || python3 -m pip install --quiet --force-reinstall "$wheel"
    done
    ;;
source)
    fetch https://github.com/ROCm/rocm-systems.git "$2" "$root/rocm-systems" \
        emulation/rocjitsu shared/machine-readable-isa/isa runtimes/api-headers
    ;;
configure)
    use_rocm
    cmake -S "$root/rocm-systems/emulation/rocjitsu" -B "$build" -G Ninja \
        -DCMAKE_BUILD_TYPE=Release -DBUILD_TESTING=OFF -DROCM_PATH="$rocm" -DCMAKE_PREFIX_PATH="$rocm" \
        -DFETCHCONTENT_BASE_DIR="$build/third_party" \
        -DCMAKE_CXX_FLAGS="-Wno-error=unknown-warning-option -Wno-error=nested-anon-types" \
        -DCMAKE_C_COMPILER=amdclang -DCMAKE_CXX_COMPILER=amdclang++
    ;;
build)
    use_rocm
    cmake --build "$build" --target rocjitsu_bin rocjitsu_shared rocjitsu_plugin_race_so rocjitsu_plugin_logging_so
    ;;
*)
    echo "usage: setup.sh library|source|configure|build" >&2
    exit 2
    ;;
esac
