#!/usr/bin/env bash
# The tests under AddressSanitizer and UndefinedBehaviorSanitizer, but for those marked INTEGRATION.
# shellcheck source=.ci/common.sh
. "$(dirname "$0")/common.sh"

configure_sanitized asan address,undefined
# shellcheck disable=SC2119
build
run_tests --parallel "$(nproc)"
