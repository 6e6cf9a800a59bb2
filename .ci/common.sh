# shellcheck shell=bash
# Sourced by every stage.
set -euo pipefail
# shellcheck source=scripts/setup.sh
. "$(dirname "${BASH_SOURCE[0]}")/../scripts/setup.sh"
cd "$source_dir"

# Programs from conda-forge are kept between runs, outside the checkout.
export CUPROFILE_CI_TOOLS=${CUPROFILE_CI_TOOLS:-/opt/cuprofile-ci}
export CUPROFILE_NVVP=${CUPROFILE_NVVP:-/opt/nvvp}
export CUPROFILE_SHARED=${CUPROFILE_SHARED:-$source_dir/../shared}

# With relative paths, a fresh clone in another folder finds the objects of the last one.
export CMAKE_CXX_COMPILER_LAUNCHER=ccache CMAKE_CUDA_COMPILER_LAUNCHER=ccache
export CCACHE_BASEDIR=$source_dir CCACHE_NOHASHDIR=1

# Most of a file's compile time goes into headers and templates that its neighbours have too. These CMake options
# compile a target's files 16 at a time.
unity=(-DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=16)
# Such a unit names its files by absolute paths, which ccache cannot take out of __FILE__.
export CXXFLAGS="-fmacro-prefix-map=$source_dir=."

# Configures build-NAME with -fsanitize=KINDS. Further arguments go to CMake.
configure_sanitized() {
  build_dir=$source_dir/build-$1
  # With sanitizers, -Og compiles a third faster than -O1.
  configure -DCMAKE_BUILD_TYPE=Sanitize -DCMAKE_CXX_FLAGS_SANITIZE="-Og -g1" -DCUPROFILE_SANITIZE="$2" \
    -DCUPROFILE_CUDA_PROGRAMS=OFF "${unity[@]}" "${@:3}"
}

# Builds the programs of the tests with this label, and what they depend on. CTest names a program that is not
# built yet only in its complaint that it cannot find it.
build_labelled() {
  local targets
  mapfile -t targets < <(ctest --test-dir "$build_dir" --show-only --verbose --label-regex "^$1\$" 2>&1 |
    sed -nE 's,^(Could not find executable|[0-9]+: Test command:) /[^"]*/([^ "]+).*,\2,p' | sort -u)
  build "${targets[@]}"
}

run_tests() { ctest --test-dir "$build_dir" --output-on-failure --no-tests=error "$@"; }

tracked_files() { git ls-files -- "$@"; }
