#!/usr/bin/env bash
# Installs what is lacking, builds, and runs every test. Those that need a GPU, or a program that is not here,
# report themselves as skipped. Arguments go to CMake, as in: scripts/test.sh -DCMAKE_CUDA_ARCHITECTURES=90
set -euo pipefail
# shellcheck source=scripts/setup.sh
. "$(dirname "$0")/setup.sh"

install_what_is_lacking doctest/doctest.h=doctest-dev
configure -DCUPROFILE_TESTS=ON "$@"
# shellcheck disable=SC2119
build
ctest --test-dir "$build_dir" --output-on-failure --no-tests=error
