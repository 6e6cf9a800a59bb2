#!/usr/bin/env bash
# clang-format, shellcheck, and what may include what.
# shellcheck source=.ci/common.sh
. "$(dirname "$0")/common.sh"

tracked_files '*.cpp' '*.hpp' '*.cu' '*.cuh' | xargs clang-format --dry-run --Werror
tracked_files '*.sh' '*.bash' '*.sbatch' .ci/run scripts/cuprofile-launch | xargs shellcheck --external-sources

if git grep -n 'include <fmt/core.h>' -- '*.cpp' '*.hpp'; then
  echo "Include fmt/format.h: the tarball's fmt 12 has no format() in core.h." >&2
  exit 1
fi

if ! git grep '^#include "[^"]*/' -- '*.cpp' '*.hpp' '*.cu' '*.cuh' |
  sed -E 's|^(.*)/[^/:]*:#include "([^"]*)/.*|\1 \2|' | tsort >/dev/null; then
  echo "The folders above include each other, directly or in a ring. Move what they share to one that both may use." >&2
  exit 1
fi
