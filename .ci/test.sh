#!/usr/bin/env bash
# The README's two commands, with warnings as errors.
# shellcheck source=.ci/common.sh
. "$(dirname "$0")/common.sh"

# Nothing here can run a kernel, so compiling for one GPU is enough.
CTEST_PARALLEL_LEVEL=$(nproc) scripts/test.sh -DCUPROFILE_WERROR=ON -DCMAKE_CUDA_ARCHITECTURES=90 "${unity[@]}"
scripts/demo.sh
