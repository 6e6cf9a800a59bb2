#!/usr/bin/env bash
# clang-format and shellcheck.
# shellcheck source=.ci/common.sh
. "$(dirname "$0")/common.sh"

tracked_files '*.cpp' '*.hpp' '*.cu' '*.cuh' | xargs clang-format --dry-run --Werror
tracked_files '*.sh' '*.bash' '*.sbatch' .ci/run scripts/cuprofile-launch | xargs shellcheck --external-sources

if git grep -n 'include <fmt/core.h>' -- '*.cpp' '*.hpp'; then
  echo "Include fmt/format.h: the tarball's fmt 12 has no format() in core.h." >&2
  exit 1
fi
