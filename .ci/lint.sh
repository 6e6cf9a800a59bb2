#!/usr/bin/env bash
# clang-format and shellcheck.
# shellcheck source=.ci/common.sh
. "$(dirname "$0")/common.sh"

tracked_files '*.cpp' '*.hpp' '*.cu' '*.cuh' | xargs clang-format --dry-run --Werror
tracked_files '*.sh' '*.bash' '*.sbatch' .ci/run scripts/cuprofile-launch | xargs shellcheck --external-sources
