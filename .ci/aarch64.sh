#!/usr/bin/env bash
# Compiles every file of the shim and the command for aarch64, with the flags of the `test` stage's build. Nothing
# is linked or run.
# shellcheck source=.ci/common.sh
. "$(dirname "$0")/common.sh"

jq --arg build "$build_dir" --arg top "$source_dir" --join-output '
  .[] | select(.file | ltrimstr($build) | ltrimstr($top) | test("^/(common|shim|cli)/"))
  | "cd \(.directory | @sh) && ccache aarch64-linux-gnu-g++ "
    + (.command | sub("^[^ ]+ "; "") | sub(" -o (?<object>[^ ]+)"; " -O0 -o \(.object).aarch64")) + "\u0000"
' "$build_dir/compile_commands.json" | xargs -0 -n 1 -P "$(nproc)" sh -c

objects=$(find "$build_dir" -name '*.o.aarch64' -exec readelf -h {} + | grep -c 'Machine: *AArch64')
echo "$objects units compiled for aarch64"
