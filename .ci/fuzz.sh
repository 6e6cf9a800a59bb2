#!/usr/bin/env bash
# The libFuzzer targets, which are the tests labelled `fuzz`, each for a fixed short time.
# shellcheck source=.ci/common.sh
. "$(dirname "$0")/common.sh"

configure_sanitized fuzz address,undefined -DCMAKE_CXX_COMPILER=clang++ -DCUPROFILE_FUZZ=ON
build_labelled fuzz
run_tests --label-regex '^fuzz$' --parallel "$(nproc)"
