#!/usr/bin/env bash
# The tests labelled `threads` under ThreadSanitizer.
# shellcheck source=.ci/common.sh
. "$(dirname "$0")/common.sh"

configure_sanitized tsan thread
build_labelled threads
run_tests --label-regex '^threads$' --parallel "$(nproc)"
