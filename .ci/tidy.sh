#!/usr/bin/env bash
# clang-tidy on every C++ file of the `test` stage's build.
# shellcheck source=.ci/common.sh
. "$(dirname "$0")/common.sh"

tracked_files '*.cpp' | while read -r file; do
  ! grep -qF "\"file\": \"$source_dir/$file\"" "$build_dir/compile_commands.json" || echo "$file"
done | xargs -P "$(nproc)" -n 1 clang-tidy --quiet -p "$build_dir" \
  --extra-arg=-Wno-unknown-warning-option --extra-arg=-Wno-ignored-optimization-argument \
  2> >(grep -v 'warnings\? generated\.$' >&2)
