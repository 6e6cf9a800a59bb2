#!/usr/bin/env bash
# clang-tidy on every C++ file of the `test` stage's build, or on those named.
# shellcheck source=.ci/common.sh
. "$(dirname "$0")/common.sh"

# From version 22 on it passes over system headers, which makes it four times as fast as Debian's.
conda_environment "$CUPROFILE_CI_TOOLS/clang-tidy" clang-tools=22 clang=22

tracked_files "${@:-*.cpp}" | while read -r file; do
  ! grep -qF "\"file\": \"$source_dir/$file\"" "$build_dir/compile_commands.json" || echo "$file"
done | xargs -P "$(nproc)" -n 1 "$CUPROFILE_CI_TOOLS/clang-tidy/bin/clang-tidy" --quiet -p "$build_dir" \
  --extra-arg=-Wno-unknown-warning-option --extra-arg=-Wno-ignored-optimization-argument --extra-arg=-Wno-error \
  2> >(grep -v 'warnings\? generated\.$' >&2)
