#!/usr/bin/env bash
# Runs the GPU tests in a fraction of CTest's time: the cases that can share the GPU run side by side.
#
#   tests/gpu/run.sh BUILD [alone] [shared] [frameworks] [long]
set -uo pipefail

tests=${1:?usage: $0 BUILD [SUITE...]}/tests/gpu/gpu_tests
shift
[ $# -gt 0 ] || set -- alone shared frameworks long
results=$(mktemp -d)
trap 'rm -rf "$results"' EXIT

run_case() {
  local output=$results/$BASHPID verdict=passed
  SECONDS=0
  "$tests" --test-case="${1//,/\\,}" --no-intro --no-colors --no-path-filenames >"$output" 2>&1
  case $? in
    0) ;;
    77) verdict=skipped ;;
    *) verdict=FAILED ;;
  esac
  {
    echo "$verdict ($SECONDS s): $1"
    grep -vE '^(=+|\[doctest\].*|TEST (SUITE|CASE):.*|[a-z_]+\.cpp:[0-9]+:|)$' "$output" | head -n 40 | cut -c1-600
  } >"$output.shown"
  cat "$output.shown"
  echo "$verdict" >>"$results/verdicts"
}

touch "$results/verdicts"
for suite in "$@"; do
  while IFS= read -r name; do
    case $suite in
      alone | long) run_case "$name" ;;
      *)
        while [ "$(jobs -r | wc -l)" -ge 8 ]; do wait -n; done
        run_case "$name" &
        ;;
    esac
  done < <("$tests" --test-suite="$suite" --list-test-cases --no-skip --no-colors | grep -vE '^(=+$|\[doctest\])')
  wait
done
sort "$results/verdicts" | uniq -c
grep -q passed "$results/verdicts" && ! grep -q FAILED "$results/verdicts"
