#!/usr/bin/env bash
# The tests labelled `threads` under ThreadSanitizer.
# shellcheck source=.ci/common.sh
. "$(dirname "$0")/common.sh"

configure_sanitized tsan thread
build_labelled threads
# Or each of a thousand forked children sleeps for a second as it exits.
export TSAN_OPTIONS="atexit_sleep_ms=0 suppressions=$source_dir/.ci/tsan.supp"
run_tests --label-regex '^threads$' --parallel "$(nproc)"
